//! Keeps the models that are being converted within one memory total.

use std::sync::{Condvar, Mutex, PoisonError};

pub(super) struct Admission {
    free: Mutex<u64>,
    freed: Condvar,
    /// Held while waiting, so that a stream of small models cannot keep a large one out.
    door: Mutex<()>,
}

/// Memory that is set aside until this is dropped.
pub(super) struct Grant<'a>(&'a Admission, u64);

impl Admission {
    pub fn new(total: u64) -> Self {
        Self {
            free: Mutex::new(total),
            freed: Condvar::new(),
            door: Mutex::new(()),
        }
    }

    /// Waits until `bytes` are free. They must be no more than the total, and the caller must hold
    /// no other grant.
    pub fn admit(&self, bytes: u64) -> Grant<'_> {
        let _first_in_line = self.door.lock();
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self
            .freed
            .wait_while(free, |free| *free < bytes)
            .unwrap_or_else(PoisonError::into_inner) -= bytes;
        Grant(self, bytes)
    }
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += self.1;
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    #[test]
    fn grants_never_add_up_to_more_than_the_total() {
        let (admission, in_use) = (super::Admission::new(10), AtomicU64::new(0));
        std::thread::scope(|scope| {
            for bytes in [1, 3, 6, 7, 10] {
                let (admission, in_use) = (&admission, &in_use);
                scope.spawn(move || {
                    for _ in 0..200 {
                        let _grant = admission.admit(bytes);
                        assert!(in_use.fetch_add(bytes, SeqCst) + bytes <= 10);
                        std::thread::yield_now();
                        in_use.fetch_sub(bytes, SeqCst);
                    }
                });
            }
        });
    }
}
