//! One small case for each rule. A line's address is its number, and a branch's operand is the line that it goes to.

use super::*;
use crate::model::waves::Category::*;
use crate::model::waves::WaveSlot;
use Generation::{Gfx9, Gfx11, Gfx12};

const NONE: u32 = Record::UNSTITCHED;

struct Lines(Generation, Vec<String>);

impl Code for Lines {
    fn line_at(&mut self, address: u64, _: i64) -> Option<u32> {
        (address < self.1.len() as u64).then_some(address as u32)
    }

    fn step(&self, line: u32) -> Step {
        Step::of(self.0, &self.1[line as usize])
    }

    fn next(&mut self, line: u32) -> Option<u32> {
        self.line_at(u64::from(line) + 1, 0)
    }

    fn target(&mut self, line: u32) -> Option<u32> {
        self.1[line as usize].split_once(' ')?.1.parse().ok()
    }
}

struct Case {
    code: Lines,
    stitcher: Stitcher,
    outcome: Outcome,
}

/// Line 0 is always an `s_nop`, on which the entry's anchor puts the first record unchecked.
fn case(generation: Generation, lines: &str) -> Case {
    let lines = ["s_nop"].into_iter().chain(lines.split("; ")).map(Into::into).collect();
    Case {
        code: Lines(generation, lines),
        stitcher: Stitcher::new(generation, generation == Gfx12),
        outcome: Outcome::default(),
    }
}

impl Case {
    /// Stitches records of a category, a time and a duration, after one for line 0 that finishes at 4.
    fn timed(&mut self, records: &[(Category, i64, i64)], anchors: &[(usize, Option<u64>)]) -> Vec<Record> {
        let mut traced = TracedWave::new(WaveSlot::default(), 0, Some(0));
        let all = [&(Immediate, 0, 4)].into_iter().chain(records);
        traced.wave.records = all.map(|&(category, time, duration)| Record::new(category, time, 0, duration)).collect();
        traced.anchors.extend(anchors.iter().map(|&(record, address)| Anchor { record: record + 1, address }));
        self.outcome = self.stitcher.stitch(&mut traced, &mut self.code);
        traced.wave.records.split_off(1)
    }

    fn anchored(&mut self, categories: &[Category], anchors: &[(usize, Option<u64>)]) -> Vec<u32> {
        let records: Vec<_> = categories.iter().zip(1..).map(|(&category, at)| (category, at * 10, 4)).collect();
        self.timed(&records, anchors).iter().map(|record| record.line).collect()
    }

    fn lines(&mut self, categories: &[Category]) -> Vec<u32> {
        self.anchored(categories, &[])
    }

    /// The line, time and duration of each record.
    fn times(&mut self, records: &[(Category, i64, i64)]) -> Vec<(u32, i64, u32)> {
        self.timed(records, &[]).iter().map(|record| (record.line, record.time, record.duration)).collect()
    }
}

#[test]
fn an_anchor_is_taken_unchecked_and_the_walk_goes_on_from_it() {
    let mut code = case(Gfx11, "s_swappc_b64; v_mov; ds_read; s_add");
    assert_eq!(code.anchored(&[Scalar, Vector, Scalar], &[(1, Some(3))]), [1, 3, 4]);
    assert!(!code.outcome.stopped_early);
}

#[test]
fn an_anchor_moves_past_silent_lines() {
    assert_eq!(
        case(Gfx11, "s_setpc_b64; s_delay_alu; s_delay_alu; v_mov").anchored(&[Scalar, Vector], &[(1, Some(2))]),
        [1, 4]
    );
}

#[test]
fn an_anchor_on_a_gfx9_barrier_takes_both_records() {
    let lines = case(Gfx9, "s_setpc_b64; v_mov; s_barrier; v_mov")
        .anchored(&[Scalar, Message, Immediate, Vector], &[(1, Some(3))]);
    assert_eq!(lines, [1, 3, 3, 4]);
}

#[test]
fn an_anchor_on_the_second_record_of_a_barrier_is_dropped() {
    let mut code = case(Gfx9, "s_barrier; v_mov; v_add; s_add");
    assert_eq!(code.anchored(&[Message, Immediate, Vector, Vector], &[(1, Some(4))]), [1, 1, 2, 3]);
    assert!(!code.outcome.stopped_early);
}

#[test]
fn a_records_own_anchor_wins_over_one_that_a_trap_hands_on() {
    let mut code = case(Gfx11, "v_mov; v_add; v_mul; v_sub");
    assert_eq!(code.anchored(&[Trap, Vector, Vector], &[(0, Some(1)), (1, Some(3))]), [NONE, 3, 4]);
    assert_eq!(code.anchored(&[Trap, Vector, Vector], &[(0, Some(3)), (1, None)]), [NONE, 3, 4]);
}

#[test]
fn an_anchor_stays_on_a_line_of_unknown_class() {
    let mut code = case(Gfx11, "s_setpc_b64; s_delay_alu; .long 0x0; v_mov");
    assert_eq!(code.anchored(&[Scalar, Vector, Vector], &[(1, Some(2))]), [1, 3, 4]);
}

#[test]
fn an_anchored_record_keeps_its_logged_times() {
    for (generation, lines) in [(Gfx9, "v_mfma_scale_f32; v_mov"), (Gfx12, "v_mov_b64; v_mov")] {
        let records = case(generation, lines).timed(&[(Vector, 12, 1), (Vector, 40, 1)], &[(0, Some(1))]);
        assert_eq!(records[0], Record { line: 1, ..Record::new(Vector, 12, 0, 1) });
    }
}

#[test]
fn after_an_anchored_barrier_message_the_next_record_is_the_barriers_whatever_its_class() {
    let mut code = case(Gfx9, "s_barrier; v_mov");
    assert_eq!(code.anchored(&[Message, Scalar, Vector], &[(0, Some(1))]), [1, 1, 2]);
    assert_eq!(code.anchored(&[Immediate, Vector], &[(0, Some(1))]), [1, 2], "a lone immediate takes no other");
}

#[test]
fn the_cycles_of_an_unlogged_barrier_wait_leave_the_state_that_the_wave_was_in() {
    // The states are idle, executing, waiting and stalled.
    let states_after = |record: Record| {
        let mut code = case(Gfx12, "s_barrier_wait; v_mov");
        let mut traced = TracedWave::new(WaveSlot::default(), 0, Some(0));
        traced.wave.records = vec![Record::new(Immediate, 0, 0, 4), record];
        traced.wave.state_cycles = [0, 50, 0, 50];
        code.stitcher.stitch(&mut traced, &mut code.code);
        traced.wave.state_cycles
    };
    assert_eq!(states_after(Record::new(Vector, 30, 2, 3)), [0, 24, 26, 50], "a gap");
    assert_eq!(states_after(Record::new(Vector, 4, 0, 3)), [0, 49, 1, 50], "borrowed from executing");
    assert_eq!(states_after(Record::new(Vector, 4, 2, 3)), [0, 50, 1, 49], "borrowed from a stall");
    assert_eq!(states_after(Record::new(Vector, 4, 0, 1)), [0, 50, 0, 50], "nothing to borrow");
}

#[test]
fn records_in_unknown_code_stay_unstitched_until_the_next_anchor() {
    let mut code = case(Gfx9, "s_swappc_b64; v_mov");
    let categories = [Scalar, Vector, Scalar, Vector];
    for unknown in [Some(999), None] {
        assert_eq!(code.anchored(&categories, &[(1, unknown), (3, Some(2))]), [1, NONE, NONE, 2]);
        assert!(!code.outcome.stopped_early);
    }
    assert_eq!(code.anchored(&categories, &[(1, Some(999))]), [1, NONE, NONE, NONE]);
    assert!(code.outcome.stopped_early);
}

#[test]
fn a_trap_gets_no_line_and_leaves_its_anchor_to_the_next_record() {
    let mut code = case(Gfx11, "v_mov; v_add; v_mul");
    assert_eq!(code.lines(&[Vector, Trap, Vector]), [1, NONE, 2]);
    assert_eq!(code.anchored(&[Vector, Trap, Vector], &[(1, Some(3))]), [1, NONE, 3]);
}

#[test]
fn the_walk_stops_at_a_record_without_a_category_and_at_the_end_of_the_code() {
    assert_eq!(case(Gfx9, "v_mov; v_add; v_mul").lines(&[Vector, Unknown, Vector]), [1, NONE, NONE]);
    assert_eq!(case(Gfx9, "v_mov").lines(&[Vector, Vector]), [1, NONE]);
}

#[test]
fn silent_and_unknown_lines_use_no_record() {
    let mut code = case(Gfx12, "s_delay_alu; s_wait_alu; .long 0x0; v_mov");
    assert_eq!((code.lines(&[Vector]), code.outcome.passed_over), (vec![4], 0));
}

#[test]
fn records_match_lines_of_their_class() {
    let mut code = case(
        Gfx9,
        "s_load_dword; s_add; global_load_dword; scratch_store; flat_load_dword; ds_read; v_add; s_waitcnt; s_endpgm",
    );
    let categories = [ScalarMemory, Scalar, VectorMemory, Flat, Flat, Lds, Vector, Immediate, Message];
    assert_eq!(code.lines(&categories), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    assert_eq!(case(Gfx12, "ds_bvh_stack; image_bvh_intersect").lines(&[RayTracing, RayTracing]), [1, 2]);
}

#[test]
fn a_branch_is_followed_only_if_taken_and_any_other_record_stops_there() {
    let mut code = case(Gfx9, "v_mov; s_cbranch_scc0 1; s_add");
    assert_eq!(code.lines(&[Vector, BranchTaken, Vector, BranchNotTaken, Scalar]), [1, 2, 1, 2, 3]);
    assert_eq!(code.lines(&[Vector, Scalar]), [1, NONE]);
}

#[test]
fn a_gfx9_barrier_has_one_record_or_two() {
    let mut code = case(Gfx9, "s_barrier; v_mov");
    assert_eq!(code.lines(&[Immediate, Vector]), [1, 2]);
    assert_eq!(code.lines(&[Message, Immediate, Vector]), [1, 1, 2]);
    assert_eq!(code.lines(&[Message, Scalar, Vector]), [1, NONE, 2]);
}

#[test]
fn a_scaled_matrix_instruction_grows_by_the_load_of_its_scales_where_there_is_room() {
    let mut code = case(Gfx9, "v_mfma_scale_f32; v_mov");
    let mut matrix = |start, next| code.times(&[(Vector, start, 4), (Vector, next, 4)])[0];
    assert_eq!(matrix(12, 40), (1, 8, 12), "room on both sides");
    assert_eq!(matrix(12, 16), (1, 8, 8), "room before");
    assert_eq!(matrix(4, 12), (1, 4, 8), "room after");
    assert_eq!(matrix(4, 8), (1, 4, 4), "no room");
}

#[test]
fn a_wide_move_on_gfx12_takes_two_cycles() {
    assert_eq!(
        case(Gfx12, "v_mov_b64; v_mov_b32").times(&[(Vector, 10, 1), (Vector, 20, 1)]),
        [(1, 10, 2), (2, 20, 1)]
    );
}

#[test]
fn gfx9_may_log_neighbours_in_the_wrong_order() {
    let swapped = [(Vector, 10, 4), (Scalar, 20, 4)];
    assert_eq!(case(Gfx9, "s_add; v_mov").times(&swapped), [(1, 20, 4), (2, 10, 4)]);
    assert_eq!(case(Gfx11, "s_add; v_mov").times(&swapped), [(2, 10, 4), (NONE, 20, 4)]);
}

#[test]
fn a_skipped_instruction_is_logged_as_an_immediate_and_excuses_one_wait() {
    let lines = "global_load_b32; s_waitcnt; s_waitcnt";
    assert_eq!(case(Gfx11, lines).lines(&[Immediate, Scalar, Scalar]), [1, 2, NONE]);
    assert_eq!(case(Gfx9, lines).lines(&[Immediate, Immediate]), [NONE, NONE]);
    assert_eq!(case(Gfx12, "s_prefetch_data; ds_load_b32; v_mov").lines(&[Immediate; 3]), [1, 2, 3]);
}

#[test]
fn other_lines_are_passed_over_but_not_waits_and_loads() {
    let mut code = case(Gfx9, "s_add; scratch_load_dword; global_store_dword; v_mov");
    assert_eq!((code.lines(&[Vector]), code.outcome.passed_over), (vec![4], 3));
    for certain in ["s_waitcnt", "global_load_dword"] {
        assert_eq!(case(Gfx9, &format!("{certain}; v_mov")).lines(&[Vector]), [NONE]);
    }
}

#[test]
fn a_stop_is_final() {
    assert_eq!(case(Gfx9, "s_waitcnt; v_mov").anchored(&[Vector, Vector], &[(1, Some(2))]), [NONE, NONE]);
}

#[test]
fn the_walk_gives_up_after_a_thousand_misses_in_a_row() {
    let after_misses = |misses| case(Gfx9, &format!("{}v_mov", "s_add; ".repeat(misses))).lines(&[Vector]);
    assert_eq!((after_misses(1000), after_misses(1001)), (vec![1001], vec![NONE]));
    let twice = format!("{0}v_mov; {0}v_mov", "s_add; ".repeat(600));
    assert_eq!(case(Gfx9, &twice).lines(&[Vector, Vector]), [601, 1202]);
}

#[test]
fn an_unlogged_barrier_wait_fills_the_gap_or_borrows_a_cycle() {
    let mut code = case(Gfx12, "s_barrier_wait; v_mov");
    assert_eq!(code.times(&[(Vector, 30, 1)]), [(1, 4, 26), (2, 30, 1)]);
    assert_eq!(code.times(&[(Vector, 4, 3)]), [(1, 4, 1), (2, 5, 2)]);
    assert_eq!(code.times(&[(Vector, 4, 1)]), [(1, 4, 0), (2, 4, 1)]);
    assert_eq!(
        case(Gfx12, "s_barrier_wait; s_barrier_wait; v_mov").lines(&[Vector]),
        [1, 3],
        "one between two records"
    );
}

#[test]
fn a_look_ahead_tells_whose_immediate_follows_a_barrier_wait() {
    assert_eq!(case(Gfx12, "s_barrier_wait; s_nop").lines(&[Immediate]), [1, 2], "the nop's");
    assert_eq!(case(Gfx12, "s_barrier_wait; s_add").lines(&[Immediate, Scalar]), [1, 2], "the wait's");
}

#[test]
fn the_first_wave_decides_whether_a_barrier_wait_is_logged() {
    let (mut logged, mut unlogged) = (case(Gfx12, "s_barrier_wait; s_add"), case(Gfx12, "s_barrier_wait; s_add"));
    logged.lines(&[Immediate, Scalar]);
    assert_eq!(logged.lines(&[Scalar]), [2]);
    assert_eq!(unlogged.lines(&[Scalar]), [1, 2]);
    assert_eq!(unlogged.lines(&[Immediate]), [NONE]);
}
