//! The Chrome tracing of Kokkos Tools, whose times are nanoseconds where the format has microseconds.

use super::collect::Trace;
use crate::base::StringId;
use crate::import::kokkos::{Process, kind_named};
use crate::import::{FormatId, Sniff};
use crate::input::Head;
use foldhash::HashMap;

pub fn sniff(head: &Head) -> Sniff {
    let categories = ["\"[for]\"", "\"[reduce]\"", "\"[scan]\"", "\"[region]\"", "\"[copy]\""];
    (head.text_start().starts_with(b"[") && head.contains("\"dummy\"") && categories.iter().any(|it| head.contains(it)))
        .into()
}

/// A span's detail is its category here.
pub fn interpret(trace: &mut Trace) -> bool {
    if trace.job.format != FormatId::KokkosTracing {
        return false;
    }
    let mut spans = std::mem::take(&mut trace.part.spans);
    for time in spans.start.iter_mut().chain(&mut spans.duration) {
        *time /= 1000;
    }
    let mut process = Process::new(&trace.job, std::mem::take(&mut trace.part));
    let mut names = spans.name.clone();
    // The depth and the row of the outermost span of each name and kind. One inside it repeats its time.
    let mut outermost: HashMap<(StringId, StringId), (usize, usize)> = HashMap::default();
    spans.walk(|row, open| {
        let span = spans.get(row);
        let strings = &process.part.strings;
        let Some(kind) = kind_named(strings.text(span.detail).trim_matches(['[', ']'])) else { return };
        let key = (span.name, span.detail);
        let is_repeat = outermost.get(&key).is_some_and(|(depth, outer)| open.get(*depth) == Some(outer));
        if !is_repeat {
            outermost.insert(key, (open.len(), row));
        }
        let name = strings.text(span.name).to_owned();
        let seconds = if is_repeat { 0.0 } else { span.duration as f64 / 1e9 };
        let timer = process.add(&name, kind, 1, seconds);
        let (least, most) = timer.range.unwrap_or((i64::MAX, 0));
        timer.range = Some((least.min(span.duration), most.max(span.duration)));
        names[row] = timer.name;
    });
    spans.name = names;
    spans.detail.fill(StringId::NONE);
    let part = &mut process.part;
    part.info.about.ranks.extend(part.tracks.first().and_then(|it| part.strings.text(it.process).parse::<i64>().ok()));
    part.spans = spans;
    trace.part = process.finish();
    true
}
