//! Brings timestamps onto the trace's main clock, which is possible only once every snapshot has been read.

use crate::base::Notices;
use crate::import::protobuf::Field;
use foldhash::HashMap;

pub const BOOT_TIME: u32 = 6;
const REAL_TIME: u32 = 1;
const PRIVATE_TO_A_SEQUENCE: std::ops::Range<u32> = 64..128;

/// A time on one of the trace's clocks.
#[derive(Clone, Copy)]
pub struct Stamp {
    clock: u32,
    time: i64,
}

/// The writer of a packet.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Writer {
    pub machine: u32,
    pub sequence: u32,
}

struct Clock {
    id: u32,
    ns_per_tick: i64,
    /// Of an incremental clock, whose timestamps are steps from this.
    latest: Option<i64>,
    /// Its readings at the snapshots, each with what must be added to give the main clock's.
    offsets: Vec<(i64, i64)>,
}

#[derive(Default)]
pub struct Clocks {
    clocks: Vec<Clock>,
    by_id: HashMap<(Writer, u32), u32>,
    snapshots: Vec<Vec<Stamp>>,
    main: Option<u32>,
    unrelated_stamps: u64,
}

impl Clocks {
    fn clock(&mut self, writer: Writer, id: u32) -> u32 {
        let sequence = if PRIVATE_TO_A_SEQUENCE.contains(&id) { writer.sequence } else { 0 };
        *self.by_id.entry((Writer { sequence, ..writer }, id)).or_insert_with(|| {
            self.clocks.push(Clock { id, ns_per_tick: 1, latest: None, offsets: Vec::new() });
            self.clocks.len() as u32 - 1
        })
    }

    pub fn stamp(&mut self, writer: Writer, id: u32, ticks: i64) -> Stamp {
        let clock = self.clock(writer, id);
        let Clock { ns_per_tick, latest, .. } = &mut self.clocks[clock as usize];
        let time = ticks.saturating_mul(*ns_per_tick).saturating_add(latest.unwrap_or(0));
        *latest = latest.and(Some(time));
        Stamp { clock, time }
    }

    pub fn snapshot(&mut self, writer: Writer, snapshot: Field) {
        self.main = self.main.or(snapshot.fields().get(2).map(|id| id.uint() as u32).filter(|&id| id > 0));
        let readings = snapshot.fields().repeated(1).map(|reading| {
            let number = |field| reading.fields().get(field).map_or(0, Field::int);
            let clock = self.clock(writer, number(1) as u32);
            let time = number(2).saturating_mul(number(4).max(1));
            self.clocks[clock as usize].ns_per_tick = number(4).max(1);
            self.clocks[clock as usize].latest = (number(3) != 0).then_some(time);
            Stamp { clock, time }
        });
        let readings = readings.collect();
        self.snapshots.push(readings);
    }

    /// Relates to the main clock those that share a snapshot with it, then those that share one with these.
    pub fn relate(&mut self) {
        loop {
            let mut found = Vec::new();
            for snapshot in &self.snapshots {
                let anchor = snapshot.iter().find_map(|&stamp| self.convert(stamp));
                let unrelated = snapshot.iter().filter(|&&stamp| self.convert(stamp).is_none());
                found.extend(unrelated.filter_map(|stamp| Some((*stamp, anchor?.saturating_sub(stamp.time)))));
            }
            if found.is_empty() {
                return;
            }
            found.sort_by_key(|(stamp, _)| stamp.time);
            found.into_iter().for_each(|(at, offset)| self.clocks[at.clock as usize].offsets.push((at.time, offset)));
        }
    }

    /// By the latest snapshot at or before the stamp, else the first.
    fn convert(&self, Stamp { clock, time }: Stamp) -> Option<i64> {
        let Clock { id, offsets, .. } = &self.clocks[clock as usize];
        if *id == self.main.unwrap_or(BOOT_TIME) {
            return Some(time);
        }
        let before = offsets.partition_point(|&(reading, _)| reading <= time);
        offsets.get(before.saturating_sub(1)).map(|(_, offset)| time.saturating_add(*offset))
    }

    /// On the main clock.
    pub fn time(&mut self, stamp: Stamp) -> i64 {
        self.convert(stamp).unwrap_or_else(|| {
            self.unrelated_stamps += 1;
            stamp.time
        })
    }

    /// Nanoseconds since 1970 at the first snapshot that tells.
    pub fn date_ns(&self) -> Option<i64> {
        let is_real_time = |stamp: &&Stamp| self.clocks[stamp.clock as usize].id == REAL_TIME;
        self.snapshots.iter().flatten().find(is_real_time).map(|stamp| stamp.time)
    }

    pub fn note(&self, notices: &mut Notices) {
        // A trace with one clock needs no snapshot.
        let count = if self.clocks.len() > 1 { self.unrelated_stamps } else { 0 };
        notices.add_many("unrelated-clock", count, || {
            "An event is on a clock that no snapshot relates to the trace's. Its time is taken as written, so its \
             order, and the match of counters to launches, may be wrong."
                .into()
        });
    }
}
