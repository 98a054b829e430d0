//! A Vulkan instance under the Khronos validation layer, and what that layer has said.

use std::ffi::c_void;
use std::mem;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use ash::ext::debug_utils;
use ash::vk;

type Messages = Mutex<Vec<String>>;

pub struct Instance {
    pub raw: ash::Instance,
    debug_utils: debug_utils::Instance,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: &'static Messages,
}

impl Instance {
    pub fn open() -> Result<Self> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
        };

        let messages: &Messages = Box::leak(Box::default());
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        let extensions = [debug_utils::NAME.as_ptr()];
        let instance = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions);
        let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(record))
            .user_data(std::ptr::from_ref(messages).cast_mut().cast());
        // SAFETY: this is the system's loader, and it and `messages` are never freed.
        unsafe {
            let entry = ash::Entry::load().context("no Vulkan; on Debian, install libvulkan1")?;
            let entry = &*Box::leak(Box::new(entry));
            let raw = entry
                .create_instance(&instance, None)
                .context("on Debian, install mesa-vulkan-drivers and vulkan-validationlayers")?;
            let debug_utils = debug_utils::Instance::new(entry, &raw);
            Ok(Self {
                messenger: debug_utils.create_debug_utils_messenger(&messenger, None)?,
                raw,
                debug_utils,
                messages,
            })
        }
    }

    /// Fails with the layer's warnings and errors since the last call, if there were any.
    pub fn require_silence(&self) -> Result<()> {
        let messages = mem::take(&mut *self.messages.lock().unwrap());
        ensure!(messages.is_empty(), "{}", messages.join("\n"));
        Ok(())
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device that owns this instance is gone.
        unsafe {
            self.debug_utils
                .destroy_debug_utils_messenger(self.messenger, None);
            self.raw.destroy_instance(None);
        }
        if !std::thread::panicking() {
            self.require_silence().unwrap();
        }
    }
}

unsafe extern "system" fn record(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer that `Instance::open` gave it.
    let (data, messages) = unsafe { (&*data, &*messages.cast::<Messages>()) };
    // SAFETY: both strings last for this call.
    let parts = unsafe { [data.message_id_name_as_c_str(), data.message_as_c_str()] };
    let parts = parts.map(|part| part.unwrap_or_default().to_string_lossy());
    messages.lock().unwrap().push(parts.join(": "));
    vk::FALSE
}
