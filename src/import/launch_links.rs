//! Links GPU activities to their launch calls, by the number that a profiler gives to both.

use crate::model::{Part, SpanRow};

/// A process, and the number that it gives to a call and to the work that the call launches.
pub type Correlation = (i64, i64);

/// Gathered while a file is read, since a kernel can come before its launch call.
#[derive(Default)]
pub struct LaunchLinks {
    calls: Vec<(Correlation, u32)>,
    activities: Vec<(Correlation, u32)>,
}

impl LaunchLinks {
    pub fn add_call(&mut self, correlation: Correlation, span: usize) {
        self.calls.push((correlation, span as u32));
    }

    pub fn add_activity(&mut self, correlation: Correlation, activity: usize) {
        self.activities.push((correlation, activity as u32));
    }

    /// The spans must still be in the order in which they were added.
    pub fn link(mut self, part: &mut Part) {
        // Where one call is nested in another of the same number, the outer one is the user's.
        let start = |span: u32| part.spans.start[span as usize];
        self.calls.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| start(a.1).cmp(&start(b.1))));
        self.activities.sort_by_key(|&(correlation, _)| correlation);
        let mut next_call = 0;
        for (correlation, activity) in self.activities {
            while self.calls.get(next_call).is_some_and(|(other, _)| *other < correlation) {
                next_call += 1;
            }
            let found = self.calls.get(next_call);
            if let Some(&(_, span)) = found.filter(|(other, _)| *other == correlation) {
                part.activities.launch[activity as usize] = SpanRow::new(span as usize);
            }
        }
    }
}
