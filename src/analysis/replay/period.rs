//! Finds the stretches of a sequence that repeat with some period.

use std::ops::Range;

const FEWEST_REPEATS: usize = 3;
/// A shorter stretch is a small loop, not a model's layers.
const SHORTEST_STRETCH: usize = 12;
/// No unit of layers has more kernels. It keeps the search linear.
const LONGEST_PERIOD: usize = 1024;
/// A model has a few kinds of layer at most.
const MAX_STRETCHES: usize = 8;

/// Within `range`, each item equals the one that comes `period` later.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub range: Range<usize>,
    pub period: usize,
}

/// The stretch that covers most items, and on a tie the one with the shortest period.
fn longest<T: PartialEq>(items: &[T], within: Range<usize>) -> Option<Stretch> {
    let mut best: Option<Stretch> = None;
    for period in 1..=LONGEST_PERIOD.min(within.len() / FEWEST_REPEATS) {
        let mut start = within.start;
        for position in within.start..=within.end - period {
            if position + period < within.end && items[position] == items[position + period] {
                continue;
            }
            let range = start..position + period;
            let least = (FEWEST_REPEATS * period)
                .max(SHORTEST_STRETCH)
                .max(best.as_ref().map_or(0, |best| best.range.len() + 1));
            if range.len() >= least {
                best = Some(Stretch { range, period });
            }
            start = position + 1;
        }
    }
    best
}

/// What lies before and after a stretch is searched again, since dense layers can precede MoE layers.
pub fn stretches<T: PartialEq>(items: &[T]) -> Vec<Stretch> {
    let mut found = Vec::new();
    let mut pending = vec![Range { start: 0, end: items.len() }];
    while let Some(within) = pending.pop().filter(|_| found.len() < MAX_STRETCHES) {
        if let Some(stretch) = longest(items, within.clone()) {
            pending.extend([within.start..stretch.range.start, stretch.range.end..within.end]);
            found.push(stretch);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::{Stretch, stretches};

    #[test]
    fn each_kind_of_layer_is_found_with_its_shortest_period() {
        let sequence = format!("xy{}{}ab!", "dense".repeat(3), "abacd".repeat(8));
        let found = stretches(sequence.as_bytes());
        assert_eq!(found, [Stretch { range: 17..59, period: 5 }, Stretch { range: 2..17, period: 5 }]);
    }

    #[test]
    fn two_rounds_are_no_unit() {
        assert_eq!(stretches("abcdefghij".repeat(2).as_bytes()), []);
    }
}
