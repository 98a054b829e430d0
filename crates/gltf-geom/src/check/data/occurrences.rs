//! Turns any number of faulty elements into a count and a first example.

use std::fmt;

#[derive(Clone, Copy)]
pub(super) struct Occurrences {
    pub count: u64,
    /// The first element at fault.
    pub first: usize,
    /// The number that is wrong with it.
    pub value: Number,
}

/// A value from an accessor. It displays as the shortest text that gives it back.
#[derive(Clone, Copy)]
pub(super) struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            whole if whole.fract() == 0.0 && whole.abs() < 1e10 => write!(f, "{whole}"),
            float => write!(f, "{:?}", float as f32),
        }
    }
}

impl Occurrences {
    pub fn new(count: u32, first: usize, value: impl Into<f64>) -> Self {
        Self {
            count: count.into(),
            first,
            value: Number(value.into()),
        }
    }
}

/// The occurrences of each kind of fault that was found, in the order of the kinds.
pub(super) struct OccurrenceMap<K>(Vec<(K, Occurrences)>);

impl<K> Default for OccurrenceMap<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Copy + Ord> OccurrenceMap<K> {
    /// Pieces may arrive in any order.
    pub fn add(&mut self, kind: K, occurrences: Occurrences) {
        match self.0.binary_search_by_key(&kind, |entry| entry.0) {
            Ok(position) => {
                let known = &mut self.0[position].1;
                let count = known.count + occurrences.count;
                let earlier = if occurrences.first < known.first {
                    occurrences
                } else {
                    *known
                };
                *known = Occurrences { count, ..earlier };
            }
            Err(position) => self.0.insert(position, (kind, occurrences)),
        }
    }

    pub fn merge(&mut self, other: Self) {
        other
            .0
            .into_iter()
            .for_each(|(kind, occurrences)| self.add(kind, occurrences));
    }

    pub fn get(&self, kind: K) -> Option<Occurrences> {
        self.iter()
            .find(|entry| entry.0 == kind)
            .map(|entry| entry.1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, Occurrences)> {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
