//! What the waves of one shader engine did during one dispatch. Times are cycles on the engine's own clock.

/// The kind of instruction that the hardware logged, numbered as AMD's tools number it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// It was issued, but the trace ends before saying what it was.
    Unknown,
    ScalarMemory,
    Scalar,
    VectorMemory,
    Flat,
    Lds,
    Vector,
    BranchTaken,
    BranchNotTaken,
    /// Uses no pipe: waits, `s_nop` and the like.
    Immediate,
    Trap,
    Message,
    RayTracing,
}

impl Category {
    pub fn numbered(number: usize) -> Self {
        use Category::*;
        let first = [Unknown, ScalarMemory, Scalar, VectorMemory, Flat, Lds, Vector, BranchTaken, BranchNotTaken];
        first.into_iter().chain([Immediate, Trap, Message, RayTracing]).nth(number).unwrap_or(Unknown)
    }
}

/// One instruction of one wave. Packed, since a trace holds tens of millions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
pub struct Record {
    pub time: i64,
    /// Includes the stall.
    pub duration: u32,
    pub stall: u32,
    /// A position in [`WaveTrace::lines`], or [`Record::UNSTITCHED`].
    pub line: u32,
    pub category: Category,
}

impl Record {
    pub const UNSTITCHED: u32 = u32::MAX;

    pub fn new(category: Category, time: i64, stall: i64, duration: i64) -> Self {
        Self { time, duration: Self::cycles(duration), stall: Self::cycles(stall), line: Self::UNSTITCHED, category }
    }

    pub fn cycles(span: i64) -> u32 {
        span.clamp(0, u32::MAX.into()) as u32
    }

    pub fn finish(&self) -> i64 {
        self.time + i64::from(self.duration)
    }

    pub fn cost(&self) -> LineCost {
        LineCost { hits: 1, latency: self.duration.into(), stall: self.stall.into(), idle: 0 }
    }

    pub fn finish_at(&mut self, time: i64) {
        self.duration = Self::cycles(time - self.time);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveState {
    Idle = 1,
    Executing,
    Waiting,
    Stalled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct WaveSlot {
    /// From gfx10 on, the workgroup processor plus 128 times the shader array.
    pub cu: u8,
    pub simd: u8,
    pub slot: u8,
}

#[derive(Clone, Debug, Default)]
pub struct Wave {
    pub place: WaveSlot,
    pub begin: i64,
    pub end: i64,
    pub records: Vec<Record>,
    /// The cycles spent in each [`WaveState`], from `Idle` on.
    pub state_cycles: [i64; 4],
    /// The records without a line, and how many of those are traps. Set by [`Wave::count_lineless`].
    pub lineless: (usize, usize),
}

/// A wave's start or end, on any compute unit of the engine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Residency {
    pub time: i64,
    pub place: WaveSlot,
    pub starts: bool,
}

/// What four hardware counters of one compute unit counted since their last sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CounterSample {
    pub time: i64,
    pub values: [u16; 4],
    pub cu: u8,
    /// Value `i` belongs to counter `4 * bank + i`.
    pub bank: u8,
}

/// The queues in which a wave's memory operations stay until they complete. The slowest come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Load,
    Sample,
    RayTracing,
    Store,
    /// Before gfx12, scalar memory and messages too.
    Lds,
    Scalar,
}

impl Queue {
    pub const COUNT: usize = 6;
}

/// What an instruction is for, as a reader groups costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Vector,
    Matrix,
    Scalar,
    Branch,
    VectorMemory,
    Lds,
    ScalarMemory,
    MemoryWait,
    Barrier,
    /// `s_nop`, messages, traps, the end of the program.
    Other,
}

/// One instruction of the code.
#[derive(Clone, Debug)]
pub struct Line {
    pub code_object: u64,
    /// The ELF virtual address.
    pub address: u64,
    pub text: String,
    /// A position in [`WaveTrace::functions`].
    pub function: u32,
    /// A position in [`WaveTrace::files`], and a line of that file.
    pub source: Option<(u32, u32)>,
    pub purpose: Purpose,
    /// The address that a branch goes to.
    pub target: Option<u64>,
    /// Whether the next line can follow it.
    pub falls_through: bool,
    /// A bit for each [`Queue`] that it joins.
    pub joins: u8,
    /// It may complete before operations that joined its queue earlier.
    pub overtakes: bool,
    /// For each [`Queue`], how many operations it lets stay there.
    pub waits: [Option<u8>; Queue::COUNT],
}

/// Cycles, summed over the records of one instruction or more.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LineCost {
    pub hits: i64,
    /// Includes the stall.
    pub latency: i64,
    pub stall: i64,
    /// Between the end of the wave's earlier instructions and the start of this one.
    pub idle: i64,
}

impl std::ops::AddAssign for LineCost {
    fn add_assign(&mut self, other: Self) {
        self.hits = self.hits.saturating_add(other.hits);
        self.latency = self.latency.saturating_add(other.latency);
        self.stall = self.stall.saturating_add(other.stall);
        self.idle = self.idle.saturating_add(other.idle);
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: String,
    /// Present if the file was dropped too.
    pub text: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct WaveTrace {
    pub dispatch: u64,
    /// Tells apart the processes and GPUs of a run, whose dispatch numbers may repeat.
    pub process: u32,
    pub engine: Option<u32>,
    pub kernel: Option<String>,
    /// The functions that ran, whole, by code object and address.
    pub lines: Vec<Line>,
    /// One for each line, over all waves.
    pub costs: Vec<LineCost>,
    pub functions: Vec<String>,
    pub files: Vec<SourceFile>,
    /// The waves whose instructions were traced, by place and time.
    pub waves: Vec<Wave>,
    /// How many of them end after the trace does.
    pub unfinished_waves: usize,
    /// In order of time.
    pub occupancy: Vec<Residency>,
    pub counters: Vec<CounterSample>,
    pub counter_names: Vec<String>,
    /// The engine's clock, and a clock of constant rate at the same moment.
    pub clock_samples: Vec<(i64, u64)>,
    /// That constant rate.
    pub reference_hertz: Option<f64>,
    /// The code's load address was guessed, for lack of markers.
    pub base_is_inferred: bool,
}

impl WaveTrace {
    /// From the first start of a wave to the last end.
    pub fn extent(&self) -> Option<(i64, i64)> {
        let starts = self.occupancy.iter().map(|event| (event.time, event.time));
        starts.chain(self.waves.iter().map(|wave| (wave.begin, wave.end))).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// The engine's mean clock rate.
    pub fn hertz(&self) -> Option<f64> {
        let (first, last) = (self.clock_samples.first()?, self.clock_samples.last()?);
        let seconds = last.1.checked_sub(first.1)? as f64 / self.reference_hertz?;
        Some((last.0 as f64 - first.0 as f64) / seconds).filter(|hertz| hertz.is_normal() && *hertz > 0.0)
    }

    pub fn nanos(&self, cycles: i64) -> Option<i64> {
        Some((cycles as f64 * 1e9 / self.hertz()?).round() as i64)
    }

    pub fn line_of(&self, record: &Record) -> Option<&Line> {
        self.lines.get(record.line as usize)
    }

    /// The cost of each line in these waves.
    pub fn costs_in<'a>(&self, waves: impl IntoIterator<Item = &'a Wave>) -> Vec<LineCost> {
        let mut costs = vec![LineCost::default(); self.lines.len()];
        waves.into_iter().for_each(|wave| wave.add_costs(&mut costs));
        costs
    }

    pub fn record_count(&self) -> usize {
        self.waves.iter().map(|wave| wave.records.len()).sum()
    }

    pub fn unstitched_count(&self) -> usize {
        self.waves.iter().map(Wave::unstitched_count).sum()
    }

    pub fn memory_bytes(&self) -> usize {
        let waves = self.waves.iter().map(|wave| size_of::<Wave>() + wave.records.capacity() * size_of::<Record>());
        let lines = self.lines.iter().map(|line| size_of::<Line>() + size_of::<LineCost>() + line.text.capacity());
        let sources = self.files.iter().filter_map(|file| Some(file.text.as_ref()?.len()));
        waves.chain(lines).chain(sources).sum::<usize>()
            + self.occupancy.capacity() * size_of::<Residency>()
            + self.counters.capacity() * size_of::<CounterSample>()
    }
}

impl Wave {
    #[inline(never)]
    fn add_costs(&self, costs: &mut [LineCost]) {
        let mut busy_until = self.begin;
        for record in &self.records {
            if let Some(cost) = costs.get_mut(record.line as usize) {
                *cost += LineCost { idle: (record.time - busy_until).max(0), ..record.cost() };
                busy_until = busy_until.max(record.finish());
            }
        }
    }

    #[inline(never)]
    pub fn count_lineless(&mut self) {
        let lineless = self.records.iter().filter(|record| record.line == Record::UNSTITCHED);
        self.lineless = lineless
            .fold((0, 0), |(all, traps), record| (all + 1, traps + usize::from(record.category == Category::Trap)));
    }

    /// Traps are left out: they stand for no instruction of the code.
    pub fn unstitched_count(&self) -> usize {
        self.lineless.0 - self.lineless.1
    }
}
