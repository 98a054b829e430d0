//! The limit on decoding: a plain copy of as many bytes as it produces.

use std::path::Path;
use std::thread;

use anyhow::{Context, Result, bail};
use memmap2::MmapMut;
use serde_json::Value;

use crate::ours;
use crate::protocol::measure;

/// Copies into `warm` pages, `fresh` ones or fresh `huge` ones. Zero threads means one a core.
pub fn copy(path: &Path, threads: usize, memory: &str) -> Result<Value> {
    let output = ours::describe(&gltf_geom::Asset::open(path)?.decode()?);
    let length = output["output_bytes"].as_u64().context("no output size")?;
    let source = vec![1u8; length.try_into()?];
    let threads = match threads {
        0 => thread::available_parallelism()?.get(),
        _ => threads,
    };
    match memory {
        "warm" => {
            let mut target = source.clone();
            let run = || {
                copy_in_parts(&source, std::hint::black_box(&mut target), threads);
                Ok(())
            };
            measure(run, |()| Value::Null)
        }
        "fresh" | "huge" => {
            let run = || {
                let mut target = MmapMut::map_anon(source.len())?;
                #[cfg(target_os = "linux")]
                if memory == "huge" {
                    target.advise(memmap2::Advice::HugePage)?;
                }
                copy_in_parts(&source, &mut target, threads);
                Ok(target)
            };
            measure(run, |_| Value::Null)
        }
        _ => bail!("unknown kind of memory {memory:?}"),
    }
}

fn copy_in_parts(source: &[u8], target: &mut [u8], threads: usize) {
    let size = source.len().div_ceil(threads).max(1);
    let mut parts = target.chunks_mut(size).zip(source.chunks(size));
    thread::scope(|scope| {
        let own = parts.next();
        for (to, from) in parts {
            scope.spawn(|| to.copy_from_slice(from));
        }
        if let Some((to, from)) = own {
            to.copy_from_slice(from);
        }
    });
}
