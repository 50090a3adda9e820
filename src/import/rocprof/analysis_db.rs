//! The database that `rocprof-compute analyze` writes: launches with times, and finished metrics for each kernel.

use super::agents::Agent;
use super::derived::{DRAM_PCT, L2_HIT_PCT, MATRIX_PCT, OCCUPANCY_PCT, PRECISIONS, SCALAR_PCT, VECTOR_PCT};
use super::dispatch::{Dispatch, Fact};
use super::recording::Recording;
use crate::import::Imported;
use crate::import::gpu::{DRAM_BANDWIDTH, Known, PEAK_DRAM_BANDWIDTH, kernel_name, set};
use crate::import::sqlite::Database;
use crate::table::Unit;
use foldhash::HashMap;
use std::collections::BTreeMap;

const SPEED_OF_LIGHT: &str = "2.1.";
const ROOFLINE: &str = "4.1.";
const LAUNCH_STATISTICS: &str = "7.1.";
const OF_PEAK: &str = "Pct of Peak";

const RESOURCES: [(&str, Fact); 7] = [
    ("Grid Size", Fact::GridX),
    ("Workgroup Size", Fact::GroupX),
    ("VGPRs", Fact::Vgprs),
    ("AGPRs", Fact::AccumulationVgprs),
    ("SGPRs", Fact::Sgprs),
    ("LDS Allocation", Fact::Lds),
    ("Scratch Allocation", Fact::Scratch),
];

struct Definition {
    /// Such as `2.1.11`.
    number: String,
    name: String,
    unit: String,
}

/// A kernel's values, each with its definition and with which statistic it is.
#[derive(Default)]
struct Values<'a>(Vec<(&'a Definition, String, f64)>);

impl Values<'_> {
    fn get(&self, table: &str, name: &str, statistic: &str) -> Option<f64> {
        let is_wanted =
            |it: &&(&Definition, String, f64)| it.0.name == name && it.1 == statistic && it.0.number.starts_with(table);
        self.0.iter().find(is_wanted).map(|(.., value)| *value)
    }

    fn known(&self) -> Vec<(Known, Option<f64>)> {
        let of_peak = |name| self.get(SPEED_OF_LIGHT, name, OF_PEAK);
        let rate = |name: &str, statistic| self.get(ROOFLINE, name, statistic).map(|billions| billions * 1e9);
        let mut known = vec![
            (VECTOR_PCT, of_peak("VALU Utilization")),
            (MATRIX_PCT, of_peak("MFMA Utilization")),
            (SCALAR_PCT, of_peak("SALU Utilization")),
            (OCCUPANCY_PCT, of_peak("Wavefront Occupancy")),
            (L2_HIT_PCT, of_peak("L2 Cache Hit Rate")),
            (
                DRAM_PCT,
                of_peak("L2-Fabric Read BW").zip(of_peak("L2-Fabric Write BW")).map(|(read, write)| read + write),
            ),
            (DRAM_BANDWIDTH, rate("HBM Bandwidth", "Value")),
            (PEAK_DRAM_BANDWIDTH, rate("HBM Bandwidth", "Peak (Empirical)")),
        ];
        for ((achieved, peak), is_matrix, ending, _) in PRECISIONS {
            let name = format!("{} FLOPs ({ending})", if is_matrix { "MFMA" } else { "VALU" });
            known.extend([(achieved, rate(&name, "Value")), (peak, rate(&name, "Peak (Empirical)"))]);
        }
        known
    }
}

pub fn is_analysis(database: &Database) -> bool {
    database.has("compute_dispatch") && database.has("compute_kernel")
}

/// Each workload is a run.
pub fn read_analysis(database: Database) -> Imported {
    let mut workloads: BTreeMap<Option<i64>, Recording> = BTreeMap::new();
    database.scan("compute_workload", ["workload_id", "name", "sys_info_extdata"], |[id, name, machine]| {
        let recording = workloads.entry(id.int()).or_default();
        recording.part.info.about.name = name.text().into();
        recording.agents.add(Agent::from_json(&serde_json::from_str(&machine.text()).unwrap_or_default()));
    });
    let (mut definitions, mut values) = (HashMap::default(), HashMap::<_, Values>::default());
    database.scan(
        "compute_metric_definition",
        ["metric_uuid", "metric_id", "name", "unit"],
        |[id, number, name, unit]| {
            let [number, name, unit] = [number, name, unit].map(|cell| cell.text().into());
            definitions.insert(id.int(), Definition { number, name, unit });
        },
    );
    let columns = ["kernel_uuid", "metric_uuid", "value_name", "value"];
    database.scan("compute_kernel_metric_value", columns, |[kernel, metric, statistic, value]| {
        if let Some((definition, value)) = definitions.get(&metric.int()).zip(value.float()) {
            values.entry(kernel.int()).or_default().0.push((definition, statistic.text().into(), value));
        }
    });
    let (mut kernels, mut launches) = (Vec::new(), HashMap::<_, Vec<_>>::default());
    database.scan("compute_kernel", ["kernel_uuid", "workload_id", "kernel_name"], |[id, workload, name]| {
        kernels.push((id.int(), workload.int(), name.text().into_owned()));
    });
    let columns = ["kernel_uuid", "gpu_id", "start_timestamp", "end_timestamp"];
    database.scan("compute_dispatch", columns, |[kernel, facts @ ..]| {
        launches.entry(kernel.int()).or_default().push(facts.map(|cell| cell.int()));
    });
    for (id, workload, name) in kernels {
        let recording = workloads.entry(workload).or_default();
        let (values, launches) = (values.remove(&id).unwrap_or_default(), launches.remove(&id).unwrap_or_default());
        add_kernel(recording, &name, &values, &launches);
    }
    let notices = database.into_notices();
    let finish = |mut recording: Recording| {
        recording.part.notices().extend(&notices);
        recording.finish()
    };
    let (parts, refused): (Vec<_>, Vec<_>) = workloads.into_values().map(finish).partition(Result::is_ok);
    if parts.is_empty() { refused } else { parts }.into_iter().collect()
}

fn add_kernel(recording: &mut Recording, name: &str, values: &Values, launches: &[[Option<i64>; 3]]) {
    let mut dispatch = Dispatch { name: kernel_name(&mut recording.part, name), facts: Default::default() };
    for (name, fact) in RESOURCES {
        // It is each launch's own only if all agree.
        let [least, most] = ["Min", "Max"].map(|statistic| values.get(LAUNCH_STATISTICS, name, statistic));
        dispatch.set(fact, least.filter(|_| least == most).map(|value| value as i64));
    }
    let metrics = &mut recording.part.metrics;
    let listed = values.0.iter().filter(|(_, statistic, _)| ["Avg", "Value", OF_PEAK].contains(&&**statistic));
    let define = |(Definition { number, name, unit }, statistic, value): &(&Definition, String, f64)| {
        let (id, label, unit) = match &**unit {
            _ if statistic == OF_PEAK => (format!("{number}.pct"), format!("{name}, of peak"), Unit::Percent),
            "Percent" => (number.clone(), name.clone(), Unit::Percent),
            // The tool writes gigabytes as gigabits.
            unit => (number.clone(), name.clone(), Unit::Other(unit.replace("Gb/s", "GB/s"))),
        };
        let metric = metrics.define_counter(&id, || unit);
        metrics.relabel(metric, &label);
        (metric, *value)
    };
    let (listed, known): (Vec<_>, _) = (listed.map(define).collect(), values.known());
    for facts in launches {
        [Fact::Device, Fact::Start, Fact::End].into_iter().zip(facts).for_each(|(fact, it)| dispatch.set(fact, *it));
        let (row, part) = (recording.counted(&dispatch), &mut recording.part);
        listed.iter().for_each(|&(metric, value)| part.metrics.set(metric, row, value));
        known.iter().for_each(|(metric, value)| set(part, row, metric.clone(), *value));
    }
    recording.part.notices().add_many("kernel-means", u64::from(launches.len() > 1), || {
        "A kernel ran several times, and the database has only its mean metrics. Each of its launches shows those."
            .into()
    });
}
