//! Groups a timeline's lanes into tracks, and places those as the reader has folded, pinned and ordered them.

use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::ops::Range;
use tracedrop::view::{LOWER_LANES, Timeline};

pub const GROUP_PX: f64 = 24.0;
pub const LANE_PX: f64 = 18.0;
const TRACK_GAP_PX: f64 = 5.0;
const PLOT_PX: f64 = 34.0;

/// A stream, thread or counter: a lane with a title, and the lanes that continue it.
struct Track {
    key: String,
    lanes: Range<usize>,
}

struct Group {
    key: String,
    tracks: Vec<Track>,
}

/// Tracks and groups go by their titles, so that this holds under any filter.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrangement {
    folded: Vec<String>,
    pinned: Vec<String>,
    /// The places among their siblings of those that have been reordered.
    places: HashMap<String, usize>,
}

/// Where a lane lies, from the top of the first heading.
#[derive(Clone, Copy, PartialEq)]
pub struct Band {
    pub top: f64,
    pub height: f64,
    pub is_pinned: bool,
}

/// The title of a group or a track.
#[derive(Clone, PartialEq)]
pub struct Heading {
    pub key: String,
    pub title: String,
    /// Of a track, all its lanes.
    pub band: Band,
    pub is_group: bool,
    /// Nothing where there is nothing to fold.
    pub is_folded: Option<bool>,
    /// Of a counter.
    pub peak: Option<f64>,
    /// Those with one parent can change places.
    pub parent: String,
}

#[derive(Clone, Default, PartialEq)]
pub struct Placement {
    /// For each lane of the timeline. Nothing for one that is folded away.
    pub bands: Vec<Option<Band>>,
    /// From top to bottom.
    pub headings: Vec<Heading>,
    pub pinned_height: f64,
    pub height: f64,
}

const PINNED: &str = "pinned";

fn groups_of(timeline: &Timeline) -> Vec<Group> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    let mut unique = |name: String| {
        let count = uses.entry(name.clone()).or_default();
        *count += 1;
        format!("{name} {count}")
    };
    let mut groups: Vec<Group> = Vec::new();
    for (at, lane) in timeline.lanes.iter().enumerate() {
        if at == 0 || timeline.lanes[at - 1].group != lane.group {
            groups.push(Group { key: unique(lane.group.clone()), tracks: Vec::new() });
        }
        let tracks = &mut groups.last_mut().expect("the first lane starts a group").tracks;
        match tracks.last_mut().filter(|_| lane.title.is_empty()) {
            Some(track) => track.lanes.end = at + 1,
            None => tracks.push(Track { key: unique(format!("{}/{}", lane.group, lane.title)), lanes: at..at + 1 }),
        }
    }
    groups.sort_by_key(|group| {
        let lane = &timeline.lanes[group.tracks[0].lanes.start];
        (lane.id >= LOWER_LANES, lane.rank)
    });
    groups
}

fn toggle(keys: &mut Vec<String>, key: &str) {
    match keys.iter().position(|other| other == key) {
        Some(at) => _ = keys.remove(at),
        None => keys.push(key.into()),
    }
}

impl Arrangement {
    pub fn toggle_fold(&mut self, key: &str) {
        toggle(&mut self.folded, key);
    }

    pub fn toggle_pin(&mut self, key: &str) {
        toggle(&mut self.pinned, key);
    }

    /// Puts a track or a group in the place of one of its siblings.
    pub fn move_to(&mut self, placement: &Placement, key: &str, target: &str) {
        let Some(moved) = placement.headings.iter().find(|heading| heading.key == key) else { return };
        let mut keys = placement.siblings(moved);
        let position = |key: &str| keys.iter().position(|other| other == key);
        let Some((from, to)) = position(key).zip(position(target)) else { return };
        let key = keys.remove(from);
        keys.insert(to, key);
        if moved.band.is_pinned {
            self.pinned = keys;
        } else {
            self.places.extend(keys.into_iter().zip(0..));
        }
    }

    /// Unfolds whatever hides a lane.
    pub fn unfold(&mut self, timeline: &Timeline, lane: usize) {
        for group in groups_of(timeline) {
            if let Some(track) = group.tracks.iter().find(|track| track.lanes.contains(&lane)) {
                self.folded.retain(|key| *key != group.key && *key != track.key);
            }
        }
    }

    pub fn place(&self, timeline: &Timeline) -> Placement {
        let place_of = |key: &String| self.places.get(key).copied().unwrap_or(usize::MAX);
        let mut groups = groups_of(timeline);
        groups.sort_by_key(|group| place_of(&group.key));
        let mut placement = Placement { bands: vec![None; timeline.lanes.len()], ..Placement::default() };
        for key in &self.pinned {
            if let Some(track) = groups.iter().flat_map(|group| &group.tracks).find(|track| track.key == *key) {
                placement.add_track(timeline, track, PINNED, self.folded.contains(key));
            }
        }
        placement.pinned_height = placement.height;
        for Group { key, mut tracks } in groups {
            tracks.retain(|track| !self.pinned.contains(&track.key));
            tracks.sort_by_key(|track| place_of(&track.key));
            let Some(first) = tracks.first() else { continue };
            let (title, is_folded) = (timeline.lanes[first.lanes.start].group.clone(), self.folded.contains(&key));
            if !title.is_empty() {
                let band = Band { top: placement.height, height: GROUP_PX, is_pinned: false };
                let (key, is_folded) = (key.clone(), Some(is_folded));
                placement.headings.push(Heading {
                    key,
                    title,
                    band,
                    is_group: true,
                    is_folded,
                    peak: None,
                    parent: String::new(),
                });
                placement.height += GROUP_PX;
            }
            for track in tracks.iter().filter(|_| !is_folded) {
                placement.add_track(timeline, track, &key, self.folded.contains(&track.key));
            }
        }
        placement
    }
}

impl Placement {
    /// A folded track keeps its first lane.
    fn add_track(&mut self, timeline: &Timeline, track: &Track, parent: &str, is_folded: bool) {
        let (first, is_pinned) = (&timeline.lanes[track.lanes.start], parent == PINNED);
        let follows_track = self.headings.last().is_some_and(|above| !above.is_group);
        if follows_track && timeline.load.is_some() {
            self.height += TRACK_GAP_PX;
        }
        let top = self.height;
        for lane in track.lanes.clone().take(if is_folded { 1 } else { usize::MAX }) {
            let height = if timeline.lanes[lane].peak.is_some() { PLOT_PX } else { LANE_PX };
            self.bands[lane] = Some(Band { top: self.height, height, is_pinned });
            self.height += height;
        }
        self.headings.push(Heading {
            key: track.key.clone(),
            title: if is_pinned { format!("{} · {}", first.group, first.title) } else { first.title.clone() },
            band: Band { top, height: self.height - top, is_pinned },
            is_group: false,
            is_folded: (track.lanes.len() > 1).then_some(is_folded),
            peak: first.peak,
            parent: parent.into(),
        });
    }

    /// The keys of a heading and of those that it can change places with, in order.
    pub fn siblings(&self, of: &Heading) -> Vec<String> {
        self.headings.iter().filter(|heading| heading.parent == of.parent).map(|heading| heading.key.clone()).collect()
    }
}
