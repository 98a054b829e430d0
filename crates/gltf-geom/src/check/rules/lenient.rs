//! The document's arrays as the rules see them: malformed properties are absent.

use std::ops::Index;

use crate::check::log::Log;
use crate::document::Item;

pub(super) struct Lenient<'d, T>(&'d [Item<T>]);

impl<'d, T> Lenient<'d, T> {
    /// The schema should have reported every fault. In case it has not, the log learns of one.
    pub fn new(log: &mut Log, items: &'d [Item<T>]) -> Self {
        if let Some(error) = items.iter().find_map(|item| item.get().err()) {
            log.refusal(error);
        }
        Self(items)
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn get(self, index: usize) -> Option<&'d T> {
        self.0.get(index).map(Item::lenient)
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = &'d T> + Clone {
        self.0.iter().map(Item::lenient)
    }
}

impl<T> Index<usize> for Lenient<'_, T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.0[index].lenient()
    }
}

impl<T> Clone for Lenient<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lenient<'_, T> {}
