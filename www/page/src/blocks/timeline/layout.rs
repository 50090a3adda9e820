//! Where a timeline's lanes and times lie on its canvas, in CSS pixels.

use super::tracks::{Band, Placement};
use tracedrop::view::{Slice, Slices, Timeline};

pub const AXIS_PX: f64 = 24.0;
pub const STRIP_PX: f64 = 34.0;
/// A slice that is narrower can still be pointed at from this far.
const REACH_PX: f64 = 2.0;
/// Pinned tracks that would take more of the height than this scroll with the others.
const MAX_PINNED_SHARE: f64 = 0.7;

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
    /// The height of the pinned tracks.
    pub pinned: f64,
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

    /// The height at the top that does not scroll.
    fn fixed_height(&self) -> f64 {
        if self.pinned <= (self.height - self.top()) * MAX_PINNED_SHARE { self.pinned } else { 0.0 }
    }

    /// Where the lanes that scroll begin.
    pub fn scrolling_top(&self) -> f64 {
        self.top() + self.fixed_height()
    }

    pub fn is_fixed(&self, band: &Band) -> bool {
        band.is_pinned && self.fixed_height() > 0.0
    }

    pub fn y(&self, band: &Band) -> f64 {
        self.top() + band.top - if self.is_fixed(band) { 0.0 } else { self.scrolled }
    }

    /// The top and the bottom of what shows of a band. The top is the lower one where nothing does.
    pub fn visible_part(&self, band: &Band) -> (f64, f64) {
        let ceiling = if self.is_fixed(band) { self.top() } else { self.scrolling_top() };
        (self.y(band).max(ceiling), (self.y(band) + band.height).min(self.height))
    }

    /// The positions of the lanes that show, each with its band.
    pub fn lanes_in_view(self, placement: &Placement) -> impl Iterator<Item = (usize, Band)> {
        let bands = placement.bands.iter().enumerate().filter_map(|(lane, band)| Some((lane, (*band)?)));
        bands.filter(move |(_, band)| {
            let (top, bottom) = self.visible_part(band);
            top < bottom
        })
    }

    /// The topmost slice under a point.
    pub fn slice_at(
        &self,
        (x, y): (f64, f64),
        timeline: &Timeline,
        placement: &Placement,
        slices: &Slices,
    ) -> Option<Slice> {
        let (lane, _) = self.lanes_in_view(placement).find(|(_, band)| {
            let (top, bottom) = self.visible_part(band);
            (top..bottom).contains(&y)
        })?;
        let within = |reach: f64| {
            let is_under = |it: &&Slice| (self.x(it.start as f64) - reach..self.x(it.end as f64) + reach).contains(&x);
            slices.slices.iter().filter(|it| it.lane == timeline.lanes[lane].id).rfind(is_under).copied()
        };
        within(0.0).or_else(|| within(REACH_PX)).filter(|_| x >= self.gutter())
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
