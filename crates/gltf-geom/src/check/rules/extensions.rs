//! `extensionsUsed` and `extensionsRequired` (§3.12).

use super::Context;
use crate::check::log::say;
use crate::check::pointer::At;
use crate::source::is_unknown;

pub(super) const QUANTIZATION: &str = "KHR_mesh_quantization";

pub(super) fn check(cx: &mut Context<'_>) {
    for (index, name) in cx.document.extensions_used.iter().enumerate() {
        let at = At::Item("extensionsUsed", index);
        if !is_well_formed(name) {
            say!(
                cx.log,
                INVALID_EXTENSION_NAME_FORMAT,
                at,
                "`{name:.80}` is not a prefix in capitals, an underscore and a name"
            );
        }
        if is_unknown(name) {
            say!(
                cx.log,
                UNSUPPORTED_EXTENSION,
                at,
                "{name:.80} is unknown, so its contents are not checked"
            );
        }
    }
    for (index, name) in cx.document.extensions_required.iter().enumerate() {
        if !cx.declared.contains(&**name) {
            say!(
                cx.log,
                UNUSED_EXTENSION_REQUIRED,
                At::Item("extensionsRequired", index),
                "{name:.80} must be listed in `extensionsUsed` as well"
            );
        }
    }
    if cx.declared.is_empty() && !cx.required.is_empty() {
        say!(
            cx.log,
            UNSATISFIED_DEPENDENCY,
            "/extensionsRequired",
            "needs `extensionsUsed` beside it"
        );
    }
}

/// An extension must be required if an engine that ignores it would read the wrong data.
pub(super) fn check_fallbacks(cx: &mut Context<'_>) {
    for (index, name) in cx.document.extensions_used.iter().enumerate() {
        let name = &**name;
        if (name == QUANTIZATION || cx.indispensable.contains(name)) && !cx.required.contains(name)
        {
            say!(
                cx.log,
                NON_REQUIRED_EXTENSION,
                At::Item("extensionsUsed", index),
                "the geometry cannot be read without {name}, so list it in `extensionsRequired` too"
            );
        }
    }
}

fn is_well_formed(name: &str) -> bool {
    let is_made_of =
        |part: &str, allowed: fn(u8) -> bool| !part.is_empty() && part.bytes().all(allowed);
    name.split_once('_').is_some_and(|(prefix, rest)| {
        is_made_of(prefix, |c| c.is_ascii_uppercase() || c.is_ascii_digit())
            && is_made_of(rest, |c| c.is_ascii_alphanumeric() || c == b'_')
    })
}
