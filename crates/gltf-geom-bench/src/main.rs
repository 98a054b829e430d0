//! The Rust contenders of `bench/run`, one task each. `bench/measure.py` states the protocol.

mod copy;
mod document;
mod gltf_crate;
mod ours;
mod protocol;
mod streams;

use anyhow::{Result, bail};
use protocol::serve;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["decode", threads] => serve(|path| ours::decode(path, threads.parse()?)),
        ["interleave", threads] => serve(|path| ours::interleave(path, threads.parse()?)),
        ["read", threads] => serve(|path| ours::read(path, threads.parse()?)),
        ["sample", threads] => serve(|path| ours::sample(path, threads.parse()?)),
        ["flatten", threads] => serve(|path| ours::flatten(path, threads.parse()?)),
        ["pose", threads] => serve(|path| ours::pose(path, threads.parse()?)),
        ["check", threads] => serve(|path| ours::check(path, threads.parse()?)),
        ["document", threads] => serve(|path| document::load(path, threads.parse()?)),
        ["copy", threads, memory] => serve(|path| copy::copy(path, threads.parse()?, memory)),
        ["gltf-decode", access] => serve(|path| gltf_crate::decode(path, access.parse()?)),
        ["gltf-read", access] => serve(|path| gltf_crate::read(path, access.parse()?)),
        ["gltf-interleave", access] => serve(|path| gltf_crate::interleave(path, access.parse()?)),
        ["oxide-decode", access] => serve(|path| gltf_crate::decode_draco(path, access.parse()?)),
        _ => bail!("unknown task {arguments:?}: bench/jobs.py lists the tasks"),
    }
}
