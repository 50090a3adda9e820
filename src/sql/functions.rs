//! Statistics and arithmetic that not every build of SQLite has, so that a query runs alike everywhere.

use crate::table::percentile;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::{Connection, Error, Result};

type Unary = fn(f64) -> f64;

const UNARY: [(&str, Unary); 8] = [
    ("ceil", f64::ceil),
    ("exp", f64::exp),
    ("floor", f64::floor),
    ("ln", f64::ln),
    ("log", f64::log10),
    ("log10", f64::log10),
    ("log2", f64::log2),
    ("sqrt", f64::sqrt),
];

pub fn register(connection: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    for (name, function) in UNARY {
        connection.create_scalar_function(name, 1, flags, move |context| {
            Ok(context.get::<Option<f64>>(0)?.map(function).filter(|result| result.is_finite()))
        })?;
    }
    for name in ["pow", "power"] {
        connection.create_scalar_function(name, 2, flags, |context| {
            let operands = context.get::<Option<f64>>(0)?.zip(context.get::<Option<f64>>(1)?);
            Ok(operands.map(|(base, exponent)| base.powf(exponent)))
        })?;
    }
    connection.create_aggregate_function("median", 1, flags, Percentile)?;
    connection.create_aggregate_function("percentile", 2, flags, Percentile)?;
    connection.create_aggregate_function("stddev", 1, flags, StandardDeviation)
}

struct Percentile;

struct Samples {
    percent: f64,
    values: Vec<f64>,
}

impl Aggregate<Samples, Option<f64>> for Percentile {
    fn init(&self, context: &mut Context<'_>) -> Result<Samples> {
        let percent: f64 = if context.len() == 2 { context.get(1)? } else { 50.0 };
        if !(0.0..=100.0).contains(&percent) {
            return Err(Error::UserFunctionError("the second argument of percentile() must be from 0 to 100".into()));
        }
        Ok(Samples { percent, values: Vec::new() })
    }

    fn step(&self, context: &mut Context<'_>, samples: &mut Samples) -> Result<()> {
        samples.values.extend(context.get::<Option<f64>>(0)?);
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, samples: Option<Samples>) -> Result<Option<f64>> {
        let Some(Samples { percent, mut values }) = samples.filter(|it| !it.values.is_empty()) else { return Ok(None) };
        values.sort_unstable_by(f64::total_cmp);
        Ok(Some(percentile(values.len() as u64, percent, |place| values[place as usize])))
    }
}

/// That of a sample, by Welford's method, which stays accurate where the values are large and close together.
struct StandardDeviation;

#[derive(Default)]
struct Moments {
    count: f64,
    mean: f64,
    squared_deviations: f64,
}

impl Aggregate<Moments, Option<f64>> for StandardDeviation {
    fn init(&self, _: &mut Context<'_>) -> Result<Moments> {
        Ok(Moments::default())
    }

    fn step(&self, context: &mut Context<'_>, moments: &mut Moments) -> Result<()> {
        if let Some(value) = context.get::<Option<f64>>(0)? {
            let deviation = value - moments.mean;
            moments.count += 1.0;
            moments.mean += deviation / moments.count;
            moments.squared_deviations += deviation * (value - moments.mean);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, moments: Option<Moments>) -> Result<Option<f64>> {
        Ok(moments.filter(|it| it.count > 1.0).map(|it| (it.squared_deviations / (it.count - 1.0)).sqrt()))
    }
}
