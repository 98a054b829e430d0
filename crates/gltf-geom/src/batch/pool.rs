//! Keeps the models that are being converted within one memory total.

use std::sync::{Condvar, Mutex, PoisonError};

pub(super) struct MemoryPool {
    free: Mutex<u64>,
    freed: Condvar,
    /// Held while waiting, so that a stream of small models cannot keep a large one out.
    queue: Mutex<()>,
}

/// Memory that is set aside until this is dropped.
pub(super) struct Reservation<'a>(&'a MemoryPool, u64);

impl MemoryPool {
    pub fn new(total: u64) -> Self {
        Self {
            free: Mutex::new(total),
            freed: Condvar::new(),
            queue: Mutex::new(()),
        }
    }

    /// Waits until `bytes` are free. They must be no more than the total, and the caller must hold
    /// no other reservation.
    pub fn reserve(&self, bytes: u64) -> Reservation<'_> {
        let _first_in_line = self.queue.lock();
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self
            .freed
            .wait_while(free, |free| *free < bytes)
            .unwrap_or_else(PoisonError::into_inner) -= bytes;
        Reservation(self, bytes)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += self.1;
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    #[test]
    fn reservations_never_add_up_to_more_than_the_total() {
        let (pool, in_use) = (super::MemoryPool::new(10), AtomicU64::new(0));
        std::thread::scope(|scope| {
            for bytes in [1, 3, 6, 7, 10] {
                let (pool, in_use) = (&pool, &in_use);
                scope.spawn(move || {
                    for _ in 0..200 {
                        let _reservation = pool.reserve(bytes);
                        assert!(in_use.fetch_add(bytes, SeqCst) + bytes <= 10);
                        std::thread::yield_now();
                        in_use.fetch_sub(bytes, SeqCst);
                    }
                });
            }
        });
    }
}
