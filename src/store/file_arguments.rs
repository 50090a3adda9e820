//! All the arguments of one event, for which its file is read again.

use crate::import::{Job, Sought, event_arguments};
use crate::input::Input;
use crate::model::Part;
use crate::table::Unit;
use crate::view::{EventId, EventKind, Layout, Reading, Section};

fn sought(part: &Part, EventId { kind, row, .. }: EventId) -> Option<Sought<'_>> {
    let row = row as usize;
    let (name, start_ns, duration_ns) = match kind {
        EventKind::Activity if row < part.activities.len() => {
            let activity = part.activities.get(row);
            (activity.name, activity.start?, activity.duration?)
        }
        EventKind::Span if row < part.spans.len() => {
            (part.spans.name[row], part.spans.start[row], part.spans.duration[row])
        }
        EventKind::Instant if row < part.marks.len() => (part.marks.name[row], part.marks.time[row], 0),
        _ => return None,
    };
    Some(Sought { name: part.strings.text(name), start_ns, duration_ns })
}

pub(super) fn file_arguments(job: &Job, input: &Input, part: &Part, event: EventId) -> std::io::Result<Section> {
    let arguments = sought(part, event).map(|sought| event_arguments(job, input, &sought)).transpose()?;
    // The first reading has told of any damage.
    input.take_damage();
    let reading = |(name, value): (String, String)| Reading {
        id: name.clone(),
        label: name,
        unit: Unit::Text,
        number: None,
        text: Some(value),
    };
    let readings = arguments.into_iter().flatten().map(reading).collect();
    Ok(Section { title: String::new(), layout: Layout::List, readings })
}
