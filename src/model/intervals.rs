//! A set of stretches of time.

/// A start and an end. The end is not part of it.
pub type Interval = (i64, i64);

pub const ALWAYS: Interval = (i64::MIN, i64::MAX);
pub const NEVER: Interval = (i64::MAX, i64::MIN);

/// The time that two intervals share. Its end is not after its start if they share none.
pub fn intersection(a: Interval, b: Interval) -> Interval {
    (a.0.max(b.0), a.1.min(b.1))
}

/// In order, and none touches the next.
#[derive(Clone, Debug, Default)]
pub struct Intervals(Vec<Interval>);

impl FromIterator<Interval> for Intervals {
    fn from_iter<I: IntoIterator<Item = Interval>>(intervals: I) -> Self {
        let mut sorted: Vec<Interval> = intervals.into_iter().filter(|(start, end)| start < end).collect();
        sorted.sort_unstable();
        let mut joined: Vec<Interval> = Vec::new();
        for (start, end) in sorted {
            match joined.last_mut() {
                Some(last) if start <= last.1 => last.1 = last.1.max(end),
                _ => joined.push((start, end)),
            }
        }
        Self(joined)
    }
}

impl Intervals {
    pub fn contains(&self, time: i64) -> bool {
        let next = self.0.partition_point(|&(_, end)| end <= time);
        self.0.get(next).is_some_and(|&(start, _)| start <= time)
    }

    /// Cuts an interval at the set's edges, and visits each piece with whether it lies in the set.
    #[inline]
    pub fn split(&self, (mut from, until): Interval, mut visit: impl FnMut(Interval, bool)) {
        let first = self.0.partition_point(|&(_, end)| end <= from);
        for &(start, end) in self.0[first..].iter().take_while(|(start, _)| *start < until) {
            if from < start {
                visit((from, start), false);
            }
            visit((from.max(start), end.min(until)), true);
            from = end;
        }
        if from < until {
            visit((from, until), false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Intervals;

    #[test]
    fn pieces_cover_the_interval_once() {
        let set: Intervals = [(8, 12), (2, 4), (3, 5), (20, 30)].into_iter().collect();
        let mut pieces = Vec::new();
        set.split((3, 15), |piece, is_inside| pieces.push((piece, is_inside)));
        assert_eq!(pieces, [((3, 5), true), ((5, 8), false), ((8, 12), true), ((12, 15), false)]);
        assert_eq!([1, 2, 4, 5].map(|time| set.contains(time)), [false, true, true, false]);
    }
}
