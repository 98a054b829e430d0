//! Disjoint sets, for finding the primitives and meshes that must be converted together.

#[derive(Default)]
pub(super) struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    pub fn new(count: usize) -> Self {
        Self {
            parents: (0..count).collect(),
        }
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.first(a), self.first(b));
        self.parents[a.max(b)] = a.min(b);
    }

    /// The set of each item, numbered in the order of their first items, and how many there are.
    pub fn into_numbers(mut self) -> (Vec<usize>, usize) {
        // A parent comes before its children, so it has its number by the time that they need it.
        let mut count = 0;
        for item in 0..self.parents.len() {
            self.parents[item] = match self.parents[item] {
                parent if parent == item => {
                    count += 1;
                    count - 1
                }
                parent => self.parents[parent],
            };
        }
        (self.parents, count)
    }

    fn first(&mut self, mut item: usize) -> usize {
        while self.parents[item] != item {
            self.parents[item] = self.parents[self.parents[item]];
            item = self.parents[item];
        }
        item
    }
}
