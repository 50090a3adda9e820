use crate::support::{Opened, open_bytes, open_files};
use crate::traces::{call, host, rank, step};
use serde_json::{Value, json};

/// A step of all-reduces of these many floats, each with its start and duration. `clock` is added to every time.
fn one_rank(number: u32, clock: f64, all_reduces: &[(u32, f64, f64)]) -> String {
    let mut events = vec![step(1, clock + 1000.0, 90_000.0)];
    for (id, &(elements, ts, dur)) in (1..).zip(all_reduces) {
        let arguments = format!(
            r#""device": 0, "stream": 7, "correlation": {id}, "Collective name": "allreduce", "In msg nelems": {elements},
               "Out msg nelems": {elements}, "dtype": "Float", "Group size": 4, "Process Group Name": "0""#
        );
        events.extend([
            call(clock + ts - 10.0, id),
            host("kernel", "ncclDevKernel_Generic", clock + ts, dur, &arguments),
        ]);
    }
    rank(number, 4, &events)
}

fn two_ranks(clock: f64, second_size: u32) -> [(&'static str, String); 2] {
    [
        ("0.json", one_rank(0, 0.0, &[(1000, 2000.0, 3000.0), (1000, 9000.0, 1000.0)])),
        ("1.json", one_rank(1, clock, &[(1000, 4000.0, 1000.0), (second_size, 8500.0, 1500.0)])),
    ]
}

fn waits(run: &mut Opened) -> Value {
    run.columns("collectives", &["wait_ns", "matched_calls"])
}

#[test]
fn waiting_needs_several_ranks_whose_sequences_agree() {
    let [(_, first), _] = two_ranks(0.0, 1000);
    let mut alone = open_bytes(first);
    let columns = ["name", "group_size", "bytes", "calls", "algorithm_gbps", "bus_gbps", "exposed_ns", "wait_ns"];
    assert_eq!(
        alone.columns("collectives", &columns),
        json!([["all-reduce", 4, 4000, 2, 0.002, 0.003, 4_000_000, null]])
    );
    assert_eq!(waits(&mut open_files(two_ranks(0.0, 1000))), json!([[2_500_000, 4]]));
    assert_eq!(waits(&mut open_files(two_ranks(0.0, 2000))), json!([[null, 0], [null, 0]]));
}

#[test]
fn the_waiting_survives_summaries_of_the_ranks_and_of_the_job() {
    let summaries = two_ranks(0.0, 1000).map(|(name, trace)| (name, open_bytes(trace).0.summary_json(None).unwrap()));
    let mut job = open_files(summaries);
    assert_eq!(waits(&mut job), json!([[2_500_000, 4]]));
    assert_eq!(
        job.columns("collective-calls", &["last_rank", "longest_wait_ns"]),
        json!([["rank 1", 2_000_000], ["rank 0", 500_000]])
    );
    assert_eq!(waits(&mut open_bytes(job.0.summary_json(Some(1)).unwrap())), json!([[2_500_000, 4]]));
}

#[test]
fn clocks_are_lined_up_by_the_ends_of_collectives() {
    let starts = |run: &mut Opened| run.columns("launches", &["rank", "start_ns"]);
    let (mut shared, mut apart) = (open_files(two_ranks(0.0, 1000)), open_files(two_ranks(-700.0, 1000)));
    assert_eq!(starts(&mut apart), starts(&mut shared));
    assert_eq!((shared.notice_codes(), apart.notice_codes()), (vec![], vec!["clocks-aligned".to_owned()]));
    assert_eq!(waits(&mut apart), waits(&mut shared));
}

#[test]
fn a_collective_is_slow_only_against_peers_of_about_its_size() {
    let finding = |peer: u32| {
        let calls = [(peer, 2000.0, 1000.0), (4_000_000, 4000.0, 4000.0), (4_000_000, 9000.0, 4000.0)];
        open_bytes(one_rank(0, 0.0, &calls)).finding("slow-collective")["at_stake_ns"].clone()
    };
    assert_eq!((finding(5_000_000), finding(50_000_000)), (json!(6_400_000), Value::Null));
}
