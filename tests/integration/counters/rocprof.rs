//! Output folders of AMD's profilers that are written here.

use super::{database, survives_damage};
use crate::support::{Opened, Scratch, open, open_bytes, refusal};
use serde_json::json;

const TRACE: &str = "Kind,Agent_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,VGPR_Count,\
    Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n\
    KERNEL_DISPATCH,Agent 2,2,\"b<1, 2>\",8,13386742234692895,13386742234692935,8,64,1,1,64,1,1\n\
    KERNEL_DISPATCH,Agent 2,1,a,7,13386742234691895,13386742234691996,16,64,2,1,100,4,1\n";
const STATS: &str = "Name,Calls,TotalDurationNs,AverageNs\na,1,101,101.0\n\"b<1, 2>\",1,40,40.0\n";

/// Each counter comes in two instances.
fn counters(name: &str, start: u64) -> String {
    let row = |id, kernel, size| format!("{id},{kernel},256,{size},{name},{id}.5,{start},{}\n", start + 500).repeat(2);
    "Dispatch_Id,Kernel_Name,Grid_Size,Workgroup_Size,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n"
        .to_owned()
        + &row(1, "a", 128)
        + &row(2, "c", 64)
}

fn folder(files: &[(&str, &str)]) -> Opened {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, text)| _ = scratch.write(name, text));
    Opened(open(&[scratch.path()]).0, Some(scratch))
}

fn calls_and_time(run: &mut Opened) -> (usize, serde_json::Value) {
    let totals = run.summary()["totals"].take();
    (run.0.run_names().len(), json!([totals["launches"], totals["kernel_ns"]]))
}

#[test]
fn grids_are_counted_in_workgroups_and_launches_go_by_start() {
    let launches =
        open_bytes(TRACE).columns("launches", &["name", "start_ns", "duration_ns", "grid", "registers", "device"]);
    assert_eq!(launches, json!([["a", 0, 101, "2 × 2 × 1", 16, 2], ["b<1, 2>", 1000, 40, "1 × 1 × 1", 8, 2]]));
}

#[test]
fn processes_add_up_and_their_statistics_do_not() {
    let domains = "Name,Calls,TotalDurationNs\nKERNEL_DISPATCH,2,141\n";
    let files = [
        ("7_kernel_trace.csv", TRACE),
        ("7_kernel_stats.csv", STATS),
        ("7_domain_stats.csv", domains),
        ("8_kernel_trace.csv", TRACE),
    ];
    assert_eq!(calls_and_time(&mut folder(&files)), (1, json!([4, 282])));
    assert_eq!(calls_and_time(&mut open_bytes(STATS)), (1, json!([2, 141])));
    assert_eq!(folder(&[("before_kernel_trace.csv", TRACE), ("after_kernel_trace.csv", TRACE)]).0.run_names().len(), 2);
}

#[test]
fn passes_add_counters_and_no_launches() {
    let (waves, fetched) = (counters("SQ_WAVES", 1000), counters("FETCH_SIZE", 9000));
    for [first, second] in [["pmc_1/node/7", "pmc_2/node/9"], ["7", "9"]] {
        let names = [first, second].map(|prefix| format!("{prefix}_counter_collection.csv"));
        let mut run = folder(&[(&names[0], &waves), (&names[1], &fetched)]);
        assert_eq!(calls_and_time(&mut run), (1, json!([2, 1000])));
        assert_eq!([run.metric(1, "SQ_WAVES"), run.metric(1, "FETCH_SIZE")], [Some(5.0); 2]);
    }
    let two_processes = [("7_counter_collection.csv", &*waves), ("9_counter_collection.csv", &waves)];
    assert_eq!(calls_and_time(&mut folder(&two_processes)), (1, json!([4, 2000])));
}

#[test]
fn counters_of_another_kernel_are_not_given_to_a_traced_launch() {
    let mut run = folder(&[("app_kernel_trace.csv", TRACE), ("more_counter_collection.csv", &counters("SQ_WAVES", 1))]);
    assert_eq!(calls_and_time(&mut run), (1, json!([2, 141])));
    assert_eq!([run.metric(0, "SQ_WAVES"), run.metric(1, "SQ_WAVES")], [Some(3.0), None]);
    assert_eq!(run.columns("counter-ranges", &["name", "SQ_WAVES"]), json!([["c", 5]]));
    assert_eq!(run.notice_codes(), ["counters-of-another-pass", "unmatched-counters"]);
}

#[test]
fn a_workload_gives_throughput_occupancy_and_a_roofline() {
    let counters = "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,Arch_VGPR,Accum_VGPR,obj_1,\
        GRBM_GUI_ACTIVE,SQ_ACTIVE_INST_VALU,TCC_EA0_RDREQ_sum,TCC_EA0_RDREQ_32B_sum,TCC_BUBBLE_sum,TCC_EA0_WRREQ_sum,\
        TCC_EA0_WRREQ_64B_sum,SQ_INSTS_VALU_ADD_F32,SQ_INSTS_VALU_MUL_F32,SQ_INSTS_VALU_FMA_F32,SQ_INSTS_VALU_TRANS_F32,\
        Start_Timestamp,End_Timestamp\n0,k,2,1024,256,0,124,4,0x7f,8000,25000,6,1,2,3,1,10,0,20,0,1000.5,2000.5\n";
    let machine = "gpu_model,gpu_arch,cu_per_gpu,num_xcd,max_mclk,num_hbm_channels\nMI300X,gfx942,100,8,1000,1\n";
    let peaks = "device,HBMBw,HBMBwLow,FP32Flops\n0,30,29,64\n";
    let mut run = folder(&[
        ("pmc_perf.CSV", counters),
        ("timestamps.csv", TRACE),
        ("sysinfo.csv", machine),
        ("roofline.csv", peaks),
    ]);
    // 2 × 128 + 3 × 64 + 32 bytes are read and 64 + 2 × 32 written in 1000 ns, against a peak of 32 a nanosecond.
    let launches = run.columns("launches", &["compute_pct", "memory_pct", "flop_per_s", "flop_per_byte"]);
    assert_eq!(launches, json!([[25, 1.9, 3_200_000_000u64, 3200.0 / 608.0]]));
    assert_eq!(run.metric(0, "theoretical_occupancy_pct"), Some(50.0));
    assert_eq!(run.reading(0, "occupancy_limit").unwrap().text.unwrap(), "registers");
    assert_eq!(run.reading(0, "block_size").unwrap().label, "Workgroup size");
}

#[test]
fn timestamps_that_a_spreadsheet_rounded_are_unknown() {
    let rounded = TRACE.replace("13386742234691895", "1.33867E+16").replace("13386742234691996", "1.33867E+16");
    let mut run = open_bytes(rounded);
    assert_eq!(run.columns("launches", &["duration_ns"]), json!([[40], [null]]));
    assert!(run.has_notice("rounded-number"));
    assert!(refusal("Agent_Type,Cu_Count,Name\nGPU,304,gfx942\n").contains("Give the whole output folder"));
}

fn results_json() -> String {
    let sizes = json!({"x": 64, "y": 1, "z": 1});
    let info = json!({"agent_id": {"handle": 90}, "kernel_id": 3, "dispatch_id": 1, "grid_size": sizes, "workgroup_size": sizes});
    let timed = |kind: u8, id: u8, start: u64, end: u64| {
        json!({"kind": kind, "thread_id": 1, "correlation_id": {"internal": id}, "start_timestamp": start,
               "end_timestamp": end, "dispatch_info": info, "bytes": 4096})
    };
    let values = [2.0, 3.0].map(|value| json!({"counter_id": {"handle": 5}, "value": value}));
    let kinds = [("HIP", "hipLaunchKernel"), ("MARKER_CORE_API", "roctxRangePushA"), ("MEMORY_COPY", "TO_DEVICE")];
    let kinds = kinds.map(|(kind, operation)| json!({"kind": kind, "operations": [operation]}));
    let tables = json!({
        "agents": [{"id": {"handle": 90}, "type": 2, "logical_node_id": 4, "product_name": "MI300X"}],
        "counters": [{"id": {"handle": 5}, "name": "SQ_WAVES"}],
        "strings": {"buffer_records": kinds, "marker_api": [{"key": 1, "value": "solve"}]},
        "kernel_symbols": [{"kernel_id": 3, "formatted_kernel_name": "a", "arch_vgpr_count": 12}],
        "callback_records": {"counter_collection": [{"dispatch_data": timed(0, 2, 100, 170), "records": values}]},
    });
    let records = json!({"hip_api": [timed(0, 2, 20, 30)], "kernel_dispatch": [timed(0, 2, 100, 170)],
                         "marker_api": [timed(1, 1, 10, 50)], "memory_copy": [timed(2, 3, 200, 210)]});
    let tables = tables.to_string();
    format!("{{\"rocprofiler-sdk-tool\":[{},\"buffer_records\":{records}}}]}}", &tables[..tables.len() - 1])
}

const ROCPD: &str = "
    CREATE TABLE rocpd_metadata_x (tag);
    CREATE TABLE rocpd_string_x (id, string);
    INSERT INTO rocpd_string_x VALUES (1, 'hipLaunchKernel'), (2, 'MARKER_CORE_RANGE_API'), (3, 'TO_DEVICE');
    CREATE TABLE rocpd_info_agent_x (id, logical_index, extdata);
    INSERT INTO rocpd_info_agent_x VALUES (9, 4, '{\"type\": 2, \"product_name\": \"MI300X\"}');
    CREATE TABLE rocpd_info_kernel_symbol_x (id, display_name, arch_vgpr_count);
    INSERT INTO rocpd_info_kernel_symbol_x VALUES (3, 'a', 12);
    CREATE TABLE rocpd_event_x (id, category_id, stack_id, extdata);
    INSERT INTO rocpd_event_x VALUES (1, 2, 1, '{\"message\": \"solve\"}'), (2, 0, 2, '{}'), (3, 0, 2, '{}');
    CREATE TABLE rocpd_region_x (tid, start, end, name_id, event_id);
    INSERT INTO rocpd_region_x VALUES (1, 10, 50, 0, 1), (1, 20, 30, 1, 2);
    CREATE TABLE rocpd_kernel_dispatch_x (kernel_id, agent_id, dispatch_id, start, end, event_id);
    INSERT INTO rocpd_kernel_dispatch_x VALUES (3, 9, 1, 100, 170, 3);
    CREATE TABLE rocpd_memory_copy_x (start, end, name_id, size);
    INSERT INTO rocpd_memory_copy_x VALUES (200, 210, 3, 4096);
    CREATE TABLE rocpd_info_pmc_x (id, name);
    INSERT INTO rocpd_info_pmc_x VALUES (5, 'SQ_WAVES');
    CREATE TABLE rocpd_pmc_event_x (event_id, pmc_id, value);
    INSERT INTO rocpd_pmc_event_x VALUES (3, 5, 2.0), (3, 5, 3.0);";

#[test]
fn the_json_and_the_database_give_counters_markers_and_copies_once() {
    let scratch = Scratch::new();
    let files = [scratch.write("7_results.json", results_json()), database(&scratch, "7_results.db", ROCPD)];
    scratch.write("7_kernel_trace.csv", TRACE);
    for path in [&files[0], &files[1], scratch.path()] {
        let mut run = open(&[path]);
        assert_eq!(run.columns("launches", &["name", "duration_ns", "device", "registers"]), json!([["a", 70, 4, 12]]));
        assert_eq!(run.columns("phases", &["path", "total_ns"]), json!([[["solve"], 70]]));
        assert_eq!(run.columns("copies", &["name", "bytes"]), json!([["TO_DEVICE", 4096]]));
        assert_eq!((run.metric(0, "SQ_WAVES"), &run.summary()["hardware"]), (Some(5.0), &json!(["MI300X"])));
    }
}

#[test]
fn a_file_that_is_cut_keeps_the_launches_before() {
    let json = results_json();
    for (bytes, duration) in [(&json[..json.rfind("marker_api").unwrap()], 70), (&TRACE[..TRACE.len() - 20], 40)] {
        let mut run = open_bytes(bytes);
        assert_eq!(run.columns("launches", &["duration_ns"]), json!([[duration]]));
        assert!(run.has_notice("cut-short"));
    }
}

#[test]
fn damage_never_panics() {
    [TRACE, STATS, &counters("SQ_WAVES", 1), &results_json()].iter().for_each(|file| survives_damage(file.as_bytes()));
    survives_damage(&std::fs::read(database(&Scratch::new(), "7_results.db", ROCPD)).unwrap());
}
