//! Numbers with their units.

use super::{Unit, Value};
use crate::base::grouped;

const UNKNOWN: &str = "—";

/// Three significant digits, in the unit that suits the size.
pub fn readable(value: Value<'_>, unit: &Unit) -> String {
    let Some(number) = value.number() else { return value.text().unwrap_or(UNKNOWN).into() };
    let sign = if number > 0.0 {
        "+"
    } else if number < 0.0 {
        "−"
    } else {
        ""
    };
    let decimal = |name: &str| scaled(number, 1000.0, &["", "k", "M", "G", "T", "P"], name);
    match unit {
        Unit::Nanos => duration(number),
        Unit::Moment if number >= 1e10 => format!("{:.3} s", number / 1e9),
        Unit::Moment => format!("{:.3} ms", number / 1e6),
        Unit::Percent => percent(number),
        Unit::NanosChange => format!("{sign}{}", duration(number.abs())),
        Unit::PercentChange if number.abs() < 0.05 => "0.0%".into(),
        Unit::PercentChange => format!("{sign}{:.1}%", number.abs()),
        Unit::Bytes => scaled(number, 1024.0, &["", "Ki", "Mi", "Gi", "Ti", "Pi"], "B"),
        Unit::BytesPerSecond | Unit::Flops | Unit::FlopsPerSecond | Unit::Hertz => decimal(&String::from(unit.clone())),
        Unit::Cycles if number.abs() >= 10_000.0 => {
            // `539k cycles`: the prefix goes with the number, since the unit is a word.
            scaled(number, 1000.0, &["", "k", "M", "G", "T", "P"], "").replace(' ', "") + " cycles"
        }
        Unit::Id => value.exact(),
        Unit::Flag => if number == 0.0 { "no" } else { "yes" }.into(),
        Unit::Address => format!("{:#x}", value.int().unwrap_or_default()),
        _ => with_unit(if let Value::Int(whole) = value { grouped(whole) } else { three_digits(number) }, unit),
    }
}

/// The number in its base unit, to two decimals.
pub fn unscaled(value: Value<'_>, unit: &Unit) -> String {
    match value {
        Value::Int(whole) => with_unit(grouped(whole), unit),
        Value::Float(number) if number.abs() < 1000.0 => with_unit(format!("{number:.2}"), unit),
        Value::Float(number) => {
            let hundredths = (number * 100.0).round() as i64;
            with_unit(format!("{}.{:02}", grouped(hundredths / 100), (hundredths % 100).abs()), unit)
        }
        _ => readable(value, unit),
    }
}

fn with_unit(number: String, unit: &Unit) -> String {
    match unit {
        Unit::Count | Unit::Number => number,
        Unit::Percent => number + "%",
        _ => format!("{number} {}", String::from(unit.clone())).trim_end().into(),
    }
}

pub fn duration(nanos: f64) -> String {
    if nanos == 0.0 { "0".into() } else { scaled(nanos, 1000.0, &["n", "µ", "m", ""], "s") }
}

pub fn percent(percent: f64) -> String {
    if percent > 0.0 && percent < 0.05 { "<0.1%".into() } else { format!("{percent:.1}%") }
}

fn scaled(mut number: f64, step: f64, prefixes: &[&str], name: &str) -> String {
    let mut prefix = 0;
    while number.abs() >= 999.5 && prefix + 1 < prefixes.len() {
        number /= step;
        prefix += 1;
    }
    let digits = if prefix == 0 && number.fract() == 0.0 { grouped(number as i64) } else { three_digits(number) };
    format!("{digits} {}{name}", prefixes[prefix])
}

fn three_digits(number: f64) -> String {
    match number.abs() {
        99.95.. => grouped(number.round() as i64),
        9.995.. => format!("{number:.1}"),
        0.1.. | 0.0 => format!("{number:.2}"),
        0.001.. => format!("{number:.4}"),
        _ => format!("{number:.2e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_follow_the_size() {
        let shown = [0.0, 7.0, 999.0, 999.6, 12_345.0, 162_532_340.0, 7.2e12].map(duration);
        assert_eq!(shown, ["0", "7 ns", "999 ns", "1.00 µs", "12.3 µs", "163 ms", "7,200 s"]);
        assert_eq!(readable(Value::Int(49_152), &Unit::Bytes), "48.0 KiB");
        assert_eq!(readable(Value::Int(538_700), &Unit::Cycles), "539k cycles");
        assert_eq!(readable(Value::Int(-1_234_567), &Unit::Count), "-1,234,567");
        assert_eq!(unscaled(Value::Float(1234.567), &Unit::Nanos), "1,234.57 ns");
    }

    #[test]
    fn unknown_and_tiny_are_not_zero() {
        assert_eq!(readable(Value::Unknown, &Unit::Nanos), "—");
        assert_eq!(percent(0.01), "<0.1%");
        assert_eq!(readable(Value::Float(0.004), &Unit::Number), "0.0040");
    }
}
