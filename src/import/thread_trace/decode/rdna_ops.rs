//! What the operation numbers in the instruction tokens of gfx10 to gfx12 stand for.

use crate::import::thread_trace::header::{Generation, bits};
use crate::model::waves::Category::{self, *};
use Generation::{Gfx10, Gfx11, Gfx12};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Gives no record. Among these are the memory operations of the neighbouring SIMD.
    Foreign,
    /// With the cycles that it takes to issue.
    Plain(Category, u32),
    SetPc,
    Barrier,
    EnterTrap,
    LeaveTrap,
}

pub fn operations(generation: Generation, header: u64) -> [Operation; 256] {
    // The header tells how slow double precision is on this chip.
    let double = 1 << bits(header, 28, if generation == Gfx10 { 31 } else { 30 }) >> 1;
    let derate = 1 << bits(header, 33, 35);
    std::array::from_fn(|number| match number {
        5 => Operation::SetPc,
        6 => Operation::EnterTrap,
        19 => Operation::Barrier,
        117 => Operation::LeaveTrap,
        _ => match plain(generation, number as u32, double, derate) {
            Some((category, cycles)) => Operation::Plain(category, cycles),
            None => Operation::Foreign,
        },
    })
}

fn plain(generation: Generation, number: u32, double: u32, derate: u32) -> Option<(Category, u32)> {
    let listed = |first: u32, cycles: &[u32]| cycles[(number - first) as usize];
    Some(match (generation, number) {
        (_, 0 | 7) => (Scalar, 1),
        (_, 1 | 2) => (ScalarMemory, 1),
        (_, 3) => (BranchTaken, 1),
        (_, 4) => (BranchNotTaken, 1),
        (_, 8) => (Trap, 1),
        (_, 9) => (Message, 1),
        (_, 18) => (Vector, 1),
        (_, 41 | 110 | 111) => (Lds, 1),
        (_, 42..=46) => (Lds, number - 41),
        (_, 47..=48) => (VectorMemory, number - 46),
        (_, 49..=54) => (VectorMemory, number - 48),
        (_, 55..=66) => (VectorMemory, number - 54),
        (_, 68..=71) => (VectorMemory, number - 67),
        (_, 72..=78) => (VectorMemory, number - 70),
        (_, 103..=106) => (RayTracing, listed(103, &[8, 9, 11, 12])),
        (Gfx10 | Gfx11, 112 | 113) => (Scalar, 1),
        (Gfx10, 10..=17) => (Vector, listed(10, &[1, 4, double, 2 * double, 4 * double, 16 * double, double, double])),
        (Gfx10, 30..=34) => (Flat, number - 29),
        (Gfx10, 35) => (VectorMemory, 1),
        (Gfx10, 36..=40) => (VectorMemory, number - 35),
        (Gfx11 | Gfx12, 28..=32) => (Flat, number - 26),
        (Gfx11 | Gfx12, 33..=34) => (VectorMemory, number - 32),
        (Gfx11 | Gfx12, 35..=40) => (VectorMemory, number - 34),
        (Gfx11 | Gfx12, 114) => (Scalar, 1),
        (Gfx11 | Gfx12, 115..=116) => (Vector, number - 114),
        (Gfx11, 10..=17) => (Vector, listed(10, &[double, 4, 1, 2, 4, double, 1, 1])),
        (Gfx11, 118) => (Lds, 6),
        (Gfx12, 10..=15) => (Vector, listed(10, &[1, 4, 1, 2, 4, 16])),
        (Gfx12, 118) => (RayTracing, 6),
        (Gfx12, 121) => (RayTracing, 10),
        (Gfx12, 122 | 138) => (Message, 1),
        (Gfx12, 135..=137) => (Scalar, 1),
        (Gfx12, 140..=143) => (Vector, 8 << (number - 140)),
        (Gfx12, 146) => (Vector, double),
        (Gfx12, 147) => (Vector, double * derate),
        (Gfx12, 150 | 151) => (ScalarMemory, 1),
        (Gfx12, 152) => (Scalar, 3),
        (Gfx12, 153) => (Vector, 1),
        (Gfx12, 155) => (Scalar, 2),
        (Gfx12, 156) => (Scalar, 5),
        (Gfx12, 222..=255) => (VectorMemory, number - 221),
        _ => return None,
    })
}
