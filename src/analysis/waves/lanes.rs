//! Waves, occupancy and counters over time. Engines share no clock, so each counts from its own first wave.

use super::classes::{purpose_of, style};
use super::{Traced, counter_name};
use crate::analysis::timeline::{LaneInView, Lanes, Subject, TimelineData, TimelineQuery};
use crate::model::waves::{Purpose, Record, Wave};
use crate::table::{TableId, Unit};
use crate::view::Hue;
use std::collections::BTreeSet;
use std::ops::Range;

const LEGEND: [(Hue, &str); 10] = [
    (Hue::Indigo, "Matrix"),
    (Hue::Blue, "Vector ALU"),
    (Hue::Teal, "Scalar, branch"),
    (Hue::Green, "Vector memory"),
    (Hue::Purple, "LDS"),
    (Hue::Red, "Stall"),
    (Hue::Yellow, "Memory wait"),
    (Hue::Orange, "Barrier"),
    (Hue::Grey, "Other"),
    (Hue::Faint, "Idle"),
];

/// One engine's lanes, and what they have in common.
struct Engine {
    lanes: Lanes,
    name: String,
    origin: i64,
    extent: Range<i64>,
}

/// `fill` is called only for a dispatch in focus.
fn timeline(traced: &Traced, query: TimelineQuery, fill: impl FnOnce(&mut Engine)) -> TimelineData {
    let trace = traced.trace;
    let (origin, end) = trace.extent().unwrap_or_default();
    let mut engine = Engine {
        lanes: Lanes::new(Unit::Cycles, traced.part, query),
        name: trace.engine.map_or("Engine".into(), |engine| format!("Engine {engine}")),
        origin,
        extent: 0..end - origin,
    };
    if traced.is_in_focus() {
        fill(&mut engine);
    }
    engine.lanes.data
}

pub fn waves(traced: &Traced, query: TimelineQuery) -> TimelineData {
    timeline(traced, query, |engine| {
        LEGEND.into_iter().for_each(|(hue, label)| engine.lanes.add_to_legend(hue, label));
        for waves in traced.waves().chunk_by(|a, b| a.place == b.place) {
            let place = waves[0].place;
            let group = format!("Dispatch {} · {} · CU {}", traced.trace.dispatch, engine.name, place.cu);
            let title = format!("SIMD {} slot {}", place.simd, place.slot);
            let life = traced.wave_in_focus().map(|wave| wave.begin - engine.origin..wave.end - engine.origin);
            if let Some(mut lane) = engine.lanes.add(&group, &title, life.unwrap_or(engine.extent.clone()), None) {
                let mut drawn_until = lane.span.start;
                waves.iter().for_each(|wave| draw_wave(traced, wave, engine.origin, &mut lane, &mut drawn_until));
            }
        }
    })
}

/// Shows the record that is running at each step of the lane's resolution, so colours keep their shares when zoomed out.
fn draw_wave(traced: &Traced, wave: &Wave, origin: i64, lane: &mut LaneInView, drawn_until: &mut i64) {
    let (begin, end) = (wave.begin - origin, (wave.end - origin).min(lane.span.end));
    if end <= *drawn_until || begin >= end {
        return;
    }
    lane.slice(begin..end, wave.end - wave.begin, Subject { label: "Wave, idle here", hue: Hue::Faint, link: None });
    let (mut time, mut records) = (begin.max(*drawn_until), &wave.records[..]);
    while time < end {
        records = &records[records.partition_point(|record| record.time - origin <= time).saturating_sub(1)..];
        let is_over = records.first().is_some_and(|record| record.finish() - origin <= time);
        let Some(record) = records.get(usize::from(is_over)) else { break };
        let start = record.time - origin;
        if start > time {
            time = start.max(time + lane.resolution).min(end);
            continue;
        }
        let until = (record.finish() - origin).max(time + lane.resolution);
        draw_record(traced, record, start, time..until, lane);
        time = until;
    }
    *drawn_until = time;
}

fn draw_record(traced: &Traced, record: &Record, start: i64, drawn: Range<i64>, lane: &mut LaneInView) {
    let (trace, purpose) = (traced.trace, purpose_of(traced.trace, record));
    let (class, hue) = style(purpose);
    let line = trace.line_of(record);
    let key = line.map(|line| traced.line(line).map(|value| value.exact()).collect::<Vec<_>>().join(","));
    let subject = Subject {
        label: line.map_or(class, |line| &line.text),
        hue,
        link: key.as_deref().map(|key| (TableId::ISA, key)),
    };
    let is_waiting = matches!(purpose, Purpose::MemoryWait | Purpose::Barrier | Purpose::Other);
    let stall_end = if is_waiting { start } else { start + i64::from(record.stall) };
    // What is left after the stall gets its own slice only if it can be seen.
    let split = match stall_end {
        _ if stall_end <= drawn.start => drawn.start,
        _ if drawn.end - stall_end < lane.resolution => drawn.end,
        _ => stall_end,
    };
    lane.slice(drawn.start..split, record.duration.into(), Subject { hue: Hue::Red, ..subject });
    lane.slice(split..drawn.end, record.duration.into(), subject);
}

pub fn occupancy(traced: &Traced, query: TimelineQuery) -> TimelineData {
    timeline(traced, query, |engine| {
        let (events, origin) = (&traced.trace.occupancy, engine.origin);
        let ends = events.iter().skip(1).map(|next| next.time - origin).chain([engine.extent.end]);
        let steps = events.iter().zip(ends).scan(0, |resident, (event, end)| {
            *resident += if event.starts { 1 } else { -1 };
            Some((event.time - origin..end, *resident))
        });
        let peak = steps.clone().filter(|(span, _)| !span.is_empty()).map(|(_, resident)| resident).max();
        let group = format!("Dispatch {}", traced.trace.dispatch);
        if let Some(mut lane) =
            engine.lanes.add(&group, &engine.name, engine.extent.clone(), Some(peak.unwrap_or(0) as f64))
        {
            lane.plot(steps, Subject { label: "Resident waves", hue: Hue::Blue, link: None });
        }
    })
}

pub fn counters(traced: &Traced, query: TimelineQuery) -> TimelineData {
    timeline(traced, query, |engine| {
        let (trace, origin) = (traced.trace, engine.origin);
        for (cu, bank) in trace.counters.iter().map(|sample| (sample.cu, sample.bank)).collect::<BTreeSet<_>>() {
            let samples: Vec<_> =
                trace.counters.iter().filter(|sample| (sample.cu, sample.bank) == (cu, bank)).collect();
            let group = format!("Dispatch {} · {} · CU {cu}", trace.dispatch, engine.name);
            for index in 0..4 {
                // A sample counts what happened since the one before.
                let starts = [origin].into_iter().chain(samples.iter().map(|sample| sample.time));
                let steps = starts
                    .zip(&samples)
                    .map(|(start, sample)| (start - origin..sample.time - origin, i64::from(sample.values[index])));
                let (name, peak) =
                    (counter_name(trace, 4 * usize::from(bank) + index), steps.clone().map(|(_, value)| value).max());
                if let Some(mut lane) =
                    engine.lanes.add(&group, &name, engine.extent.clone(), peak.map(|peak| peak as f64))
                {
                    lane.plot(steps, Subject { label: &name, hue: Hue::Teal, link: None });
                }
            }
        }
    })
}
