//! Which of the files and records of AMD's profilers are one run, a pass of it, or another run.

use super::database;
use crate::inputs::{bytes_read_by_planning, gzip, zstd};
use crate::support::{Opened, Scratch, open, open_bytes, open_files};
use serde_json::json;

const SECOND: i64 = 1_000_000_000;

/// A process that launches one kernel.
#[derive(Clone, Copy)]
struct Process {
    pid: i64,
    host: &'static str,
    gpu: i64,
    kernel: &'static str,
    start: i64,
    duration: i64,
    counter: Option<&'static str>,
}

const FIRST: Process =
    Process { pid: 100, host: "node01", gpu: 2, kernel: "gemm", start: 5 * SECOND, duration: 300, counter: None };
const PEER: Process = Process { pid: 101, gpu: 3, duration: 40, ..FIRST };

const TRACE_HEADER: &str =
    "Guid,Agent_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,Grid_Size_X\n";
const COUNTER_HEADER: &str =
    "Guid,Agent_Id,Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n";

impl Process {
    /// The same program, started again this many seconds later. Its kernel takes 1 ns longer.
    fn again(self, seconds: i64) -> Self {
        Self { pid: self.pid + 2000, start: self.start + seconds * SECOND, duration: self.duration + 1, ..self }
    }

    fn counting(self, counter: &'static str) -> Self {
        Self { counter: Some(counter), ..self }
    }

    fn trace_row(self) -> String {
        let Self { pid, gpu, kernel, start, duration, .. } = self;
        format!("guid-{pid},Agent {gpu},1,{kernel},2,{start},{},64\n", start + duration)
    }

    /// A counter's value is the process's id.
    fn counter_row(self) -> Option<String> {
        let Self { pid, gpu, kernel, start, duration, .. } = self;
        Some(format!("guid-{pid},Agent {gpu},1,{kernel},{},{pid},{start},{}\n", self.counter?, start + duration))
    }

    fn tables(self) -> String {
        let Self { pid, host, gpu, kernel, start, duration, counter } = self;
        let (began, end, ended) = (start - SECOND / 10, start + duration, start + SECOND / 10);
        let counted = counter.map(|name| {
            format!(
                "INSERT INTO rocpd_info_pmc_{pid} VALUES (1, '{name}');
                 INSERT INTO rocpd_pmc_event_{pid} VALUES (1, 1, {pid});"
            )
        });
        format!(
            "CREATE TABLE rocpd_kernel_dispatch_{pid} (kernel_id, agent_id, dispatch_id, start, end, event_id);
             INSERT INTO rocpd_kernel_dispatch_{pid} VALUES (1, 1, 1, {start}, {end}, 1);
             CREATE TABLE rocpd_info_node_{pid} AS SELECT '{host}' AS hostname;
             CREATE TABLE rocpd_info_process_{pid} AS SELECT {began} AS start, {ended} AS end;
             CREATE TABLE rocpd_info_agent_{pid} AS SELECT 1 AS id, {gpu} AS logical_index;
             CREATE TABLE rocpd_info_kernel_symbol_{pid} AS SELECT 1 AS id, '{kernel}' AS display_name;
             CREATE TABLE rocpd_info_pmc_{pid} (id, name);
             CREATE TABLE rocpd_pmc_event_{pid} (event_id, pmc_id, value); {}",
            counted.unwrap_or_default()
        )
    }

    fn json(self) -> String {
        let Self { pid, host, gpu, kernel, start, duration, counter } = self;
        let dispatch = json!({"start_timestamp": start, "end_timestamp": start + duration,
                              "dispatch_info": {"agent_id": {"handle": 9}, "kernel_id": 1, "dispatch_id": 1}});
        let values = json!([{"counter_id": {"handle": 5}, "value": pid}]);
        let counted: Vec<_> = counter.iter().map(|_| json!({"dispatch_data": dispatch, "records": values})).collect();
        let process = json!({
            "metadata": {"node": {"hostname": host}, "init_time": start - SECOND / 10, "fini_time": start + SECOND / 10},
            "agents": [{"id": {"handle": 9}, "logical_node_id": gpu}],
            "counters": [{"id": {"handle": 5}, "name": counter}],
            "kernel_symbols": [{"kernel_id": 1, "formatted_kernel_name": kernel}],
            "buffer_records": {"kernel_dispatch": [dispatch]},
            "callback_records": {"counter_collection": counted},
        });
        json!({"rocprofiler-sdk-tool": [process]}).to_string()
    }
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Databases,
    Json,
    Csv,
    /// One set of CSV files, as `rocpd convert` writes it.
    Converted,
    OneDatabase,
}

const LAYOUTS: [Layout; 5] = [Layout::Databases, Layout::Json, Layout::Csv, Layout::Converted, Layout::OneDatabase];

fn opened(layout: Layout, processes: &[Process]) -> Opened {
    let scratch = Scratch::new();
    let write_csv = |prefix: &str, processes: &[Process]| {
        let launches: String = processes.iter().map(|process| process.trace_row()).collect();
        scratch.write(&format!("{prefix}_kernel_trace.csv"), TRACE_HEADER.to_owned() + &launches);
        let counters: String = processes.iter().filter_map(|process| process.counter_row()).collect();
        if !counters.is_empty() {
            scratch.write(&format!("{prefix}_counter_collection.csv"), COUNTER_HEADER.to_owned() + &counters);
        }
    };
    for &process in processes {
        let pid = process.pid;
        match layout {
            Layout::Databases => _ = database(&scratch, &format!("{pid}_results.db"), &process.tables()),
            Layout::Json => _ = scratch.write(&format!("{pid}_results.json"), process.json()),
            Layout::Csv => write_csv(&pid.to_string(), &[process]),
            Layout::Converted | Layout::OneDatabase => {}
        }
    }
    match layout {
        Layout::Converted => write_csv("out", processes),
        Layout::OneDatabase => {
            database(&scratch, "merged.db", &processes.iter().map(|process| process.tables()).collect::<String>());
        }
        _ => {}
    }
    Opened(open(&[scratch.path()]).0, Some(scratch))
}

fn kernel_times(layout: Layout, processes: &[Process]) -> Vec<i64> {
    opened(layout, processes).total_of_each_run("kernel_ns")
}

#[test]
fn processes_that_ran_together_are_one_run_whatever_they_count() {
    for layout in LAYOUTS {
        assert_eq!(kernel_times(layout, &[FIRST, PEER]), [340], "{layout:?}");
        assert_eq!(kernel_times(layout, &[FIRST, Process { gpu: 2, ..PEER }]), [340], "{layout:?}");
        for counter in ["SQ_WAVES", "GRBM_COUNT"] {
            assert_eq!(
                kernel_times(layout, &[FIRST.counting("SQ_WAVES"), PEER.counting(counter)]),
                [340],
                "{layout:?}"
            );
        }
    }
}

#[test]
fn a_command_that_was_traced_twice_is_two_runs() {
    for layout in LAYOUTS {
        let mut twice = opened(layout, &[FIRST, PEER, FIRST.again(900), PEER.again(900)]);
        assert_eq!(twice.total_of_each_run("kernel_ns"), [340, 342], "{layout:?}");
        assert!(twice.has_notice("several-recordings"), "{layout:?}");
        let counted = FIRST.counting("SQ_WAVES");
        assert_eq!(kernel_times(layout, &[counted, counted.again(2)]), [300, 301], "{layout:?}");
    }
}

#[test]
fn a_second_pass_adds_its_counters_to_the_process_on_the_same_gpu() {
    // In the second pass the process ids come in the other order.
    let second = [Process { pid: 2101, ..FIRST.again(4) }, Process { pid: 2100, ..PEER.again(4) }];
    let [first, peer] = [FIRST, PEER].map(|process| process.counting("SQ_WAVES"));
    for layout in LAYOUTS {
        let mut run =
            opened(layout, &[first, peer, second[1].counting("GRBM_COUNT"), second[0].counting("GRBM_COUNT")]);
        assert_eq!(run.total_of_each_run("kernel_ns"), [340], "{layout:?}");
        run.add_columns(&["SQ_WAVES", "GRBM_COUNT"]);
        let mut launches = run.columns("launches", &["device", "SQ_WAVES", "GRBM_COUNT"]);
        launches.as_array_mut().unwrap().sort_by_key(|launch| launch[0].as_i64());
        assert_eq!(launches, json!([[2, 100, 2101], [3, 101, 2100]]), "{layout:?}");
    }
}

#[test]
fn counters_of_another_program_are_a_run_of_their_own() {
    let other = Process { kernel: "fft", ..FIRST.again(60).counting("GRBM_COUNT") };
    for layout in LAYOUTS {
        assert_eq!(kernel_times(layout, &[FIRST.counting("SQ_WAVES"), other]), [300, 301], "{layout:?}");
    }
}

#[test]
fn the_clocks_of_two_hosts_are_not_compared() {
    let remote = Process { host: "node02", ..PEER.again(900) };
    assert_eq!(kernel_times(Layout::Databases, &[FIRST, remote]), [341]);
    let trace = |process: Process| TRACE_HEADER.to_owned() + &process.trace_row();
    let mut ranks = open_files([("rank0_kernel_trace.csv", trace(FIRST)), ("rank1_kernel_trace.csv", trace(remote))]);
    assert_eq!(ranks.total_of_each_run("kernel_ns"), [341]);
}

#[test]
fn a_process_that_begins_late_joins_one_that_still_runs() {
    let rows = |process: Process| -> String {
        let launch = |at: i64| Process { start: process.start + at * SECOND / 1000, ..process }.trace_row();
        TRACE_HEADER.to_owned() + &(0..40_000).map(launch).collect::<String>()
    };
    let (early, late, peer) = (rows(FIRST), rows(PEER.again(35)), rows(PEER));
    for first in [("1_kernel_trace.csv", early.clone().into_bytes()), ("1_kernel_trace.csv.zst", zstd(&early))] {
        let mut run = open_files([first, ("2_kernel_trace.csv", late.clone().into_bytes())]);
        assert_eq!(run.total_of_each_run("launches"), [80_000]);
    }
    let read = bytes_read_by_planning(&[("1_kernel_trace.csv", &early), ("2_kernel_trace.csv", &peer)]);
    assert!(read < early.len(), "ranks that begin together are not read twice");
}

#[test]
fn recordings_without_guids_are_told_apart_by_name_and_header() {
    let trace = |process: Process| (TRACE_HEADER.to_owned() + &process.trace_row()).replace("Guid", "Kind");
    let (first, later) = (trace(FIRST), trace(FIRST.again(900)));
    assert_eq!(open_bytes(first.clone() + &later).total_of_each_run("kernel_ns"), [300, 301]);
    let next_page = later.replace(",1,gemm", ",2,gemm");
    assert_eq!(open_bytes(first.clone() + &next_page).total_of_each_run("kernel_ns"), [601]);
    let mut older =
        open_files([("out_kernel_trace.csv", later.into_bytes()), ("out_kernel_trace.csv.gz", gzip(first))]);
    assert_eq!(older.total_of_each_run("kernel_ns"), [300, 301]);

    let statistics = |names: [&str; 2]| {
        let file = |name| (format!("{name}_kernel_stats.csv"), "Name,Calls,TotalDurationNs\na,1,10\n");
        open_files(names.map(file)).total_of_each_run("kernel_ns")
    };
    assert_eq!(statistics(["100", "101"]), [20]);
    assert_eq!(statistics(["100", "2200"]), [10, 10]);
    assert_eq!(statistics(["run1", "run2"]), [10, 10]);
}

#[test]
fn converted_ranges_own_the_kernels_of_their_own_process() {
    let regions = "Guid,Domain,Function,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n\
        guid-101,MARKER_CORE_RANGE_API,backward,1,1,4999999000,5000001000\n\
        guid-101,HIP_RUNTIME_API,hipLaunchKernel,1,2,4999999100,4999999200\n\
        guid-100,MARKER_CORE_RANGE_API,forward,1,1,4999999000,5000001000\n\
        guid-100,HIP_RUNTIME_API,hipLaunchKernel,1,2,4999999100,4999999200\n";
    let launches = TRACE_HEADER.to_owned() + &FIRST.trace_row() + &PEER.trace_row();
    let mut run = open_files([("out_kernel_trace.csv", &*launches), ("out_regions_trace.csv", regions)]);
    assert_eq!(run.0.run_names().len(), 1);
    assert_eq!(run.columns("annotations", &["name", "total_ns"]), json!([["forward", 300], ["backward", 40]]));
}
