//! The peak rates of a GPU, from `peaks.txt` and from what the user gives.

use crate::model::{Gpu, Part};
use crate::run::{Peak, PeakKind};

/// A name with one of these words is of a slice of a GPU, or of another GPU than the one that it resembles.
const OTHER_MODELS: [&str; 5] = ["MIG", "LAPTOP", "MOBILE", "D", "TI"];
/// A device with less than this share of a model's units is a slice of it.
const FEWEST_UNITS_PCT: i64 = 90;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Peaks {
    /// By [`PeakKind`], in its unit.
    rates: [Option<f64>; PeakKind::ALL.len()],
    /// The share of the 16-bit peak that the best matmul reaches.
    pub best_matmul_pct: Option<f64>,
}

/// Whether a line of `peaks.txt` describes this GPU.
fn describes(line: &[&str], gpu: &Gpu) -> bool {
    let [words, version, most_gib, units, ..] = line else { return false };
    let name = gpu.name.to_ascii_uppercase();
    let name_words: Vec<&str> = name.split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
    let has =
        |word: &str| word.strip_prefix('!').map_or(name_words.contains(&word), |absent| !name_words.contains(&absent));
    let units: i64 = units.parse().unwrap_or_default();
    let fits_memory =
        most_gib.parse::<i64>().ok().is_none_or(|gib| gpu.memory_bytes.is_some_and(|bytes| bytes >> 30 < gib));

    let is_named =
        words.split('|').any(|alternative| alternative.split('+').all(has)) && !OTHER_MODELS.into_iter().any(has);
    let has_its_units = gpu.units.is_none_or(|own| own.saturating_mul(100) >= units * FEWEST_UNITS_PCT);
    // Some drivers name every AMD GPU alike, or after two models.
    let is_vague = name.trim().is_empty() || name == "AMD RADEON GRAPHICS" || (has("MI250") && has("MI250X"));
    let has_version = gpu.version.is_some_and(|(major, minor)| format!("{major}.{minor}") == *version);
    fits_memory && if is_vague { has_version && gpu.units == Some(units) } else { is_named && has_its_units }
}

impl Peaks {
    fn known_for(gpu: &Gpu) -> Self {
        let lines = include_str!("peaks.txt").lines().filter(|line| !line.starts_with('#'));
        let mut lines = lines.map(|line| line.split_whitespace().collect::<Vec<_>>());
        let Some(line) = lines.find(|line| describes(line, gpu)) else { return Self::default() };
        let number = |position: usize| line[position].parse().ok();
        Self { rates: std::array::from_fn(|kind| number(4 + kind)), best_matmul_pct: number(4 + PeakKind::ALL.len()) }
    }

    pub fn of_device(part: &Part, device: Option<i32>, given: &[Peak]) -> Self {
        let numbered = part.gpus.iter().find(|gpu| gpu.number.is_some() && gpu.number == device.map(i64::from));
        // AMD numbers its devices otherwise than the list does. That is no matter where all are alike.
        let first = part
            .gpus
            .first()
            .filter(|first| part.gpus.iter().all(|gpu| (&gpu.name, gpu.units) == (&first.name, first.units)));
        let mut peaks = numbered.or(first).map(Self::known_for).unwrap_or_default();
        for peak in given {
            peaks.rates[peak.kind as usize] = Some(peak.rate);
            if matches!(peak.kind, PeakKind::Fp16 | PeakKind::Bf16) {
                peaks.best_matmul_pct = None;
            }
        }
        peaks
    }

    /// In FLOP/s, or in bytes a second for the memory.
    pub fn per_second(&self, kind: PeakKind) -> Option<f64> {
        Some(self.rates[kind as usize]? * if kind == PeakKind::Memory { 1e9 } else { 1e12 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fp16_and_memory(name: &str, version: (i64, i64), units: i64, gib: i64) -> Option<(f64, f64)> {
        let gpu = Gpu {
            number: None,
            name: name.into(),
            version: Some(version),
            units: Some(units),
            memory_bytes: Some(gib << 30),
        };
        let rates = Peaks::known_for(&gpu).rates;
        rates[PeakKind::Fp16 as usize].zip(rates[PeakKind::Memory as usize])
    }

    #[test]
    fn a_gpu_is_told_by_whole_words_and_by_its_size() {
        assert_eq!(fp16_and_memory("NVIDIA A100-PG509-200", (8, 0), 108, 39), Some((312.0, 1555.0)));
        assert_eq!(fp16_and_memory("NVIDIA A100 80GB PCIe", (8, 0), 108, 79), Some((312.0, 1935.0)));
        assert_eq!(fp16_and_memory("NVIDIA GB200", (10, 0), 152, 184), Some((2500.0, 8000.0)));
        assert_eq!(fp16_and_memory("", (9, 4), 304, 191), Some((1307.0, 5300.0)));
        assert_eq!(fp16_and_memory("", (9, 4), 304, 255), Some((1307.0, 6000.0)));
        assert_eq!(fp16_and_memory("AMD Instinct MI250X/MI250", (9, 0), 104, 63), Some((181.0, 1638.0)));
    }

    #[test]
    fn a_slice_or_a_relative_has_no_peak() {
        assert_eq!(fp16_and_memory("NVIDIA A10G", (8, 6), 80, 22), None);
        assert_eq!(fp16_and_memory("NVIDIA GeForce RTX 4090 D", (8, 9), 128, 23), None);
        assert_eq!(fp16_and_memory("AMD Instinct MI300X", (9, 4), 38, 24), None);
        assert_eq!(fp16_and_memory("", (9, 0), 132, 79), None);
    }
}
