//! Opens models within the run's total of memory.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use super::pool::MemoryPool;
use crate::asset::{Asset, Options};
use crate::error::{Error, ErrorKind, Result};

/// About what a parsed document takes for each byte of its text, the text included.
const PER_JSON_BYTE: u64 = 3;

pub(super) struct Loader<'a> {
    options: &'a Options,
    pool: MemoryPool,
    total: u64,
    /// The memory that a model gets at first: an equal part of the total for each worker.
    share: u64,
    threads_per_share: usize,
}

impl<'a> Loader<'a> {
    /// A loader for as many models at once as there are threads, and no more than `models`.
    pub fn new(options: &'a Options, total: u64, models: usize) -> Self {
        let threads = options.0.threads.count(usize::MAX);
        let workers = threads.min(models).max(1);
        Self {
            options,
            pool: MemoryPool::new(total),
            total,
            share: (total / workers as u64).max(1),
            threads_per_share: threads / workers,
        }
    }

    /// Gives `work` the model at `path`, and the bytes that are reserved for it.
    ///
    /// The budget refuses a model before allocating for it, and says how much it had planned by
    /// then. So a model that outgrows its reservation waits for a larger one, and starts again.
    pub fn with_asset<T>(
        &self,
        path: &Path,
        length: u64,
        work: impl Fn(Asset<'static>, u64) -> Result<T>,
    ) -> Result<T> {
        let total = self.total;
        let guess = length.saturating_mul(PER_JSON_BYTE);
        let mut bytes = self.share.max(guess).min(total);
        loop {
            let _reservation = self.pool.reserve(bytes);
            let threads = (bytes / self.share).max(1) as usize * self.threads_per_share;
            let own_max_bytes = self.options.0.max_bytes;
            let mut limit = own_max_bytes.unwrap_or(u64::MAX);
            let options = self.options.clone().threads(threads);
            let opened = options.max_bytes(limit.min(bytes)).open(path);
            let outcome = opened.and_then(|mut asset| {
                // The default budget depends on the model's files, so it is known only now.
                asset.source.max_bytes = own_max_bytes;
                limit = asset.source.budget().limit();
                asset.source.max_bytes = Some(limit.min(bytes));
                work(asset, bytes)
            });
            let needed = match outcome.as_ref().map_err(Error::kind) {
                Err(&ErrorKind::Budget { needed, limit: hit }) if hit == bytes || hit < limit => {
                    needed
                }
                _ => return outcome,
            };
            if bytes == total {
                return Err(ErrorKind::BatchMemory { needed, total }.into());
            }
            bytes = needed.max(bytes.saturating_mul(2)).min(total);
        }
    }
}

/// A model's metadata. Anything but a regular file is refused, since reading it might never end.
pub(super) fn metadata(path: &Path) -> Result<Metadata> {
    match fs::metadata(path).map_err(|error| Error::io(path, error))? {
        metadata if metadata.is_file() => Ok(metadata),
        _ => Err(Error::io(path, io::Error::other("not a regular file"))),
    }
}
