//! One stable sort for all short lists. Each use of the standard one adds two kilobytes to a download.

use std::cmp::Ordering;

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

#[cfg(test)]
mod tests {
    use super::SharedSort;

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
