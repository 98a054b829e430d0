//! Opens models within the run's total of memory.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::Path;

use super::pool::MemoryPool;
use crate::asset::{Asset, Options};
use crate::container::glb::MAGIC;
use crate::error::{Error, ErrorKind, Result};

/// A first guess at the memory that a model takes for each byte of its file.
const PER_FILE_BYTE: u64 = 3;
/// The most that is held back for the program itself, and for its buffers for reading and writing.
const OVERHEAD: u64 = 32 << 20;

pub(super) struct Loader<'a> {
    options: &'a Options,
    pool: MemoryPool,
    total: u64,
    /// The part of the total that is in the pool.
    usable: u64,
    /// The memory that a model gets at first: an equal part of the total for each worker.
    share: u64,
    threads_per_share: usize,
}

impl<'a> Loader<'a> {
    /// A loader for as many models at once as there are threads, and no more than `models`.
    pub fn new(options: &'a Options, total: u64, models: usize) -> Self {
        let threads = options.0.threads.count(usize::MAX);
        let workers = threads.min(models).max(1);
        let usable = total - (total / 8).min(OVERHEAD);
        Self {
            options,
            pool: MemoryPool::new(usable),
            total,
            usable,
            share: (usable / workers as u64).max(1),
            threads_per_share: threads / workers,
        }
    }

    /// Gives `work` the model at `path`, and the bytes that are reserved for it. See [`confine`].
    ///
    /// The budget refuses a model before allocating for it, and says how much it had planned by
    /// then. So a model that outgrows its reservation waits for a larger one, and starts again.
    pub fn with_asset<T>(
        &self,
        path: &Path,
        length: u64,
        work: impl Fn(Asset<'static>, u64) -> Result<T>,
    ) -> Result<T> {
        let own_max_bytes = self.options.0.max_bytes;
        // The JSON is read before the budget applies, so a file that is large here is measured.
        let text = match length > self.share / 4 {
            true => json_length(path).unwrap_or(length),
            false => length,
        };
        if text > self.usable {
            return Err(self.too_little(text));
        }
        let mut bytes = self
            .share
            .max(length.saturating_mul(PER_FILE_BYTE))
            .min(self.usable);
        loop {
            let _reservation = self.pool.reserve(bytes);
            let threads = (bytes / self.share).max(1) as usize * self.threads_per_share;
            let mut own_limit = own_max_bytes.unwrap_or(u64::MAX);
            let options = self.options.clone().threads(threads);
            let options = options.max_bytes(own_limit.min(bytes.saturating_sub(text)));
            let outcome = options.open(path).and_then(|mut asset| {
                // The default budget depends on the model's files, so it is known only now.
                asset.source.max_bytes = own_max_bytes;
                own_limit = asset.source.budget().limit();
                work(asset, bytes)
            });
            let needed = match outcome.as_ref().map_err(Error::kind) {
                Err(&ErrorKind::BatchMemory { needed, .. }) => needed,
                Err(&ErrorKind::Budget { needed, limit }) if limit < own_limit => {
                    needed.saturating_add(bytes.saturating_sub(limit))
                }
                _ => return outcome,
            };
            if bytes == self.usable {
                return Err(self.too_little(needed));
            }
            bytes = needed.max(bytes.saturating_mul(2)).min(self.usable);
        }
    }

    fn too_little(&self, needed: u64) -> Error {
        let total = self.total;
        let needed = needed.saturating_add(total - self.usable);
        ErrorKind::BatchMemory { needed, total }.into()
    }
}

/// Parses the arrays that are otherwise parsed on first use, and lowers the asset's budget to what
/// the JSON then leaves of `memory`.
pub(super) fn confine(asset: &mut Asset<'_>, memory: u64, is_animated: bool) -> Result<()> {
    let source = &asset.source;
    let failures = [
        source.scenes().err(),
        source.nodes().err(),
        source.skins().err(),
        source.materials().err(),
        is_animated.then(|| source.animations().err()).flatten(),
    ];
    // Any other fault matters only to a call that depends on the array.
    let is_over_budget = |error: &Error| matches!(error.kind(), ErrorKind::Budget { .. });
    if let Some(error) = failures.into_iter().flatten().find(is_over_budget) {
        return Err(error);
    }
    let left = memory.saturating_sub(source.json_bytes());
    asset.source.max_bytes = Some(left.min(source.budget().limit()));
    Ok(())
}

/// The length of a GLB file's JSON chunk; `None` for any other file.
fn json_length(path: &Path) -> Option<u64> {
    let mut words = [[0; 4]; 4];
    let mut file = fs::File::open(path).ok()?;
    let length = file.metadata().ok()?.len();
    file.read_exact(words.as_flattened_mut()).ok()?;
    (words[0] == *MAGIC).then(|| length.min(u32::from_le_bytes(words[3]).into()))
}

/// A model's metadata. Anything but a regular file is refused, since reading it might never end.
pub(super) fn metadata(path: &Path) -> Result<Metadata> {
    match fs::metadata(path).map_err(|error| Error::io(path, error))? {
        metadata if metadata.is_file() => Ok(metadata),
        _ => Err(Error::io(path, io::Error::other("not a regular file"))),
    }
}
