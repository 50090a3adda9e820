//! The classes of kernels, and the rules and peak rates that a user adds to the built-in ones.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The order gives each class its colour.
pub const CLASS_NAMES: [&str; 10] = [
    "matmul",
    "attention",
    "convolution",
    "communication",
    "normalization",
    "elementwise",
    "reduction",
    "data-movement",
    "optimizer",
    "other",
];

/// A user's own classes take turns with this many further colours.
pub const OWN_CLASS_COLOURS: usize = 2;

/// The number of a class's colour, which is the same in every run and on every screen.
pub fn class_colour(name: &str) -> usize {
    let own_colour = || CLASS_NAMES.len() + name.bytes().map(usize::from).sum::<usize>() % OWN_CLASS_COLOURS;
    CLASS_NAMES.iter().position(|&known| known == name).unwrap_or_else(own_colour)
}

/// Gives a class to the kernels whose whole name holds the pattern, as plain text or as a regular expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassRule {
    pub class: String,
    pub pattern: String,
}

impl ClassRule {
    /// Reads `NAME=PATTERN`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (class, pattern) = text.split_once('=').unwrap_or_default();
        let (class, pattern) = (class.trim(), pattern.trim());
        if class.is_empty() || pattern.is_empty() {
            return Err("Give a class and a part of a kernel's name, such as routing=moe_align|topk.".into());
        }
        let built_in = CLASS_NAMES.into_iter().find(|known| known.eq_ignore_ascii_case(class));
        Ok(Self { class: built_in.unwrap_or(class).into(), pattern: pattern.into() })
    }
}

impl fmt::Display for ClassRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.class, self.pattern)
    }
}

/// What a GPU has a peak rate for: each type of arithmetic, and its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PeakKind {
    Fp64,
    Fp32,
    Tf32,
    Fp16,
    Bf16,
    Fp8,
    Fp4,
    Memory,
}

impl PeakKind {
    pub const ALL: [Self; 8] =
        [Self::Fp64, Self::Fp32, Self::Tf32, Self::Fp16, Self::Bf16, Self::Fp8, Self::Fp4, Self::Memory];

    pub fn name(self) -> &'static str {
        ["FP64", "FP32", "TF32", "FP16", "BF16", "FP8", "FP4", "memory"][self as usize]
    }

    /// The unit in which its rate is typed.
    pub fn unit(self) -> &'static str {
        if self == Self::Memory { "GB/s" } else { "TFLOP/s" }
    }
}

/// A peak rate that the user gives. It takes the place of the one that is known for the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub kind: PeakKind,
    /// In [`PeakKind::unit`].
    pub rate: f64,
}

impl Peak {
    /// Reads `bf16=989` or `memory=3350`. The unit may follow.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, rate) = text.split_once('=').unwrap_or_default();
        let Some(kind) = PeakKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name.trim())) else {
            return Err("Give fp64, fp32, tf32, fp16, bf16, fp8, fp4 or memory, and a rate, such as bf16=989.".into());
        };
        let rate = rate.trim().to_ascii_lowercase();
        let digits =
            ["tflop/s", "tflops", "gb/s"].iter().find_map(|unit| rate.strip_suffix(unit)).unwrap_or(&rate).trim();
        if digits.split_once(',').is_some_and(|(_, after)| after.len() == 3) {
            return Err(format!("{digits} could be thousands or a fraction. Write it without the comma."));
        }
        match digits.replace(',', ".").replace([' ', '_'], "").parse::<f64>() {
            Ok(rate) if rate > 0.0 && rate.is_finite() => Ok(Self { kind, rate }),
            _ => Err(format!("Give the rate in {}, as a number above 0.", kind.unit())),
        }
    }
}

impl fmt::Display for Peak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.kind.name().to_ascii_lowercase(), self.rate)
    }
}
