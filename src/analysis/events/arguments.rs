//! What the file says of one event besides its name and time, as labels and values.

use crate::analysis::Scope;
use crate::analysis::metrics::words_of;
use crate::base::StringId;
use crate::model::arguments::CollectiveArguments;
use crate::model::{Part, SpanKind};
use crate::table::{Unit, readable};
use crate::view::EventKind;

pub fn arguments(part: &Part, kind: EventKind, row: usize) -> Vec<(String, String)> {
    let mut arguments = match kind {
        EventKind::Activity => of_activity(part, row),
        EventKind::Span => of_span(part, row),
        EventKind::BuildStep => vec![("Outputs".into(), part.build_steps()[row].outputs.join(", "))],
        EventKind::Instant => Vec::new(),
    };
    arguments.retain(|(_, value)| !value.is_empty());
    arguments
}

fn of_activity(part: &Part, row: usize) -> Vec<(String, String)> {
    let (activity, words) = (part.activities.get(row), words_of(part, &Scope::default()));
    let text = |id: StringId| part.strings.text(id).to_owned();
    let number = |number: Option<i128>| number.map(|number| number.to_string()).unwrap_or_default();
    let shape =
        |axes @ [x, y, z]: [u32; 3], size| if axes.contains(&0) { number(size) } else { format!("{x} × {y} × {z}") };
    let own = [
        ("Grid", shape(activity.grid, activity.grid_size())),
        ("Block", shape(activity.block, activity.block_size())),
        ("Device", number(activity.device.map(i128::from))),
        ("Stream", number(activity.stream.map(i128::from))),
        ("Input shapes", text(activity.shapes)),
        ("Range", text(activity.annotation)),
        ("Step", text(activity.step)),
        ("Launch call", text(activity.call)),
    ];
    let mut arguments: Vec<_> = own.into_iter().map(|(label, value)| (words.translate(label), value)).collect();
    // There can be thousands of counters. The launch's details have them.
    for metric in part.metrics.iter().filter(|metric| !metric.is_counter) {
        let value = metric.value(row, &part.strings);
        if value.is_known() {
            arguments.push((words.translate(&metric.label), readable(value, &metric.unit)));
        }
    }
    arguments.extend(of_collective(part, part.arguments.kernel_collectives.get(row)));
    arguments
}

fn of_span(part: &Part, row: usize) -> Vec<(String, String)> {
    let span = part.spans.get(row);
    let detail = if span.kind == SpanKind::Operator { "Input shapes" } else { "Detail" };
    let thread = part.tracks.get(span.track as usize).map_or("", |track| part.strings.text(track.name).trim());
    let inputs = part.arguments.inputs.get(row);
    let own = [
        (detail, Some(span.detail)),
        ("Input types", inputs.map(|inputs| inputs.types)),
        ("Scalar inputs", inputs.map(|inputs| inputs.values)),
        ("Captured kernel", part.arguments.captured_kernels.get(row)),
    ];
    let mut arguments: Vec<_> =
        own.into_iter().filter_map(|(label, text)| Some((label.into(), part.strings.text(text?).into()))).collect();
    arguments.extend(of_collective(part, part.arguments.span_collectives.get(row)));
    arguments.push(("Thread".into(), thread.into()));
    arguments
}

fn of_collective(part: &Part, collective: Option<CollectiveArguments>) -> Vec<(String, String)> {
    let Some(collective) = collective else { return Vec::new() };
    let bytes = |bytes: Option<i64>| bytes.map(|bytes| readable(bytes.into(), &Unit::Bytes));
    let facts = [
        ("Collective", Some(part.strings.text(collective.kind).to_owned())),
        ("Group size", collective.group_size.map(|size| size.to_string())),
        ("Input", bytes(collective.input_bytes)),
        ("Output", bytes(collective.output_bytes)),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label.into(), value?))).collect()
}
