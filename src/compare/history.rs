//! Where a series of runs stepped to another level.

/// A level is known once this many runs lie on it.
const FEWEST_ON_A_LEVEL: usize = 3;
/// However steady a series is, a smaller change is no step.
const SMALLEST_STEP_PCT: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelChange {
    /// The position of the first run on the new level.
    pub at: usize,
    /// That run against the mean of the level before.
    pub percent: f64,
}

/// A run begins a new level if it lies beyond the noise of the level so far, and the next run, if there is one, does so
/// on the same side. A lone outlier is no step, and does not count as noise either.
pub fn level_changes(values: &[Option<f64>]) -> Vec<LevelChange> {
    let known: Vec<(usize, f64)> = values.iter().enumerate().filter_map(|(at, value)| Some((at, (*value)?))).collect();
    let (mut changes, mut level) = (Vec::new(), Vec::<f64>::new());
    for (position, &(at, value)) in known.iter().enumerate() {
        if level.len() < FEWEST_ON_A_LEVEL {
            level.push(value);
            continue;
        }
        let count = level.len() as f64;
        let mean = level.iter().sum::<f64>() / count;
        let deviation = (level.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
        // A few runs say little of their own noise, so the limit is wider for them.
        let limit = (deviation * (3.0 + 12.0 / count)).max(mean.abs() * SMALLEST_STEP_PCT / 100.0);
        let is_beyond = |other: f64| (other - mean) * (value - mean).signum() > limit;
        if !is_beyond(value) {
            level.push(value);
        } else if known.get(position + 1).is_none_or(|&(_, next)| is_beyond(next)) {
            changes.push(LevelChange { at, percent: (value / mean - 1.0) * 100.0 });
            level = vec![value];
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    fn steps(values: &[f64]) -> Vec<usize> {
        let values: Vec<_> = values.iter().map(|&value| Some(value).filter(|value| value.is_finite())).collect();
        super::level_changes(&values).iter().map(|change| change.at).collect()
    }

    #[test]
    fn a_step_is_marked_where_it_begins() {
        assert_eq!(steps(&[100.0, 101.0, 99.0, f64::NAN, 80.0, 81.0, 80.0, 79.0, 95.0]), [4, 8]);
    }

    #[test]
    fn noise_a_lone_outlier_and_a_tiny_change_are_no_steps() {
        assert_eq!(steps(&[100.0, 115.0, 90.0, 110.0, 120.0, 118.0]), [0; 0]);
        assert_eq!(steps(&[100.0, 101.0, 99.0, 150.0, 100.0, 101.0]), [0; 0]);
        assert_eq!(steps(&[100.0, 100.0, 100.0, 102.0, 102.0]), [0; 0]);
    }
}
