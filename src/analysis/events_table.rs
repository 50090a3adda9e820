//! One row for each span on the host's threads.

use super::filtered_part::window;
use super::{Analysis, Reads, Scope};
use crate::model::{Part, SpanKind};
use crate::run::overlaps;
use crate::table::{Column, Order, Table, TableId, Unit, row};

pub const ANALYSES: &[Analysis] =
    &[Analysis::new(TableId::EVENTS, Reads::HostEventsInPlace, |part| !part.spans.is_empty(), events)];

fn kind_name(kind: SpanKind) -> &'static str {
    match kind {
        SpanKind::Operator => "operator",
        SpanKind::Annotation => "range",
        SpanKind::Step => "step",
        SpanKind::Call => "call",
        SpanKind::ProfilerOverhead => "overhead",
        _ => "span",
    }
}

/// A span is cut to the filter, as it is in the table `spans`, so that both give the same sums.
fn events(part: &Part, scope: &Scope) -> Table {
    let columns = [
        Column::same("name", "Span", Unit::Name),
        Column::same("start_ns", "Start", Unit::Moment),
        Column::same("duration_ns", "Duration", Unit::Nanos),
        Column::same("kind", "Kind", Unit::Word),
        Column::same("parent", "Inside", Unit::Name),
        Column::same("depth", "Depth", Unit::Id),
        Column::same("process", "Process", Unit::Word),
        Column::same("thread", "Thread", Unit::Word),
        Column::same("rank", "Rank", Unit::Id),
        Column::same("detail", "Detail", Unit::Text),
        Column::same("part", "Part", Unit::Id).hidden(),
    ];
    let mut table = Table::new(TableId::EVENTS, Order::ascending("start_ns"), columns);
    let (from, to) = window(part, scope);
    if from >= to {
        return table;
    }
    part.spans.walk(|row, open| {
        let span = part.spans.get(row);
        if !overlaps((span.start, span.end()), (from, to)) {
            return;
        }
        let start = span.start.max(from);
        let track = part.tracks.get(span.track as usize);
        table.push(row![
            part.strings.get(span.name),
            part.moment(start),
            span.end().min(to).saturating_sub(start),
            kind_name(span.kind),
            open.last().and_then(|&parent| part.strings.get(part.spans.name[parent])),
            open.len(),
            track.and_then(|track| part.strings.get(track.process)),
            track.and_then(|track| part.strings.get(track.name)),
            part.rank(),
            part.strings.get(span.detail),
            part.info.id.number(),
        ]);
    });
    table
}
