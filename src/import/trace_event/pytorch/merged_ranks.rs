//! One file with the traces of several ranks, as SGLang merges them.
//!
//! Each process id gets its rank as a prefix, such as `[TP01] 701`. The header stays that of the first rank, and the
//! correlation numbers repeat between ranks.

use crate::base::StringId;
use crate::import::trace_event::token::Token;
use crate::model::{Part, RowRanges};

#[derive(Default)]
pub struct MergedRanks {
    /// In order of first appearance. Index 0 stands for no prefix, so the first of these has index 1.
    prefixes: Vec<Vec<u8>>,
    /// The index of each activity's prefix. It ends with the last activity that has one.
    of_activities: Vec<i64>,
}

/// A process id's prefix, and the rest.
fn split_prefix(pid: &[u8]) -> Option<(&[u8], &[u8])> {
    let inside = pid.strip_prefix(b"[")?;
    let (prefix, rest) = inside.split_at(inside.iter().position(|&byte| byte == b']')?);
    prefix.iter().any(u8::is_ascii_digit).then(|| (prefix, rest[1..].trim_ascii_start()))
}

/// The numbers in a prefix such as `TP01-DP00`.
fn numbers(prefix: &[u8]) -> Vec<i64> {
    let digits = prefix.split(|byte| !byte.is_ascii_digit());
    digits.filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok()).collect()
}

impl MergedRanks {
    /// The index of a process id's prefix, and the id without it.
    #[inline]
    pub fn split_pid<'a>(&mut self, pid: Token<'a>) -> (i64, Token<'a>) {
        let Some((prefix, bytes)) = split_prefix(pid.bytes) else { return (0, pid) };
        let known = self.prefixes.iter().rposition(|known| known == prefix);
        if known.is_none() {
            self.prefixes.push(prefix.to_vec());
        }
        (known.unwrap_or(self.prefixes.len() - 1) as i64 + 1, Token { bytes, ..pid })
    }

    #[inline]
    pub fn note_activity(&mut self, row: usize, index: i64) {
        if index > 0 {
            self.of_activities.resize(row, 0);
            self.of_activities.push(index);
        }
    }

    /// One part for each rank, or none if the file is not merged. What has no prefix goes with the first rank.
    pub fn split(&mut self, part: &Part, mark_processes: &[StringId]) -> Vec<Part> {
        for track in &part.tracks {
            self.split_pid(Token { bytes: part.strings.text(track.process).as_bytes(), ..Token::default() });
        }
        if self.prefixes.len() < 2 {
            return Vec::new();
        }
        let mut sorted: Vec<&[u8]> = self.prefixes.iter().map(Vec::as_slice).collect();
        // The tensor-parallel rank is written first, and varies fastest.
        sorted.sort_by_key(|prefix| numbers(prefix).into_iter().rev().collect::<Vec<_>>());
        let firsts: Vec<i64> = sorted.iter().filter_map(|prefix| numbers(prefix).first().copied()).collect();
        let are_ranks = firsts.len() == sorted.len() && firsts.is_sorted_by(|a, b| a < b);

        let prefix_of = |process| split_prefix(part.strings.text(process).as_bytes()).map_or(sorted[0], |(it, _)| it);
        let activity_prefix = |row: usize| match self.of_activities.get(row) {
            Some(&index @ 1..) => &self.prefixes[index as usize - 1][..],
            _ => sorted[0],
        };
        let mut ranks = Vec::new();
        for (position, &prefix) in sorted.iter().enumerate() {
            let activities = RowRanges::of(part.activities.len(), |row| activity_prefix(row) == prefix);
            let marks = RowRanges::of(part.marks.len(), |row| prefix_of(mark_processes[row]) == prefix);
            let mut rank = part.subset(|process| prefix_of(process) == prefix, &activities, &marks);
            rank.info.about.ranks = vec![if are_ranks { firsts[position] } else { position as i64 }];
            rank.info.about.world_size = part.info.about.world_size.max(Some(sorted.len() as i64));
            ranks.push(rank);
        }
        ranks
    }
}
