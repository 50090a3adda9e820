//! What the stitcher needs to know of an instruction.

use crate::import::thread_trace::header::Generation;
use crate::model::waves::Category;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Leaves one record of this category.
    Plain(Category),
    Branch,
    /// Leaves no record.
    Silent,
    /// Its class is not known, so it takes a record only where an anchor names it.
    Unknown,
    /// gfx9's `s_barrier`, which may leave two.
    Barrier,
    /// gfx12's `s_barrier_wait`, which may leave none.
    BarrierWait,
    /// Two instructions to the hardware, of which the trace shows one.
    ScaledMatrix,
    /// gfx12's `v_mov_b64`, which takes longer than the trace says.
    WideMove,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub kind: Kind,
    pub is_wait: bool,
    /// The hardware always logs it, so a walk that would have to pass over it has gone wrong.
    pub is_certain: bool,
}

const IMMEDIATES: &str = "wait nop sleep wakeup sendmsg setprio set_inst inst_prefetch setkill version trap barrier \
                          endpgm icache_inv incperflevel decperflevel sethalt setvskip ttrace clause";
const SCALAR_MEMORY: &str = "load store buffer atomic atc scratch dcache memrealtime prefetch";

impl Step {
    pub fn of(generation: Generation, text: &str) -> Self {
        let mnemonic = text.split(' ').next().unwrap_or_default();
        let starts = |name: &str, prefixes: &str| prefixes.split(' ').any(|prefix| name.starts_with(prefix));
        let is = |prefixes| starts(mnemonic, prefixes);
        let is_scalar = |prefixes| mnemonic.strip_prefix("s_").is_some_and(|name| starts(name, prefixes));
        let kind = match generation {
            _ if mnemonic.contains("branch") => Kind::Branch,
            Generation::Gfx9 if is("v_mfma_scale_") => Kind::ScaledMatrix,
            Generation::Gfx9 if is("s_barrier") => Kind::Barrier,
            Generation::Gfx12 if is("v_mov_b64") => Kind::WideMove,
            Generation::Gfx12 if is("s_barrier_wait") => Kind::BarrierWait,
            Generation::Gfx12 if is("ds_bvh") => Kind::Plain(Category::RayTracing),
            _ if is("v_") => Kind::Plain(Category::Vector),
            _ if is("s_delay_alu s_wait_alu") => Kind::Silent,
            _ if is_scalar(IMMEDIATES) => Kind::Plain(Category::Immediate),
            _ if is_scalar(SCALAR_MEMORY) => Kind::Plain(Category::ScalarMemory),
            _ if is("s_") => Kind::Plain(Category::Scalar),
            _ if is("image_bvh") => Kind::Plain(Category::RayTracing),
            _ if is("buffer_ tbuffer_ global_ scratch_ image_") => Kind::Plain(Category::VectorMemory),
            _ if is("flat_") => Kind::Plain(Category::Flat),
            _ if is("ds_ lds_") => Kind::Plain(Category::Lds),
            _ => Kind::Unknown,
        };
        let is_wait = is("s_waitcnt");
        Self { kind, is_wait, is_certain: is_wait || mnemonic.contains("_load_") && !mnemonic.contains("scratch_") }
    }

    #[inline]
    pub fn uses_no_record(self) -> bool {
        matches!(self.kind, Kind::Silent | Kind::Unknown)
    }

    #[inline]
    pub fn fits(self, category: Category) -> bool {
        use Category::*;
        match (self.kind, category) {
            (Kind::Plain(Immediate), Message) | (Kind::Plain(VectorMemory), Flat) => true,
            (Kind::Plain(own), _) => own == category,
            (Kind::Branch, BranchTaken | BranchNotTaken) => true,
            (Kind::Barrier | Kind::BarrierWait, Immediate | Message) => true,
            (Kind::ScaledMatrix | Kind::WideMove, Vector) => true,
            _ => false,
        }
    }

    /// From gfx10 on, an instruction that no lane executes is logged as an immediate.
    pub fn was_skipped(self, category: Category) -> bool {
        use Category::*;
        category == Immediate && matches!(self.kind, Kind::Plain(ScalarMemory | VectorMemory | Flat | Lds | Vector))
    }
}
