//! A histogram of integers that merges by addition, and gives any percentile to within 0.8%.
//!
//! A bucket holds the values that share their seven leading bits, so its middle is within 1/128 of each of them. Only
//! integers are used, so that every machine chooses the same bucket. As numbers, a sketch is the least value, the
//! greatest, and a step and a count for each bucket in use. The steps add up to its distance from the least value's bucket.

use super::derive::percentile;
use std::collections::BTreeMap;

/// Each doubling of the values has this many buckets.
const BUCKETS_PER_OCTAVE: i64 = 64;

pub struct Sketch {
    least: i64,
    greatest: i64,
    counts: BTreeMap<i64, i64>,
}

/// Buckets are numbered in the order of their values.
fn bucket_of(value: i64) -> i64 {
    let size = value.saturating_abs();
    let dropped_bits = (size / BUCKETS_PER_OCTAVE).checked_ilog2().unwrap_or(0);
    value.signum() * (i64::from(dropped_bits) * BUCKETS_PER_OCTAVE + (size >> dropped_bits))
}

fn middle_of(bucket: i64) -> i64 {
    let dropped_bits = (bucket.abs() / BUCKETS_PER_OCTAVE - 1).max(0);
    let lowest = (bucket.abs() - dropped_bits * BUCKETS_PER_OCTAVE) << dropped_bits;
    bucket.signum() * (lowest + (1 << dropped_bits) / 2)
}

impl Sketch {
    /// Nothing without samples.
    pub fn of(samples: &[i64]) -> Option<Self> {
        let mut sketch =
            Self { least: *samples.iter().min()?, greatest: *samples.iter().max()?, counts: BTreeMap::new() };
        for &sample in samples {
            sketch.count(bucket_of(sample), 1);
        }
        Some(sketch)
    }

    /// Nothing if the numbers are no sketch.
    pub fn decode(numbers: &[i64]) -> Option<Self> {
        let (&[least, greatest], rest) = numbers.split_first_chunk()?;
        let (buckets @ [_, ..], []) = rest.as_chunks() else { return None };
        let mut sketch = Self { least, greatest, counts: BTreeMap::new() };
        let mut bucket = bucket_of(least);
        for &[step, count] in buckets {
            bucket = bucket.checked_add(step).filter(|_| step >= 0 && count > 0)?;
            sketch.count(bucket, count);
        }
        (least <= greatest && bucket == bucket_of(greatest)).then_some(sketch)
    }

    pub fn encode(&self) -> Vec<i64> {
        let mut numbers = vec![self.least, self.greatest];
        let mut previous = bucket_of(self.least);
        for (&bucket, &count) in &self.counts {
            numbers.extend([bucket - previous, count]);
            previous = bucket;
        }
        numbers
    }

    fn count(&mut self, bucket: i64, count: i64) {
        let sum = self.counts.entry(bucket).or_default();
        *sum = sum.saturating_add(count);
    }

    pub fn merged(mut self, other: &Self) -> Self {
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
        for (&bucket, &count) in &other.counts {
            self.count(bucket, count);
        }
        self
    }

    pub fn percentile(&self, percent: f64) -> f64 {
        let total = self.counts.values().fold(0, |total: u64, &count| total.saturating_add(count as u64));
        percentile(total, percent, |place| self.value_at(place) as f64)
    }

    /// About the value that has this place among the sorted samples.
    fn value_at(&self, mut place: u64) -> i64 {
        for (&bucket, &count) in &self.counts {
            if place < count as u64 {
                return middle_of(bucket).clamp(self.least, self.greatest);
            }
            place -= count as u64;
        }
        self.greatest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_sketches_give_every_percentile_within_one_percent() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..300 {
            let bits = round % 62 + 1;
            let mut sample = |_| random.i64(0..1 << bits) >> random.u32(..bits.min(12));
            let mut samples: Vec<i64> = (0..round + 2).map(&mut sample).collect();
            let pieces = samples.chunks(7).map(|piece| Sketch::decode(&Sketch::of(piece).unwrap().encode()).unwrap());
            let merged = pieces.reduce(|sum, piece| sum.merged(&piece)).unwrap();
            assert_eq!(merged.encode(), Sketch::of(&samples).unwrap().encode());

            samples.sort_unstable();
            for percent in [0.0, 1.0, 50.0, 95.0, 99.9, 100.0] {
                let exact = percentile(samples.len() as u64, percent, |place| samples[place as usize] as f64);
                assert!((merged.percentile(percent) - exact).abs() <= exact * 0.008, "round {round}, {percent}%");
            }
        }
    }

    #[test]
    fn extreme_values_keep_their_order_and_damaged_numbers_are_no_sketch() {
        let sketch = Sketch::of(&[i64::MIN, -300, 0, 300, i64::MAX]).unwrap();
        assert_eq!([25.0, 50.0, 75.0].map(|percent| sketch.percentile(percent)), [-302.0, 0.0, 302.0]);
        assert!(Sketch::decode(&sketch.encode()).is_some());
        for damaged in [&[5, 5][..], &[5, 5, 0], &[5, 5, 0, 0], &[5, 4, 0, 1], &[5, 5, i64::MAX, 1], &[5, 9, 0, 1]] {
            assert!(Sketch::decode(damaged).is_none(), "{damaged:?}");
        }
    }
}
