//! The streams of a GPU. Its other lines repeat their work.

use super::Capture;
use super::file::File;
use super::plane::{Event, Label, Number, Plane};
use crate::base::StringId;
use crate::model::{Activity, ActivityKind, SpanRow};
use crate::table::Unit;
use foldhash::HashMap;
use std::io;

/// Past this many in a file, launches are summed and dropped: a row takes several times what its event does.
pub const MAX_LAUNCHES: usize = 400_000;
const BATCH: usize = 100_000;
/// AMD's tracer of 2025 leaves registers and shared memory uninitialised.
const MAX_REGISTERS: f64 = 1024.0;

const NUMBERS: [(&str, &str, Unit); 4] = [
    ("registers", "Registers", Unit::Count),
    ("shared_memory", "Shared memory", Unit::Bytes),
    ("estimated_occupancy_pct", "Occupancy, estimated", Unit::Percent),
    ("bytes", "Size", Unit::Bytes),
];
const TEXTS: [(&str, &str); 4] =
    [("hlo_op", "HLO op"), ("hlo_module", "Module"), ("program", "Program"), ("source", "Source")];

/// What the launches of one kernel from one op have in common.
struct Site {
    activity: Activity,
    numbers: [Option<f64>; NUMBERS.len()],
    op: Option<u32>,
}

struct Launch {
    start: i64,
    duration: i64,
    site: u32,
    correlation: u32,
}

fn detail<'a>(details: &'a str, key: &str) -> Option<&'a str> {
    details.split_whitespace().find_map(|word| word.strip_prefix(key)?.strip_prefix(':'))
}

fn shape(details: &str, key: &str) -> [u32; 3] {
    let mut axes = detail(details, key).unwrap_or_default().split(',').map(|axis| axis.parse().unwrap_or(0));
    [axes.next().unwrap_or(0), axes.next().unwrap_or(1), axes.next().unwrap_or(1)]
}

impl Capture {
    fn site(&mut self, event: &Event, device: Option<i32>, stream: Option<i64>) -> Site {
        let op = Some(event.label(Label::HloOp)).filter(|op| op.is_some()).map(|op| self.op_row(event, op));
        let operator = match op {
            Some(op) => self.ops.rows[op as usize].framework_op,
            None => self.framework_op(event),
        };
        let [details, copy] =
            [Label::KernelDetails, Label::CopyDetails].map(|it| self.part.strings.text(event.label(it)));
        let number = |key| detail(details, key)?.parse::<f64>().ok();
        let registers = number("regs");
        let is_sound = registers.is_none_or(|registers| registers <= MAX_REGISTERS);
        let sizes = ["shm", "group_mem", "static_shared", "dynamic_shared"].into_iter().filter_map(number);
        let numbers = [
            registers.filter(|&registers| is_sound && registers > 0.0),
            sizes.reduce(|a, b| a + b).filter(|_| is_sound),
            number("occ_pct").filter(|&occupancy| occupancy > 0.0),
            detail(copy, "size").and_then(|size| size.parse().ok()),
        ];
        let kind = if details.is_empty() { ActivityKind::Memory } else { ActivityKind::Kernel };
        let (grid, block) = (shape(details, "grid"), shape(details, "block"));
        self.part.notices().add_many("garbage-registers", u64::from(!is_sound && !self.has_garbage), || {
            "The tracer wrote garbage for registers and shared memory, so they are unknown.".into()
        });
        self.has_garbage |= !is_sound;
        Site {
            activity: Activity { device, stream, grid, block, operator, ..Activity::new(kind, event.name) },
            numbers,
            op,
        }
    }

    pub fn read_gpu(&mut self, file: &mut File, plane: &mut Plane) -> io::Result<()> {
        let device = plane.name.rsplit(':').next().and_then(|number| number.parse().ok());
        let (mut sites, mut launches) = (Vec::<Site>::new(), Vec::new());
        for (name, line) in plane.lines(file)?.into_iter().filter(|(name, _)| name.starts_with("Stream")) {
            let stream = name.split(|it: char| !it.is_ascii_digit()).find_map(|digits| digits.parse().ok());
            let mut known: HashMap<_, u32> = HashMap::default();
            plane.events(file, line, self, |capture, event| {
                if event.is_summed {
                    return capture.summed_events += 1;
                }
                let site =
                    *known.entry((event.name, event.labels, event.number(Number::Program))).or_insert_with(|| {
                        sites.push(capture.site(event, device, stream));
                        sites.len() as u32 - 1
                    });
                match &sites[site as usize] {
                    Site { op: Some(op), .. } => capture.add_execution(*op, event, event.duration_ps),
                    Site { activity, .. } => {
                        capture.kernels_without_op += u64::from(activity.kind == ActivityKind::Kernel)
                    }
                }
                let correlation = event.number(Number::Correlation).map_or(u32::MAX, |id| id as u32);
                launches.push(Launch { start: event.start_ns(), duration: event.duration_ns(), site, correlation });
            })?;
        }
        launches.sort_unstable_by_key(|launch| (launch.start, launch.correlation));
        self.launches += launches.len();
        self.reach(launches.first().map(|first| first.start));
        let steps = self.steps_of(&plane.name);
        if self.launches > MAX_LAUNCHES {
            self.sum_and_drop_launches();
        }
        let mut busy_until = i64::MIN;
        let mut columns = self.define_metrics();
        for launch in launches {
            if self.launches > MAX_LAUNCHES && self.part.activities.len() >= BATCH && launch.start >= busy_until {
                self.sum_and_drop_launches();
                columns = self.define_metrics();
            }
            busy_until = busy_until.max(launch.start + launch.duration);
            self.add_launch(&launch, &sites[launch.site as usize], &steps, &columns);
        }
        if self.launches > MAX_LAUNCHES {
            self.sum_and_drop_launches();
        }
        Ok(())
    }

    fn sum_and_drop_launches(&mut self) {
        self.part.attribute(&[]);
        self.fold.take(&mut self.part);
    }

    fn define_metrics(&mut self) -> Vec<usize> {
        let all = NUMBERS.into_iter().chain(TEXTS.map(|(id, label)| (id, label, Unit::Text)));
        all.map(|(id, label, unit)| self.part.metrics.define(id, label, unit)).collect()
    }

    fn add_launch(&mut self, launch: &Launch, site: &Site, steps: &super::host::DeviceSteps, columns: &[usize]) {
        let call = self.calls.binary_search_by_key(&launch.correlation, |call| call.correlation).ok();
        let call = call.map(|at| &self.calls[at]);
        let call_start = call.map(|call| call.start);
        let row = self.part.activities.push(Activity {
            start: Some(launch.start),
            duration: Some(launch.duration),
            launch: call.map_or(SpanRow::NONE, |call| call.span),
            call_start,
            // Some tracers name the call after its kernel.
            call: call.map(|call| call.name).filter(|&name| name != site.activity.name).unwrap_or(StringId::NONE),
            step: steps.at(launch.start),
            ..site.activity
        });
        for (&column, value) in columns.iter().zip(site.numbers) {
            value.into_iter().for_each(|value| self.part.metrics.set(column, row, value));
        }
        if let Some(op) = site.op.map(|op| &self.ops.rows[op as usize]) {
            let texts = columns[NUMBERS.len()..].iter().zip([op.name, op.computation, op.program, op.source]);
            texts.filter(|(_, text)| text.is_some()).for_each(|(&it, text)| self.part.metrics.set_text(it, row, text));
        }
    }
}
