//! The timeline of threads, streams, counters and build steps, as the page asks for it.

use crate::support::{Opened, Scratch, corpus_cases, open, open_bytes};
use crate::traces::{call, gpu, host, kernel, random_events, rank, trace};
use tracedrop::run::{Route, Run};
use tracedrop::table::TableId;
use tracedrop::view::{Content, Direction, Pick, Picked, Reply, Request, Slice, Slices, Timeline, Viewport};

pub fn contents(opened: &mut Opened, run: Run, table: &str, row: Option<&str>) -> Vec<Content> {
    let place = Route { table: Some(TableId::named(table)).filter(|_| !table.is_empty()), row: row.map(Into::into) };
    let Reply::Screen(screen) = opened.0.ask(&Request::Screen { run, place }).unwrap() else { panic!() };
    screen.blocks.into_iter().map(|block| block.content).collect()
}

struct Drawn(Opened, Run, Timeline);

impl Drawn {
    fn of(mut opened: Opened) -> Self {
        let run = opened.0.runs()[0].clone();
        let Content::Timeline(timeline) = contents(&mut opened, run.clone(), "timeline", None).remove(0) else {
            panic!()
        };
        Self(opened, run, timeline)
    }

    fn titles(&self) -> Vec<String> {
        self.2.lanes.iter().map(|lane| format!("{}/{}", lane.group, lane.title)).collect()
    }

    fn between(&mut self, from: f64, to: f64, columns: u32) -> Slices {
        let viewport = Viewport { from, to, columns, first_lane: 0, last_lane: self.2.lanes.last().unwrap().id };
        let request = Request::Slices { run: self.1.clone(), source: self.2.source.clone(), viewport };
        let Reply::Slices(slices) = self.0.0.ask(&request).unwrap() else { panic!() };
        slices
    }

    fn all(&mut self, columns: u32) -> Slices {
        self.between(self.2.from, self.2.to, columns)
    }

    fn pick(&mut self, (start, lane): (i64, i64), direction: Direction) -> Option<Picked> {
        let request =
            Request::Pick { run: self.1.clone(), source: self.2.source.clone(), pick: Pick { start, lane, direction } };
        let Reply::Picked(picked) = self.0.0.ask(&request).unwrap() else { panic!() };
        picked
    }
}

fn place(slice: &Slice) -> (i64, i64) {
    (slice.start, slice.lane)
}

#[test]
fn overlapping_slices_are_all_drawn_and_none_covers_another() {
    for seed in 0..20 {
        let events = random_events(seed);
        let mut drawn = Drawn::of(open_bytes(trace(&events)));
        for columns in [7, 300, u32::MAX] {
            let slices = drawn.all(columns).slices;
            assert_eq!(slices.iter().map(|slice| slice.count as usize).sum::<usize>(), events.len());
            assert!(slices.windows(2).all(|pair| pair[0].lane < pair[1].lane || pair[0].end <= pair[1].start));
        }
        assert_eq!(drawn.all(u32::MAX).slices.len(), events.len());
    }
}

#[test]
fn a_lane_without_a_stream_is_named_by_what_it_holds() {
    for (category, title) in [("gpu_memcpy", "GPU 0/Copies"), ("kernel", "GPU 0/Kernels")] {
        let event = host(category, "work", 1.0, 2.0, r#""device": 0, "stream": null"#);
        assert_eq!(Drawn::of(open_bytes(trace(&[event]))).titles(), [title]);
    }
}

#[test]
fn a_frame_holds_no_more_slices_than_columns_and_tells_how_busy_each_is() {
    let events: Vec<String> = (0..5000).map(|at| kernel("tiny", 10.0 + f64::from(at) * 4.0, 1.0)).collect();
    let mut drawn = Drawn::of(open_bytes(trace(&events)));
    let slices = drawn.all(50).slices;
    assert!((50..=51).contains(&slices.len()));
    assert_eq!(slices.iter().filter_map(|slice| slice.duration).sum::<i64>(), 5_000_000);
    let near = drawn.between(8000.0, 16_500.0, 50).slices;
    assert_eq!(
        near.iter().map(|it| (it.start, it.end, it.count)).collect::<Vec<_>>(),
        [8000, 12_000, 16_000].map(|at| (at, at + 1000, 1))
    );
}

#[test]
fn a_kernel_and_its_launch_call_lead_to_each_other() {
    let events = [
        host("cpu_op", "aten::mm", 10.0, 9.0, ""),
        call(12.0, 1),
        call(15.0, 2),
        gpu("kernel", "gemm", 30.0, 5.0, 7, 2),
    ];
    let mut drawn = Drawn::of(open_bytes(trace(&events)));
    assert_eq!(drawn.titles(), ["GPU 0/Stream 7", "Host/Thread 9", "Host/"]);
    let gemm = drawn.pick((20_000, drawn.2.lanes[0].id), Direction::Here).unwrap();
    assert_eq!((&*gemm.name, &*gemm.note, gemm.slice.duration), ("gemm", "aten::mm", Some(5000)));
    assert_eq!(gemm.causes.iter().map(place).collect::<Vec<_>>(), [(5000, drawn.2.lanes[2].id)]);
    assert_eq!(drawn.pick(place(&gemm.causes[0]), Direction::Here).unwrap().effects, [gemm.slice]);
    assert!(drawn.pick((2000, drawn.2.lanes[2].id), Direction::Here).unwrap().effects.is_empty());
    let Some(tracedrop::view::Target::Screen(all_launches)) = gemm.leads.last().map(|lead| &lead.target) else {
        panic!("{:?}", gemm.leads)
    };
    let details = contents(&mut drawn.0, drawn.1.clone(), "kernels", all_launches.row.as_deref());
    assert!(matches!(details[0], Content::Facts(_)));
}

#[test]
fn the_search_visits_what_it_finds_in_order_of_time_over_all_ranks() {
    let scratch = Scratch::new();
    scratch.write(
        "0.json",
        rank(0, 2, &[kernel("Gemm_a", 10.0, 1.0), kernel("add", 20.0, 1.0), kernel("gemm_b", 40.0, 1.0)]),
    );
    scratch.write("1.json", rank(1, 2, &[kernel("gemm_c", 10.0, 1.0), kernel("gemm_b2", 30.0, 1.0)]));
    let mut drawn = Drawn::of(open(&[scratch.path()]));
    assert_eq!(drawn.titles(), ["Rank 0 · GPU 0/Stream 7", "Rank 1 · GPU 0/Stream 7"]);
    let mut visit = |search: &str, start, direction| {
        drawn.2.source.search = search.into();
        let first = drawn.pick((start, 0), direction);
        let visited = std::iter::successors(first, |last| drawn.pick(place(&last.slice), direction));
        visited.map(|it| format!("{} {:?}", it.name, it.position.unwrap())).collect::<Vec<_>>()
    };
    let mut forwards = visit("GEMM", i64::MIN, Direction::Forwards);
    assert_eq!(
        forwards.iter().map(|it| &it[it.len() - 6..]).collect::<Vec<_>>(),
        ["(1, 4)", "(2, 4)", "(3, 4)", "(4, 4)"]
    );
    assert_eq!(forwards[2..], ["gemm_b2 (3, 4)", "gemm_b (4, 4)"]);
    forwards.reverse();
    assert_eq!(visit("gemm", i64::MAX, Direction::Backwards), forwards);
    assert!(visit("nothing", i64::MIN, Direction::Forwards).is_empty());
    assert_eq!(visit("\"gemm_b\"", i64::MIN, Direction::Forwards), ["gemm_b (1, 1)"]);
    let lit: Vec<i64> = drawn.all(1000).slices.iter().filter(|it| !it.is_faded).map(|it| it.start).collect();
    assert_eq!(lit, [30_000]);
}

#[test]
fn the_streams_of_all_ranks_lie_above_their_hosts() {
    let (scratch, events) = (Scratch::new(), [call(1.0, 1), gpu("kernel", "k", 5.0, 1.0, 7, 1)]);
    (0..2).for_each(|at| _ = scratch.write(&format!("{at}.json"), rank(at, 2, &events)));
    let mut drawn = Drawn::of(open(&[scratch.path()]));
    assert_eq!(
        drawn.titles().iter().map(|it| &it[it.find('/').unwrap() + 1..]).collect::<Vec<_>>(),
        ["Stream 7", "Stream 7", "Thread 9", "Thread 9"]
    );
    drawn.2.lanes.pop();
    assert_eq!(drawn.all(100).slices.iter().map(|slice| slice.start).collect::<Vec<_>>(), [4000, 4000, 0]);
}

#[test]
fn a_counter_keeps_its_peak_at_any_zoom() {
    let sample = |at: u32| {
        let value = if at == 777 { 9.5 } else { f64::from(at % 3) };
        format!(r#"{{"ph": "C", "name": "memory", "pid": 1, "ts": {at}, "args": {{"used": {value}}}}}"#)
    };
    let mut drawn = Drawn::of(open_bytes(format!("[{}]", (0..2000).map(sample).collect::<Vec<_>>().join(","))));
    assert_eq!((drawn.titles(), drawn.2.lanes[0].peak), (vec!["Counters/memory used".into()], Some(9.5)));
    for columns in [2, 40, 10_000] {
        let slices = drawn.all(columns).slices;
        let peaks: Vec<&Slice> = slices.iter().filter(|slice| slice.value == Some(9.5)).collect();
        assert!(
            slices.len() <= columns as usize + 1
                && peaks.len() == 1
                && (peaks[0].start..peaks[0].end).contains(&777_000)
        );
    }
}

#[test]
fn build_steps_that_run_at_once_lie_in_lanes_of_their_own() {
    let scratch = Scratch::new();
    let log = "# ninja log v5\n0\t40\t1\tb.o\tb1\n0\t100\t1\ta.o\ta1\n40\t110\t1\tc.o\tc1\n110\t120\t1\tapp\td1\n";
    let mut drawn = Drawn::of(open(&[scratch.write(".ninja_log", log)]));
    let Slices { slices, subjects } = drawn.all(1000);
    let placed: Vec<_> =
        slices.iter().map(|it| (it.lane, &*subjects[it.subject as usize].0, it.start / 1_000_000)).collect();
    assert_eq!(placed, [(0, "a.o", 0), (0, "app", 110), (1, "b.o", 0), (1, "c.o", 40)]);
    drawn.0.0.runs()[0].settings.set("range", "100000000..110000000");
    assert_eq!(drawn.0.columns("build-steps", &["name"]), serde_json::json!([["c.o"]]));
}

#[test]
fn every_launch_of_a_real_trace_is_drawn() {
    for (folder, _) in corpus_cases("pytorch").into_iter().filter(|(folder, _)| folder.ends_with("a100-alexnet-sync")) {
        let mut opened = open(&[folder.join("trace.json.gz")]);
        let calls = ["kernels", "copies"]
            .map(|table| opened.rows(table).iter().map(|it| it["calls"].as_u64().unwrap()).sum::<u64>());
        let mut drawn = Drawn::of(opened);
        let first_of_host = drawn.2.lanes.iter().find(|lane| !lane.group.contains("GPU")).unwrap().id;
        let on_gpu = drawn.all(500).slices.into_iter().filter(|slice| slice.lane < first_of_host);
        assert_eq!(on_gpu.map(|slice| u64::from(slice.count)).sum::<u64>(), calls[0] + calls[1]);
    }
}
