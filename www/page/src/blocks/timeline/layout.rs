//! Where a timeline's lanes and times lie on its canvas, in CSS pixels.

use std::ops::Range;
use tracedrop::view::{Slice, Slices, Timeline};

pub const AXIS_PX: f64 = 24.0;
pub const STRIP_PX: f64 = 34.0;
/// A slice that is narrower can still be pointed at from this far.
const REACH_PX: f64 = 2.0;
const TRACK_GAP_PX: f64 = 5.0;
const GROUP_PX: f64 = 24.0;
const LANE_PX: f64 = 18.0;
const PLOT_PX: f64 = 34.0;

pub struct Band {
    /// From the top of the first lane's heading.
    pub top: f64,
    pub height: f64,
    /// A heading lies above it.
    pub starts_group: bool,
}

/// One for each lane.
pub fn bands(timeline: &Timeline) -> Vec<Band> {
    let (mut bottom, mut group) = (0.0, "");
    let bands = timeline.lanes.iter().map(|lane| {
        let starts_group = std::mem::replace(&mut group, &lane.group) != lane.group;
        let starts_track = timeline.load.is_some() && !lane.title.is_empty();
        let top = bottom + if starts_group { GROUP_PX } else { f64::from(u8::from(starts_track)) * TRACK_GAP_PX };
        let height = if lane.peak.is_some() { PLOT_PX } else { LANE_PX };
        bottom = top + height;
        Band { top, height, starts_group }
    });
    bands.collect()
}

/// What is on screen.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Frame {
    pub from: f64,
    pub to: f64,
    pub width: f64,
    pub height: f64,
    pub scrolled: f64,
    /// The width that the lanes' titles would like.
    pub titles: f64,
    /// The height of the overview strip.
    pub strip: f64,
}

impl Frame {
    /// Where the lanes begin, under the strip and the axis.
    pub fn top(&self) -> f64 {
        self.strip + AXIS_PX
    }

    /// The frame of the overview strip.
    pub fn of_whole(&self, timeline: &Timeline) -> Self {
        Self { from: timeline.from, to: timeline.to, ..*self }
    }

    pub fn gutter(&self) -> f64 {
        self.titles.min(self.width * 0.3)
    }

    pub fn plot_width(&self) -> f64 {
        (self.width - self.gutter()).max(1.0)
    }

    pub fn x(&self, time: f64) -> f64 {
        self.gutter() + (time - self.from) / (self.to - self.from) * self.plot_width()
    }

    pub fn time(&self, x: f64) -> f64 {
        self.from + (x - self.gutter()) / self.plot_width() * (self.to - self.from)
    }

    pub fn y(&self, band: &Band) -> f64 {
        self.top() + band.top - self.scrolled
    }

    /// The positions of the lanes that show, headings included.
    pub fn lanes_in_view(&self, bands: &[Band]) -> Range<usize> {
        bands.partition_point(|band| self.y(band) + band.height < self.top())
            ..bands.partition_point(|band| self.y(band) - GROUP_PX < self.height)
    }

    /// The topmost slice under a point.
    pub fn slice_at(&self, (x, y): (f64, f64), timeline: &Timeline, bands: &[Band], slices: &Slices) -> Option<Slice> {
        let lane =
            self.lanes_in_view(bands).find(|&lane| (0.0..bands[lane].height).contains(&(y - self.y(&bands[lane]))))?;
        let within = |reach: f64| {
            let is_under = |it: &&Slice| (self.x(it.start as f64) - reach..self.x(it.end as f64) + reach).contains(&x);
            slices.slices.iter().filter(|it| it.lane == timeline.lanes[lane].id).rfind(is_under).copied()
        };
        within(0.0).or_else(|| within(REACH_PX)).filter(|_| x >= self.gutter() && y >= self.top())
    }

    /// A round time that is about a hundred pixels long.
    pub fn tick_step(&self) -> f64 {
        let wanted = ((self.to - self.from) * 110.0 / self.plot_width()).max(1.0);
        let power = 10_f64.powf(wanted.log10().floor());
        [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|&step| step >= wanted).unwrap_or(10.0 * power)
    }

    pub fn ticks(&self) -> impl Iterator<Item = f64> {
        let step = self.tick_step();
        let first = (self.from / step).ceil();
        (0..).map(move |tick| (first + f64::from(tick)) * step).take_while(|&time| time <= self.to)
    }
}
