//! What PyTorch's printed tables mean.
//!
//! A table shows the device's time up to three times: on the kernels, on the operators that launched them, and on the
//! ranges around those. Only the kernels' rows are added up.

use super::cells::PrintedTime;
use super::lines::Line;
use super::prefix::{Prefix, Tables};
use super::pytorch_table::{Footers, Header, Row, Table};
use super::{Tool, note_if_cut, note_once};
use crate::base::{ImportError, Notices, demangled};
use crate::import::gpu::summed::{Subject, Sum, Sums};
use crate::model::Part;
use crate::table::{duration, percent};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

/// How the names of PyTorch's own ranges begin.
const RANGE_STARTS: [&str; 7] =
    ["ProfilerStep", "Optimizer.", "nccl:", "## ", "DistributedDataParallel.", "FSDP::", "FullyShardedDataParallel."];

/// Compiled kernels have one of these in their names, and ranges seldom do.
const KERNEL_MARKS: [&str; 9] = ["(", "<", "...", "kernel", "gemm", "triton", "nvjet", "cutlass", "cijk"];

#[derive(Default)]
pub struct PyTorch(Tables<Table>);

impl Tool for PyTorch {
    fn is_header(&self, line: &str) -> bool {
        Header::find(line).is_some()
    }

    fn read_line(&mut self, line: &Line) {
        if let Some((prefix, header)) = Header::find(line.text) {
            let prefix = Prefix::new(prefix);
            let table = Table::new(header, line.number, prefix.process());
            self.0.begin(prefix, table);
        } else if let Some((table, text)) = self.0.continued_by(line.text) {
            table.read_line(text, line);
        }
    }

    fn finish(self: Box<Self>) -> Result<Vec<(u64, Part)>, ImportError> {
        let mut tables = self.0.into_all();
        tables.retain(|table| !table.rows.is_empty());
        if tables.iter().all(|table| !table.header.has_calls()) && !tables.is_empty() {
            return Err(ImportError::unreadable(
                "This table of PyTorch's profiler lacks the column `# of Calls`. Give it with all its columns.",
            ));
        }
        // One recording is often printed twice, in different orders. Its footers are then the same.
        let mut recordings: Vec<Vec<Table>> = Vec::new();
        let mut by_footers: HashMap<(String, Footers), usize> = HashMap::default();
        for table in tables.into_iter().filter(|table| table.header.has_calls()) {
            let mut position = recordings.len();
            if table.footers != Footers::default() {
                position = *by_footers.entry((table.process.clone(), table.footers)).or_insert(position);
            }
            match recordings.get_mut(position) {
                Some(recording) => recording.push(table),
                None => recordings.push(vec![table]),
            }
        }
        Ok(recordings.iter().map(|tables| (tables[0].first_line, part_of(tables))).collect())
    }
}

/// A table may have a row for each input shape, so each name is taken from the table that lists most of its calls.
fn host_rows(tables: &[Table]) -> Vec<&Row> {
    let calls = |rows: &[&Row]| rows.iter().map(|row| i128::from(row.calls)).sum::<i128>();
    let mut fullest: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    for table in tables {
        let mut by_name: HashMap<&str, Vec<&Row>> = HashMap::default();
        for row in table.rows.iter().filter(|row| row.is_on_host()) {
            by_name.entry(&row.name).or_default().push(row);
        }
        for (name, rows) in by_name {
            let known = fullest.entry(name).or_default();
            if known.is_empty() || calls(&rows) > calls(known) {
                *known = rows;
            }
        }
    }
    fullest.into_values().flatten().collect()
}

/// Different kernels can be cut to one name, so only a row that an earlier table has in full is a repeat.
fn device_rows(tables: &[Table]) -> Vec<&Row> {
    let mut rows = Vec::new();
    let mut earlier: HashSet<&Row> = HashSet::default();
    for table in tables {
        let on_device = table.rows.iter().filter(|row| !row.is_on_host() && row.self_device.ns > 0);
        rows.extend(on_device.clone().filter(|row| !earlier.contains(row)));
        earlier.extend(on_device);
    }
    rows
}

/// The rows of a device, by what they are.
#[derive(Default)]
struct DeviceRows<'a> {
    kernels: Vec<&'a Row>,
    copies: Vec<&'a Row>,
    /// They span kernels and the gaps between them.
    ranges: Vec<&'a Row>,
}

impl<'a> DeviceRows<'a> {
    fn sort(rows: Vec<&'a Row>, host_rows: &[&Row]) -> Self {
        // A Triton kernel has a host row of its name too, but that one has device time.
        let mut has_device_time: HashMap<&str, bool> = HashMap::default();
        for row in host_rows {
            *has_device_time.entry(&row.name).or_default() |= row.self_device.ns != 0;
        }
        let mut sorted = Self::default();
        for row in rows {
            let is_range = row.exceeds_all_kernels
                || has_device_time.get(row.name.as_str()) == Some(&false)
                || RANGE_STARTS.iter().any(|start| row.name.starts_with(start));
            if row.name.starts_with("Memcpy") || row.name.starts_with("Memset") {
                sorted.copies.push(row);
            } else if is_range {
                sorted.ranges.push(row);
            } else {
                sorted.kernels.push(row);
            }
        }
        sorted
    }

    /// Holds the kernels and copies against the footer, which is the sum of them all.
    fn check_against(&mut self, footer: PrintedTime, notices: &mut Notices) {
        let all_rows = self.kernels.iter().chain(&self.copies).chain(&self.ranges);
        let rounding = all_rows.map(|row| row.self_device.rounding_ns as f64).sum::<f64>() + footer.rounding_ns as f64;
        let whole = footer.ns as f64;
        let listed = time_of(&self.kernels) + time_of(&self.copies);
        // In the middle of 2024 the footer included the ranges.
        let footer_has_ranges = (listed + time_of(&self.ranges) - whole).abs() <= rounding;
        if listed > whole + rounding {
            self.leave_out_likely_ranges(listed - whole - rounding, notices);
        } else if listed < whole - rounding && !footer_has_ranges && !self.kernels.is_empty() {
            let (share, whole) = (percent(listed / whole * 100.0), duration(whole));
            notices.add("kernels-not-listed", || {
                format!(
                    "The kernels and copies that are listed take {share} of the device's {whole}, and totals cover \
                    only those. Print all rows with `row_limit=-1`."
                )
            });
        }
    }

    /// A range passes for a kernel where its host row is hidden. Then the rows exceed the footer, by `excess_ns`.
    fn leave_out_likely_ranges(&mut self, excess_ns: f64, notices: &mut Notices) {
        let may_be_range = |row: &&Row| {
            let name = row.name.to_ascii_lowercase();
            !KERNEL_MARKS.iter().any(|mark| name.contains(mark))
        };
        let mut suspects: Vec<&Row> = self.kernels.iter().copied().filter(may_be_range).collect();
        if time_of(&suspects) < excess_ns {
            notices.add("range-as-kernel", || {
                "The kernels add up to more than the table's own total, so a range has passed for a kernel and the \
                 kernel time is too high. Print all rows with `row_limit=-1`."
                    .into()
            });
            return;
        }
        suspects.sort_by_key(|row| std::cmp::Reverse(row.self_device.ns));
        let mut left_out: HashSet<&Row> = HashSet::default();
        let mut left_out_ns = 0.0;
        for row in suspects {
            if left_out_ns >= excess_ns {
                break;
            }
            left_out_ns += row.self_device.ns as f64;
            left_out.insert(row);
            notices.add("range-as-kernel", || {
                format!(
                    "The rows add up to more than the table's own total, so “{}” is taken for a range and not a \
                    kernel. Print all rows with `row_limit=-1` to be sure.",
                    row.name
                )
            });
        }
        self.kernels.retain(|row| !left_out.contains(row));
    }
}

fn time_of(rows: &[&Row]) -> f64 {
    rows.iter().map(|row| row.self_device.ns as f64).sum()
}

fn device_sum(row: &Row) -> Sum {
    Sum { name: demangled(&row.name), calls: row.calls, total_ns: Some(row.self_device.ns), ..Sum::default() }
}

fn part_of(tables: &[Table]) -> Part {
    let mut part = Part::new("pytorch-table");
    let notices = part.notices();
    for table in tables {
        notices.extend(&table.notices);
    }
    let host = host_rows(tables);
    let mut device = DeviceRows::sort(device_rows(tables), &host);
    match tables[0].footers.device {
        Some(footer) => device.check_against(footer, notices),
        None if device.kernels.is_empty() => {}
        None => notices.add("no-footer", || "The totals under the table are missing, so it may hide rows.".into()),
    }

    let mut sums = Sums::default();
    for (subject, rows) in [(Subject::Kernels, &device.kernels), (Subject::Copies, &device.copies)] {
        for row in rows {
            note_if_cut(notices, &row.name);
            sums.add(subject, device_sum(row));
        }
    }
    for row in &host {
        note_if_cut(notices, &row.name);
        let [total_ns, self_ns] =
            [row.cpu_total, row.self_cpu].map(|time| time.map(|time| time.ns).filter(|&ns| ns >= 0));
        sums.add(Subject::Spans, Sum { name: row.name.clone(), calls: row.calls, total_ns, self_ns, ..Sum::default() });
        if row.self_device.ns > 0 {
            sums.add(Subject::Operators, device_sum(row));
        }
    }
    note_limits(tables, &host, device.kernels.is_empty(), notices);
    sums.stand_in(&mut part);
    part
}

fn note_limits(tables: &[Table], host: &[&Row], lacks_kernels: bool, notices: &mut Notices) {
    let rounded = "Its times are rounded to three decimals of their unit. For exact times and a timeline, give the \
        file that `prof.export_chrome_trace()` writes.";
    note_once(notices, "scaled-values", rounded);
    let self_times = || host.iter().filter_map(|row| row.self_cpu);
    if self_times().any(|time| time.ns < 0) {
        note_once(notices, "negative-time", "A row has a negative time, which is shown as unknown.");
    }
    if tables[0].header.has_only_nested_device_times() {
        let message =
            "This older table counts nested operators again in its device times, so only the host's are read.";
        note_once(notices, "nested-device-times", message);
    } else if lacks_kernels && tables[0].footers.device.is_some_and(|footer| footer.ns > 0) {
        let message = "It lists no kernels, so the device's time is shown on operators alone. Use `torch.profiler`, \
            and print all rows with `row_limit=-1`.";
        note_once(notices, "no-kernels", message);
    }
    let Some(footer) = tables[0].footers.cpu.filter(|_| self_times().next().is_some()) else { return };
    let listed: f64 = self_times().map(|time| time.ns as f64).sum();
    let rounding: f64 = self_times().chain([footer]).map(|time| time.rounding_ns as f64).sum();
    if listed + rounding < footer.ns as f64 {
        let share = percent(listed / footer.ns as f64 * 100.0);
        notices.add("rows-not-listed", || {
            format!("The host's rows that are listed take {share} of its time. The others are hidden.")
        });
    }
}
