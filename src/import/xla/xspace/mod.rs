//! XSpace, which JAX and TensorFlow write as `<host>.xplane.pb`. It is read a plane and a line at a time.

mod file;
mod gpu;
mod host;
mod op_sums;
mod plane;
mod programs;

use super::dump::{after_length, after_name};
use crate::analysis::Fold;
use crate::base::{ImportError, StringId, Strings, grouped, without_extension};
use crate::import::{FormatId, Imported, Job, JobDetails, Plan, Sniff};
use crate::input::{Head, Input, Source};
use crate::model::{Ops, Part, Span, Spans};
use file::File;
use foldhash::HashMap;
use plane::{Number, Plane};
use std::io;

/// A first plane, perhaps its id, and its name.
pub fn sniff(head: &Head) -> Sniff {
    let start = &head.bytes[..head.bytes.len().min(96)];
    let names_plane =
        ["/host:", "/device:"].iter().any(|name| start.windows(name.len()).any(|it| it == name.as_bytes()));
    // Real lengths and times have bytes that are not UTF-8.
    let is_text = !head.bytes.is_ascii() && str::from_utf8(head.bytes).err().is_none_or(|it| it.error_len().is_none());
    if names_plane && start.contains(&0x12) && (is_text || start.starts_with(b"\r\n")) {
        return Sniff::Refuse(ImportError::unreadable(
            "This XSpace was mangled by a conversion to text, and its bytes cannot be recovered. Copy the original \
             again as binary data, not through an editor, a terminal or a text-mode transfer.",
        ));
    }
    let plane = after_length(head.bytes, 0x0a).map(|(_, plane)| after_length(plane, 0x08).map_or(plane, |(_, it)| it));
    let is_known = names_plane || head.contains("Task Environment") || head.source.has_extension(".xplane.pb");
    (is_known && plane.and_then(|plane| after_name(plane, 0x12)).is_some()).into()
}

/// The hosts in a folder are one job. What lies beside them under a host's name was derived from its XSpace.
pub fn plan(plan: &mut Plan) {
    let mut hosts = plan.take(|entry| entry.is(FormatId::Xspace));
    hosts.sort_by(|a, b| (a.folder(), &a.path).cmp(&(b.folder(), &b.path)));
    for folder in hosts.chunk_by(|a, b| a.folder() == b.folder()) {
        for (rank, source) in folder.iter().enumerate() {
            let details = if folder.len() > 1 { JobDetails::Xspace { rank: rank as i64 } } else { JobDetails::None };
            plan.planned.jobs.push(Job::new(&super::FORMATS[0], vec![source.clone()]).with(details));
        }
    }
    let is_copy_of = |file: &Source, host: &Source| {
        let kind = without_extension(host.file_name(), "xplane.pb").and_then(|it| file.file_name().strip_prefix(it));
        let is_derived = |kind: &str| kind.eq_ignore_ascii_case("trace.json") || file.has_extension(".pb");
        file.folder() == host.folder() && kind.is_some_and(is_derived)
    };
    let copies = plan.take(|entry| hosts.iter().any(|host| is_copy_of(&entry.source, host)));
    let message = "Passed over: it repeats the XSpace beside it.";
    plan.pass_over(&copies, "repeated-file", message);
}

/// What is gathered from the planes of one host.
#[derive(Default)]
struct Capture {
    part: Part,
    programs: programs::Programs,
    ops: Ops,
    /// By program, module and name.
    op_rows: HashMap<(Option<u64>, StringId, StringId), u32>,
    calls: Vec<host::Call>,
    spans: Spans,
    span_sums: HashMap<StringId, (u64, i64)>,
    host_steps: Vec<Span>,
    device_steps: HashMap<String, Vec<Span>>,
    fold: Fold,
    first_event: Option<i64>,
    launches: usize,
    kernels_without_op: u64,
    summed_events: u64,
    has_garbage: bool,
}

impl AsMut<Strings> for Capture {
    fn as_mut(&mut self) -> &mut Strings {
        &mut self.part.strings
    }
}

pub fn read(job: &Job, input: &Input) -> Imported {
    let mut file = File::new(input.seekable(&job.sources[0])?)?;
    let mut capture = Capture { part: Part::new("xspace"), ..Capture::default() };
    if let JobDetails::Xspace { rank } = job.details {
        capture.part.info.about.ranks.push(rank);
        capture.part.info.group = Some(format!("hosts in {}", job.sources[0].folder()));
    }
    let (mut planes, mut text) = (Vec::new(), Vec::new());
    for (number, place) in file.skim(0..file.size)? {
        if number == 1 {
            planes.push(Plane::skim(&mut file, place)?);
        } else if number == 2 || number == 3 {
            file.read(place.start..place.end.min(place.start + 1000), &mut text)?;
            let code = if number == 2 { "profiler-error" } else { "profiler-warning" };
            capture.part.notices().add(code, || format!("The profiler reported: {}", String::from_utf8_lossy(&text)));
        }
    }
    capture.read_planes(&mut file, &mut planes)?;
    let unnamed = planes.iter().map(|plane| plane.unnamed_events).sum();
    capture.finish(file.damage, unnamed).map(|part| vec![part])
}

impl Capture {
    fn reach(&mut self, time: Option<i64>) {
        self.first_event = self.first_event.into_iter().chain(time).min();
    }

    /// Programs first, then the host, since a kernel refers to both.
    fn read_planes(&mut self, file: &mut File, planes: &mut [Plane]) -> io::Result<()> {
        let is_device =
            |plane: &Plane| plane.name.starts_with("/device:GPU:") || plane.name.starts_with("/device:TPU:");
        let mut runs_ops_on_host = true;
        for plane in planes.iter_mut() {
            if plane.name == "/host:metadata" {
                plane.each(file, 4, |program| self.programs.add(program, &mut self.part.strings))?;
                continue;
            }
            plane.learn_names(file, &mut self.part.strings)?;
            if let Some(Ok(start)) = plane.stat(file, "profile_start_time")?.map(|start| start.parse()) {
                self.part.clock_offset_ns = start;
            }
            if is_device(plane) && !plane.lines(file)?.is_empty() {
                runs_ops_on_host = false;
                self.read_device_steps(file, plane)?;
                self.part.info.about.hardware.extend(plane.stat(file, "device_type_string")?);
            }
        }
        for plane in planes.iter_mut().filter(|plane| plane.name.starts_with("/host:")) {
            self.read_host(file, plane, runs_ops_on_host)?;
        }
        self.add_step_spans();
        self.add_host_spans();
        self.part.has_operators = true;
        for plane in planes.iter_mut().filter(|plane| is_device(plane)) {
            if plane.name.contains("GPU") { self.read_gpu(file, plane) } else { self.read_tpu(file, plane) }?;
        }
        Ok(())
    }

    /// Its other lines overlap the ops, or give their details.
    fn read_tpu(&mut self, file: &mut File, plane: &mut Plane) -> io::Result<()> {
        let mut peak =
            |name| io::Result::Ok(plane.stat(file, name)?.and_then(|it| it.parse::<f64>().ok()).filter(|&it| it > 0.0));
        let peaks = peak("peak_teraflops_per_second")?.zip(peak("peak_hbm_bw_gigabytes_per_second")?);
        self.ops.peaks = self.ops.peaks.or(peaks.map(|(tera, giga)| (tera * 1e12, giga * 1e9)));
        let (lines, mut modules) = (plane.lines(file)?, foldhash::HashSet::default());
        let named = |wanted| lines.iter().filter(move |(name, _)| name == wanted).map(|(_, line)| line.clone());
        for line in named("XLA Modules") {
            plane.events(file, line, self, |_, event| _ = modules.insert(event.name))?;
        }
        for module in modules {
            let name = self.part.strings.text(module).to_owned();
            self.programs.name(&name, &mut self.part.strings);
        }
        for line in named("XLA Ops") {
            let mut executions = op_sums::Executions::new();
            plane.events(file, line, self, |capture, event| {
                let row =
                    capture.op_row(event, if event.display_name.is_some() { event.display_name } else { event.name });
                // The device's own times part two ops more exactly.
                let on_device = event.number(Number::DeviceOffset).zip(event.number(Number::DeviceDuration));
                let (start, duration) =
                    on_device.map_or((event.offset_ps, event.duration_ps), |it| (it.0 as i64, (it.1 as i64).max(0)));
                capture.add_execution(row, event, duration);
                capture.reach(Some(event.start_ns()));
                executions.push((start, duration, row));
            })?;
            self.subtract_nested(executions);
        }
        Ok(())
    }

    fn finish(mut self, damage: Option<u64>, unnamed_events: u64) -> Result<Part, ImportError> {
        let at = damage.map(|at| grouped(at as i64));
        let Some(first_event) = self.first_event else {
            return Err(ImportError::unreadable(match at {
                Some(at) => format!(
                    "This XSpace is cut off or damaged at byte {at}, before any event has its name. Copy it again."
                ),
                None => "This XSpace holds no events. Check that the work ran while the profiler was on.".into(),
            }));
        };
        self.calls = Vec::new();
        self.settle_optima();
        let Self { mut part, mut ops, fold, launches, kernels_without_op, summed_events, .. } = self;
        if launches > gpu::MAX_LAUNCHES {
            fold.finish(&mut part);
        } else {
            part.finish_gpu_work(&[]);
        }
        // Some writers count from 1970, and others from the start of the profile.
        if first_event > part.clock_offset_ns / 2 {
            part.clock_offset_ns = 0;
        }
        let start = part.moment(first_event);
        part.info.about.start_ns = Some(start);
        part.info.about.set_date(start);
        part.info.about.hardware.dedup();
        let notices = part.notices();
        notices.add_many("cut-short", at.is_some().into(), || {
            format!(
                "The file is cut off or damaged at byte {}. Totals cover only what could be read.",
                at.unwrap_or_default()
            )
        });
        notices.add_many("unnamed-event", unnamed_events, || {
            "An event's name is missing from the file, so it is left out.".into()
        });
        notices.add_many("summed-event", summed_events, || {
            "An event stands for several and has no start, so it is left out.".into()
        });
        notices.add_many("launches-summed", (launches > gpu::MAX_LAUNCHES).into(), || {
            format!(
                "Its {} launches and copies count in every total, but are too many to list or take percentiles of. For that, \
                 record fewer than {}.",
                grouped(launches as i64),
                grouped(gpu::MAX_LAUNCHES as i64),
            )
        });
        notices.add_many("kernel-without-op", if ops.rows.is_empty() { 0 } else { kernels_without_op }, || {
            "A kernel names no HLO op, so it counts among the kernels but not the ops. If it ran in a CUDA graph, \
             record with XLA_FLAGS=--xla_gpu_enable_command_buffer= to see its op."
                .into()
        });
        ops.are_kernels = launches > 0;
        part.ops = (!ops.rows.is_empty() || launches > 0).then_some(ops);
        Ok(part)
    }
}
