//! Sorts and searches that are shared, since each use of a standard sort adds two kilobytes to a download.

use std::cmp::Ordering;

/// A stable sort for short lists.
pub trait SharedSort<T> {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn arrange_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.arrange_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> SharedSort<T> for [T] {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (to, from) in swaps(self.len(), &|a, b| compare(&self[a], &self[b])).into_iter().enumerate() {
            self.swap(to, from);
        }
    }
}

/// For each place in turn, the place to swap it with.
#[inline(never)]
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..len).collect();
    let (mut place_of, mut item_at) = (order.clone(), order.clone());
    order.sort_by(|&a, &b| compare(a, b));
    for (to, wanted) in order.iter_mut().enumerate() {
        let (from, displaced) = (place_of[*wanted], item_at[to]);
        (place_of[displaced], item_at[from], *wanted) = (from, displaced, from);
    }
    order
}

/// In order, each once.
#[cfg(feature = "readers")]
pub fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.arrange_by(T::cmp);
    items.dedup();
    items
}

/// Files hold long runs in order, which the stable sort makes use of.
#[cfg(feature = "readers")]
pub fn by_time(rows: &mut [(i64, u32)]) {
    rows.sort_by_key(|&(time, _)| time);
}

/// Like `partition_point`, but quicker where the point lies within about `expected` items of the start.
#[cfg(feature = "readers")]
#[inline(always)]
pub fn gallop<T>(items: &[T], expected: usize, is_before: impl Fn(&T) -> bool) -> usize {
    let (mut low, mut high) = (0, expected.max(1));
    while high <= items.len() && is_before(&items[high - 1]) {
        (low, high) = (high, high * 2);
    }
    high = (high - 1).min(items.len());
    while low < high {
        let middle = low.midpoint(high);
        if is_before(&items[middle]) { low = middle + 1 } else { high = middle }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::{SharedSort, gallop};

    #[test]
    fn galloping_finds_the_partition_point() {
        let items: Vec<usize> = (0..40).collect();
        for (len, expected) in (0..=40).flat_map(|len| [0, 1, 3, 50].map(|expected| (len, expected))) {
            (0..=len).for_each(|point| assert_eq!(gallop(&items[..len], expected, |&item| item < point), point));
        }
    }

    #[test]
    fn agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..200 {
            let mut ours: Vec<(u8, usize)> = (0..len).map(|at| (random.u8(..20), at)).collect();
            let mut standard = ours.clone();
            ours.arrange_by_key(|item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(ours, standard);
        }
    }
}
