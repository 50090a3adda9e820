//! The timeline of a part's streams, threads, counters and build steps.

mod arguments;
mod draw;
mod picking;
mod search;

use super::Scope;
use super::filtered_part::chosen_step;
use super::timeline::{Lanes, LoadBin, TimelineAnalysis, TimelineData, TimelineQuery};
use crate::base::StringId;
use crate::model::{ActivityKind, EventLane, LaneKind, Part, SpanKind};
use crate::run::TimelineId;
use crate::table::{TableId, Unit};
use crate::view::{Hue, LOWER_LANES};

pub const TIMELINES: &[TimelineAnalysis] = &[
    TimelineAnalysis { id: TimelineId::Events, applies: has_events, draw },
    TimelineAnalysis {
        id: TimelineId::BuildSteps,
        applies: |part| part.build_steps().iter().any(|step| step.in_last_run),
        draw,
    },
];

/// The overview strip of a part has this many bins.
const LOAD_BINS: i64 = 400;
/// With this many spans, the index for searches is made with the outline, so that the first search does not wait for it.
const INDEXED_AHEAD_FROM: usize = 1_000_000;
/// Spans of no known kind are told apart by these.
const HUES_OF_NAMES: [Hue; 6] = [Hue::Blue, Hue::Teal, Hue::Green, Hue::Purple, Hue::Yellow, Hue::Orange];

/// It follows the classes of the kernels.
const LEGEND: [(Hue, &str); 5] = [
    (Hue::Green, "Copy or fill"),
    (Hue::Grey, "Step"),
    (Hue::Yellow, "Annotation"),
    (Hue::Purple, "Operator"),
    (Hue::Teal, "Runtime call"),
];

fn has_events(part: &Part) -> bool {
    !part.spans.is_empty() || !part.marks.is_empty() || part.activities.are_timed()
}

/// A part's events on the run's clock.
struct Events<'a> {
    part: &'a Part,
    /// Added to a time of the part, gives the time on the timeline.
    shift: i64,
}

impl<'a> Events<'a> {
    #[inline(always)]
    fn start(&self, lane: &EventLane, row: u32) -> i64 {
        self.part.timing(lane.kind, row).0.saturating_add(self.shift)
    }

    fn duration(&self, lane: &EventLane, row: u32) -> i64 {
        self.part.timing(lane.kind, row).1
    }

    /// An instant is given a nanosecond, so that it can be found and drawn.
    fn end(&self, lane: &EventLane, row: u32) -> i64 {
        self.start(lane, row).saturating_add(self.duration(lane, row).max(1))
    }

    /// What an event is called, what else is known of it, and the table that has a row of its name.
    fn words(&self, lane: &EventLane, row: u32) -> (&'a str, &'a str, Option<TableId>) {
        let (part, row) = (self.part, row as usize);
        let text = |id: StringId| part.strings.text(id);
        match lane.kind {
            LaneKind::Activities => {
                let table =
                    if part.activities.kind[row] == ActivityKind::Memory { TableId::COPIES } else { TableId::KERNELS };
                (text(part.activities.name[row]), text(part.activities.operator[row]), Some(table))
            }
            LaneKind::Spans => match part.spans.get(row) {
                // Such a name says what was done, which many share. Its detail says to what.
                span if span.kind == SpanKind::Plain && !text(span.detail).is_empty() => {
                    (text(span.detail), text(span.name), None)
                }
                span => (text(span.name), text(span.detail), Some(TableId::SPANS)),
            },
            LaneKind::Instants | LaneKind::Samples => (text(part.marks.name[row]), "", Some(TableId::MARKS)),
            LaneKind::BuildSteps => {
                (part.build_steps()[row].outputs.first().map_or("", |it| it), "", Some(TableId::BUILD_STEPS))
            }
        }
    }

    /// Nothing for a span of no known kind.
    fn hue_of_kind(&self, lane: &EventLane, row: u32) -> Option<Hue> {
        let (part, row) = (self.part, row as usize);
        Some(match lane.kind {
            LaneKind::Activities if part.activities.kind[row] == ActivityKind::Memory => Hue::Green,
            LaneKind::Activities => Hue::of_class(part.class_name(part.activities.class[row])),
            LaneKind::Spans => match part.spans.kind[row] {
                SpanKind::Step => Hue::Grey,
                SpanKind::Annotation => Hue::Yellow,
                SpanKind::Operator => Hue::Purple,
                SpanKind::Call => Hue::Teal,
                SpanKind::ProfilerOverhead => Hue::Red,
                SpanKind::Plain => return None,
            },
            LaneKind::Instants => Hue::Red,
            LaneKind::Samples => Hue::Teal,
            LaneKind::BuildSteps => Hue::Blue,
        })
    }

    fn hue(&self, lane: &EventLane, row: u32) -> Hue {
        self.hue_of_kind(lane, row).unwrap_or_else(|| match self.part.spans.name.get(row as usize) {
            // Beside the kinds, whose hues have a meaning, the rest stay quiet.
            Some(&name) if self.part.activities.is_empty() && !self.part.has_operators => {
                let sum: usize = self.part.strings.text(name).bytes().take(64).map(usize::from).sum();
                HUES_OF_NAMES[sum % HUES_OF_NAMES.len()]
            }
            _ => Hue::Grey,
        })
    }
}

fn draw(part: &Part, scope: &Scope, query: TimelineQuery) -> TimelineData {
    // A build system counts from its own start.
    let shift = if part.build_steps().is_empty() { part.clock_offset_ns.saturating_sub(scope.origin_ns) } else { 0 };
    let events = Events { part, shift };
    let (mut lanes, device) = (Lanes::new(Unit::Nanos, part, query), scope.filter().device);
    let is_shown = |lane: &EventLane| {
        lane.kind != LaneKind::Activities || device.is_none() || lane.device.map(i64::from) == device
    };
    let index = part.event_lanes();
    search::update(&events, &scope.search);
    let found = &index.found.borrow().1;
    let mut shown = Vec::new();
    for (at, lane) in index.lanes.iter().enumerate() {
        let is_lower = !matches!(lane.kind, LaneKind::Activities | LaneKind::BuildSteps);
        let id = lanes.new_id() + if is_lower { LOWER_LANES } else { 0 };
        if is_shown(lane) {
            shown.push(search::Shown { id, lane, found: found.get(at).map(|rows| &rows[..]) });
        }
    }
    match query {
        TimelineQuery::Pick(pick) => return picking::pick(&events, &shown, pick),
        TimelineQuery::Event(event) => return picking::event(&events, &shown, event),
        TimelineQuery::Outline | TimelineQuery::Slices(_) => {}
    }

    let ends = |lane: &EventLane| Some((events.start(lane, *lane.rows.first()?), events.end(lane, *lane.rows.last()?)));
    let (from, to) =
        index.lanes.iter().filter_map(ends).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let owner = owner(part);
    for search::Shown { id, lane, found } in
        shown.iter().filter(|it| scope.lanes.is_empty() || scope.lanes.contains(&it.id))
    {
        let group = if query == TimelineQuery::Outline { format!("{owner}{}", lane.group) } else { String::new() };
        let peak = (lane.kind == LaneKind::Samples).then(|| lane.peak(part, 0..lane.rows.len()));
        match lanes.add_with_id(*id, &group, &lane.title, from..to, peak) {
            Some(mut view) if peak.is_some() => draw::samples(&events, lane, to, &mut view),
            Some(mut view) => {
                draw::slices(&events, lane, &lane.rows, found.is_some(), &mut view);
                found.iter().for_each(|rows| draw::slices(&events, lane, rows, false, &mut view));
            }
            None => {}
        }
    }
    if query == TimelineQuery::Outline {
        if part.spans.len() >= INDEXED_AHEAD_FROM {
            part.name_indexes();
        }
        outline(&events, &shown, (from, to), &mut lanes);
        if let Some(step) = chosen_step(part, scope) {
            lanes.data.marked.push(step.host_start.saturating_add(shift)..step.finish.saturating_add(shift));
        }
    }
    lanes.data
}

/// What tells a part's lanes from those of the run's other parts.
fn owner(part: &Part) -> String {
    match (part.rank(), &part.build) {
        (Some(rank), _) if rank > 0 || part.info.about.world_size > Some(1) => format!("Rank {rank} · "),
        (_, Some(crate::model::Build::Unit(unit))) => format!("{} · ", unit.name),
        _ => String::new(),
    }
}

fn legend(part: &Part, shown: &[search::Shown], lanes: &mut Lanes) {
    let (mut classes, mut is_used) = (Vec::new(), [false; Hue::COUNT]);
    let events = Events { part, shift: 0 };
    for lane in shown.iter().map(|it| it.lane).filter(|it| matches!(it.kind, LaneKind::Activities | LaneKind::Spans)) {
        for &row in &lane.rows {
            if lane.kind == LaneKind::Activities && part.activities.kind[row as usize] != ActivityKind::Memory {
                let class = part.activities.class[row as usize];
                if !classes.contains(&class) {
                    classes.push(class);
                }
            } else if let Some(hue) = events.hue_of_kind(lane, row) {
                is_used[hue.number()] = true;
            }
        }
    }
    classes.sort();
    for name in classes.iter().map(|&class| part.class_name(class)) {
        let label = if name == "other" { "other kernels" } else { name };
        lanes.add_to_legend(Hue::of_class(name), label);
    }
    for (hue, label) in LEGEND.into_iter().filter(|(hue, _)| is_used[hue.number()]) {
        lanes.add_to_legend(hue, label);
    }
}

/// The legend, and the overview strip: how busy the streams are or, without any, how many events begin.
fn outline(events: &Events, shown: &[search::Shown], (from, to): (i64, i64), lanes: &mut Lanes) {
    legend(events.part, shown, lanes);

    let busy = shown.iter().map(|it| it.lane).find(|lane| !lane.busy_before.is_empty());
    let before = |time: i64| -> f64 {
        let amounts = shown.iter().map(|search::Shown { lane, .. }| {
            let begun = lane.rows.partition_point(|&row| events.start(lane, row) < time);
            match (lane.busy_before.get(begun), begun.checked_sub(1)) {
                (Some(busy), Some(last)) => busy - events.end(lane, lane.rows[last]).saturating_sub(time).max(0),
                _ if busy.is_some() => 0,
                _ => begun as i64,
            }
        });
        amounts.map(|amount| amount as f64).sum()
    };
    let label = match busy.map(|lane| lane.kind) {
        Some(LaneKind::Activities) => "GPU work",
        Some(_) => "Steps at once",
        None => "Events",
    };
    let width = to.saturating_sub(from) / LOAD_BINS + 1;
    (1..=LOAD_BINS).fold((from, 0.0), |(start, earlier), _| {
        let end = start.saturating_add(width);
        let so_far = before(end);
        lanes.data.load.push(LoadBin { label: label.into(), span: start..end, amount: so_far - earlier });
        (end, so_far)
    });
}
