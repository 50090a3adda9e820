//! Lays out two columns of any table as points, under roofs if the table has them.

use crate::base::grouped;
use crate::catalog::Plot;
use crate::table::{Column, Listing, Selection, Table, Unit, readable};
use crate::view::{Axis, Point, Roof, Scatter};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

/// Rows that would hide one another are drawn as one, on a grid that is made coarser until this many are left.
const MAX_POINTS: usize = 1200;
const FINEST_GRID: f32 = 400.0;
const COLOURS: usize = 7;
const MAX_TICKS: usize = 7;

/// The range of an axis; on a logarithmic one, in powers of ten.
struct Scale {
    is_logarithmic: bool,
    low: f64,
    high: f64,
}

impl Scale {
    fn over(values: impl Iterator<Item = f64>, is_logarithmic: bool, unit: &Unit) -> Self {
        let (least, most) = values.fold((f64::MAX, 0.0f64), |(least, most), it| (least.min(it), most.max(it)));
        let (low, high) = match is_logarithmic {
            true => ((least.log10() - 0.2).floor(), (most.log10() + 0.2).ceil()),
            false => (0.0, most.max(if *unit == Unit::Percent { 100.0 } else { f64::MIN_POSITIVE })),
        };
        Self { is_logarithmic, low, high }
    }

    fn place(&self, value: f64) -> f32 {
        ((if self.is_logarithmic { value.log10() } else { value } - self.low) / (self.high - self.low)) as f32
    }

    fn lowest(&self) -> f64 {
        10f64.powf(self.low)
    }

    fn axis(&self, column: &Column) -> Axis {
        let decades = (self.high - self.low) as usize;
        let values: Vec<f64> = match self.is_logarithmic {
            true => (0..=decades)
                .step_by(decades / MAX_TICKS + 1)
                .map(|it| 10f64.powi(self.low as i32 + it as i32))
                .collect(),
            false => (0..=5).map(|fifth| self.high * f64::from(fifth) / 5.0).collect(),
        };
        let label = |value: f64| match &column.unit {
            Unit::Other(_) => value.to_string(),
            Unit::Number if value < 1.0 => value.to_string(),
            unit => readable(value.into(), unit).replace(".00 ", " ").replace(".0 ", " ").replace(".0%", "%"),
        };
        let unit = if let Unit::Other(unit) = &column.unit { format!(" ({unit})") } else { String::new() };
        Axis {
            label: column.label.clone() + &unit,
            ticks: values.iter().map(|&it| (self.place(it), label(it))).collect(),
        }
    }
}

/// Each roof's name, height and slope. Clocks differ a little from row to row, so the highest counts.
fn roofs<'a>(table: &'a Table, plot: &Plot, rows: impl Iterator<Item = usize>) -> BTreeMap<&'a str, (f64, f64)> {
    let mut roofs: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    let Some([name, height, slope]) = plot.roof else { return roofs };
    for row in rows {
        let positive = |id| table.get(row, id).number().filter(|&value| value > 0.0);
        if let Some((height, slope)) = positive(height).zip(positive(slope)) {
            let roof = roofs.entry(table.get(row, name).text().unwrap_or_default()).or_default();
            *roof = (roof.0.max(height), roof.1.max(slope));
        }
    }
    roofs
}

/// The names with the most of `plot.weight`, each with one of its rows.
fn heaviest<'a>(table: &'a Table, plot: &Plot, rows: impl Iterator<Item = usize>) -> Vec<(Option<&'a str>, usize)> {
    let (name, weight) = (table.column(plot.series), table.column(plot.weight));
    let mut weights: HashMap<Option<&str>, (f64, usize)> = HashMap::default();
    for row in rows {
        let weight = weight.and_then(|weight| table.cell(row, weight).number()).unwrap_or(1.0);
        weights.entry(name.and_then(|name| table.cell(row, name).text())).or_insert((0.0, row)).0 += weight;
    }
    let mut names: Vec<_> = weights.into_iter().collect();
    names.sort_by_key(|(_, (weight, row))| (-*weight as i64, *row));
    names.into_iter().take(COLOURS).map(|(name, (_, row))| (name, row)).collect()
}

/// Nothing if no row has a place.
pub fn scatter(listing: &Listing, selection: &Selection, plot: &Plot) -> Option<Scatter> {
    let (table, is_logarithmic) = (&listing.table, plot.roof.is_some());
    let (x, y, name) = (table.column(plot.x)?, table.column(plot.y)?, table.column("name")?);
    let coloured_by = table.column(plot.series)?;
    let value = |row, column| table.cell(row, column).number().filter(|&it| it > 0.0 || (it == 0.0 && !is_logarithmic));
    let selected = listing.rows(selection).into_iter().map(|row| row as usize);
    let selected: Vec<usize> = selected.filter(|row| table.rows().contains(row)).collect();
    let placed: Vec<(usize, f64, f64)> =
        selected.iter().copied().filter_map(|row| Some((row, value(row, x)?, value(row, y)?))).collect();
    placed.first()?;
    let rows = || placed.iter().map(|(row, ..)| *row);
    let (roofs, series) = (roofs(table, plot, rows()), heaviest(table, plot, rows()));
    let (ridges, heights) = (roofs.values().map(|(height, slope)| height / slope), roofs.values().map(|roof| roof.0));
    let (x_column, y_column) = (&table.columns()[x], &table.columns()[y]);
    let across = Scale::over(placed.iter().map(|it| it.1).chain(ridges), is_logarithmic, &x_column.unit);
    let up = Scale::over(placed.iter().map(|it| it.2).chain(heights), is_logarithmic, &y_column.unit);

    let mut drawn: Vec<(usize, [f32; 2])> =
        placed.iter().map(|&(row, x, y)| (row, [across.place(x), up.place(y)])).collect();
    let mut grid = FINEST_GRID;
    while drawn.len() > MAX_POINTS {
        let mut taken = HashSet::default();
        drawn.retain(|(_, at)| taken.insert(at.map(|place| (place * grid) as i32)));
        grid /= 1.5;
    }
    let point = |&(row, at): &(usize, [f32; 2])| {
        let fact = |column: usize| format!("{}: {}", table.columns()[column].label, listing.text(row, column));
        let facts = ["id", "shapes", plot.weight, plot.x, plot.y]
            .into_iter()
            .enumerate()
            .filter(|&(position, id)| position > 2 || id != plot.y);
        let facts = facts.filter_map(|(_, id)| table.column(id)).map(fact);
        let label = [listing.text(row, name)].into_iter().chain(facts).collect::<Vec<_>>().join("\n");
        let series = series.iter().position(|(known, _)| *known == table.cell(row, coloured_by).text());
        Point { at, key: listing.key(row), label, series }
    };
    let roof = |(name, &(height, slope)): (&&str, &(f64, f64))| {
        let from = across.lowest().max(up.lowest() / slope);
        let rates =
            [(height, &y_column.unit), (slope, &Unit::BytesPerSecond)].map(|(it, unit)| readable(it.into(), unit));
        Roof {
            label: format!("{name} {}, memory {}", rates[0], rates[1]),
            start: [across.place(from), up.place(from * slope)],
            ridge: [across.place(height / slope), up.place(height)],
        }
    };
    let (absent, all) = (selected.len() - placed.len(), grouped(selected.len() as i64));
    let left_out = (absent > 0).then(|| format!("Left out: {} of {all}, {}.", grouped(absent as i64), plot.absent));
    let merged = (drawn.len() < placed.len()).then(|| "Points that overlap are drawn as the first of them.".into());
    Some(Scatter {
        title: plot.title.into(),
        note: left_out.into_iter().chain(merged).collect::<Vec<_>>().join(" "),
        table: table.id,
        x: across.axis(x_column),
        y: up.axis(y_column),
        series: series.iter().map(|&(_, row)| listing.text(row, coloured_by)).collect(),
        points: drawn.iter().map(point).collect(),
        roofs: roofs.iter().map(roof).collect(),
    })
}
