//! One execution of a program, as a dump and a log both describe it.

use crate::base::StringId;
use crate::model::{CallNode, Cost, Op, Ops, Part, Spent};
use foldhash::{HashMap, HashSet};

/// The attributes that name a computation which is timed by itself.
const CALL_KEYS: [&str; 6] =
    ["body=", "condition=", "true_computation=", "false_computation=", "branch_computations=", "to_apply="];
const DEEPEST_CALL: usize = 128;

#[derive(Clone, Default)]
pub struct Instruction {
    pub text: String,
    pub short_text: String,
    pub category: String,
    pub cycles: i64,
    pub cost: Cost,
}

#[derive(Default)]
pub struct Computation {
    pub name: String,
    pub cycles: i64,
    pub instructions: Vec<Instruction>,
}

#[derive(Default)]
pub struct Execution {
    /// Holds the file's name and its notices.
    pub part: Part,
    pub entry: String,
    pub computations: Vec<Computation>,
    pub extra_metrics: Vec<(String, i64)>,
    pub clock_ghz: Option<f64>,
    /// They were worked back from a log's rates.
    pub has_rough_costs: bool,
}

impl Instruction {
    pub fn name(&self) -> &str {
        self.text.split_once(" = ").map_or(&self.text, |(name, _)| name)
    }

    fn callees(&self) -> impl Iterator<Item = &str> {
        let attributes = self.text.split(", metadata={").next().unwrap_or_default();
        let values = CALL_KEYS.iter().filter_map(move |key| Some(attributes.split_once(key)?.1));
        values.flat_map(|value| {
            let list = value.strip_prefix('{').map_or(value.split(',').next(), |list| list.split('}').next());
            list.unwrap_or_default().split(',').map(|name| name.trim().trim_start_matches('%'))
        })
    }

    fn metadata(&self, key: &str) -> Option<&str> {
        let value = self.text.split_once("metadata={")?.1.split_once(key)?.1;
        value.strip_prefix('"').map_or(value.split([' ', '}']).next(), |quoted| quoted.split('"').next())
    }

    fn is_loop(&self) -> bool {
        self.text.contains(" while(")
    }

    /// Else it applies its callee to each element, untimed.
    fn is_control_flow(&self) -> bool {
        self.is_loop() || self.text.contains(" conditional(") || self.text.contains(" call(")
    }
}

impl Execution {
    fn entry_cycles(&self) -> i64 {
        self.computations.iter().find(|computation| computation.name == self.entry).map_or(0, |entry| entry.cycles)
    }

    fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.computations.iter().flat_map(|computation| &computation.instructions)
    }

    /// A dump holds the last execution, or zeros.
    pub fn repeats(&self, dump: &Self) -> bool {
        if self.entry != dump.entry {
            return false;
        }
        // Other programs can have the same name, so without cycles the texts must agree.
        let has_same_texts = || {
            let texts: HashSet<&str> = dump.instructions().map(|known| known.text.trim_end()).collect();
            self.instructions().all(|own| texts.contains(own.text.trim_end()))
        };
        if dump.entry_cycles() == 0 { has_same_texts() } else { dump.entry_cycles() == self.entry_cycles() }
    }

    pub fn take_costs_from(&mut self, dumps: &[Self]) {
        // Programs for other shapes can have the same name, so the texts must agree too.
        for dump in dumps.iter().filter(|dump| dump.entry == self.entry) {
            let known: HashMap<&str, &Instruction> = dump.instructions().map(|it| (it.text.trim_end(), it)).collect();
            let own = self.computations.iter_mut().flat_map(|computation| &mut computation.instructions);
            let pairs: Option<Vec<_>> = own.map(|own| Some((*known.get(own.text.as_str())?, own))).collect();
            if let Some(pairs) = pairs {
                pairs.into_iter().for_each(|(exact, own)| *own = Instruction { cycles: own.cycles, ..exact.clone() });
                self.has_rough_costs = false;
                return;
            }
        }
    }

    pub fn into_part(self) -> Part {
        let Self { part, entry, computations, extra_metrics, clock_ghz, has_rough_costs } = self;
        let is_timed = computations.iter().flat_map(|it| &it.instructions).any(|it| it.cycles > 0);
        let has_run = |it: &&Computation| !is_timed || it.instructions.iter().any(|it| it.cycles > 0);
        let pending = computations.iter().filter(has_run).map(|it| (it.name.as_str(), it)).collect();
        let ops = Ops { clock_ghz, extra_metrics, lacks_entry: entry.is_empty(), ..Ops::default() };
        let mut walk = Walk { part, ops, pending, is_timed };
        if let Some(entry) = walk.pending.remove(entry.as_str()) {
            walk.computation(entry, 0, true);
        }
        // What a cut-off log, or a call of an unknown kind, leaves without a caller. Callers come last.
        for computation in computations.iter().rev().filter(|_| is_timed) {
            if walk.pending.remove(computation.name.as_str()).is_some() {
                walk.computation(computation, 0, false);
            }
        }
        let Walk { mut part, ops, .. } = walk;
        part.info.about.format = "xla-hlo".into();
        let mut note =
            |code, holds: bool, message: &str| part.notices().add_many(code, holds.into(), || message.into());
        note(
            "zero-counters",
            !is_timed,
            "Every counter is zero: XLA writes this dump without waiting for the run. Only the compiler's estimates \
             are shown. For times, give the program's log too.",
        );
        note(
            "no-clock-rate",
            is_timed && clock_ghz.is_none(),
            "The file counts cycles, and holds no clock rate. Times and rates need the log, or a rate from you \
             (--clock-ghz on the command line).",
        );
        note(
            "rough-costs",
            has_rough_costs,
            "Flops and bytes are worked back from the log's rates, to about three digits. For exact ones, give the \
             hlo_execution_profile_data file too.",
        );
        note(
            "uncounted-trips",
            is_timed && ops.rows.iter().any(|op| !op.has_rates),
            "In a loop or a parallel call, cycles and estimated costs do not cover the same work, so those ops have \
             no rates.",
        );
        part.ops = Some(ops);
        part
    }
}

/// Goes down from the entry, taking each computation once.
struct Walk<'a> {
    part: Part,
    ops: Ops,
    pending: HashMap<&'a str, &'a Computation>,
    is_timed: bool,
}

impl<'a> Walk<'a> {
    fn node(&mut self, depth: usize, name: &str, cycles: i64, inside: impl Iterator<Item = i64>) -> i64 {
        let own_cycles = inside.fold(cycles, i64::saturating_sub).max(0);
        if self.is_timed {
            self.ops.tree.push(CallNode { depth, name: self.part.strings.intern(name), cycles, own_cycles });
        }
        own_cycles
    }

    fn computation(&mut self, computation: &'a Computation, depth: usize, runs_once: bool) {
        let is_timed = self.is_timed;
        self.node(depth, &computation.name, computation.cycles, computation.instructions.iter().map(|it| it.cycles));
        for instruction in computation.instructions.iter().filter(|it| it.cycles > 0 || !is_timed) {
            let follows = depth < DEEPEST_CALL && (is_timed || instruction.is_control_flow());
            let callees: Vec<_> =
                instruction.callees().filter(|_| follows).filter_map(|it| self.pending.remove(it)).collect();
            let total = instruction.cycles;
            let own = self.node(depth + 1, instruction.name(), total, callees.iter().map(|callee| callee.cycles));
            let mut intern = |text: Option<&str>| {
                text.filter(|text| !text.is_empty()).map_or(StringId::NONE, |it| self.part.strings.intern(it))
            };
            let line = instruction.metadata("source_line=").unwrap_or("?");
            let source = instruction.metadata("source_file=").map(|file| format!("{file}:{line}"));
            let op = Op {
                text: intern(Some(&instruction.text)),
                short_text: intern(Some(&instruction.short_text)),
                category: intern(Some(&instruction.category)),
                framework_op: intern(instruction.metadata("op_name=")),
                source: intern(source.as_deref()),
                spent: if is_timed { Spent::Cycles { total, own } } else { Spent::Unknown },
                computation_cycles: Some(computation.cycles),
                cost: instruction.cost,
                has_rates: runs_once && !instruction.is_loop(),
                holds_others: !callees.is_empty(),
                ..Op::new(intern(Some(&computation.name)), intern(Some(instruction.name())))
            };
            self.ops.rows.push(op);
            for callee in callees {
                // A call that is spread over threads counts only the cycles of one.
                self.computation(callee, depth + 2, op.has_rates && !callee.name.starts_with("parallel_"));
            }
        }
    }
}
