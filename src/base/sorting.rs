//! Sorts and searches that suit the data of profiles.

/// In order, each once.
pub fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_by(T::cmp);
    items.dedup();
    items
}

/// Files hold long runs in order, which the stable sort makes use of.
pub fn by_time(rows: &mut [(i64, u32)]) {
    rows.sort_by_key(|&(time, _)| time);
}

/// Like `partition_point`, but quicker where the point lies within about `expected` items of the start.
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
    use super::gallop;

    #[test]
    fn galloping_finds_the_partition_point() {
        let items: Vec<usize> = (0..40).collect();
        for (len, expected) in (0..=40).flat_map(|len| [0, 1, 3, 50].map(|expected| (len, expected))) {
            (0..=len).for_each(|point| assert_eq!(gallop(&items[..len], expected, |&item| item < point), point));
        }
    }
}
