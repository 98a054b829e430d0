//! References to textures, images, samplers, lights and variants. They may come before what they
//! refer to, so they are resolved when the walk has ended.

use crate::check::log::Log;

/// An array that references lead into.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Images,
    Lights,
    Samplers,
    Textures,
    Variants,
}

const POINTERS: [&str; 5] = [
    "/images",
    "/extensions/KHR_lights_punctual/lights",
    "/samplers",
    "/textures",
    "/extensions/KHR_materials_variants/variants",
];

#[derive(Default)]
pub(super) struct References {
    lengths: [usize; POINTERS.len()],
    /// Each reference, with its own pointer.
    found: Vec<(Target, u64, String)>,
}

impl References {
    pub fn set_length(&mut self, target: Target, length: usize) {
        self.lengths[target as usize] = length;
    }

    pub fn add(&mut self, target: Target, index: u64, pointer: String) {
        self.found.push((target, index, pointer));
    }

    pub fn resolve(self, log: &mut Log) {
        let mut is_used = self.lengths.map(|length| vec![false; length]);
        for (target, index, pointer) in self.found {
            let (list, length) = (POINTERS[target as usize], self.lengths[target as usize]);
            if index < length as u64 {
                is_used[target as usize][index as usize] = true;
            } else {
                let name = list.rsplit('/').next().unwrap_or(list);
                log.unresolved(&pointer, index, name, length);
            }
        }
        for (list, is_used) in POINTERS.into_iter().zip(is_used) {
            log.unused(&list, &is_used);
        }
    }
}
