//! Gives the kernels of a graph replay the operators that launched them in an eager or a capture run.

use crate::run::{Route, Run};
use crate::store::{AnswerError, TableCache};
use crate::table::{Listing, Table, TableId};
use crate::view::{Related, RelatedRow};

/// A kernel's operator is inferred from where it stands if this many neighbours on each side agree too.
const NEIGHBOURS: usize = 2;

/// What one run's launches suggest for a replayed kernel.
#[derive(Clone, Copy)]
struct Inference<'a> {
    operator: &'a str,
    shapes: Option<&'a str>,
    is_by_position: bool,
}

fn names(table: &Table, rows: impl Iterator<Item = usize>) -> Vec<&str> {
    let column = table.column("name");
    rows.map(|row| column.and_then(|column| table.cell(row, column).text()).unwrap_or_default()).collect()
}

/// The one value that these rows have in a column.
fn agreed<'a>(launches: &'a Table, rows: &[usize], id: &str) -> Option<&'a str> {
    let first = launches.get(*rows.first()?, id).text()?;
    rows.iter().all(|&row| launches.get(row, id).text() == Some(first)).then_some(first)
}

/// For each position of a unit, which is a ring since it repeats.
fn infer<'a>(unit: &[&str], launches: &'a Table, launched: &[&str]) -> Vec<Option<Inference<'a>>> {
    let infer_one = |position: usize| {
        let same_name: Vec<usize> = (0..launched.len()).filter(|&row| launched[row] == unit[position]).collect();
        let has_same_neighbours = |&row: &usize| {
            (1..=NEIGHBOURS).all(|distance| {
                let before = unit[(position + unit.len() * NEIGHBOURS - distance) % unit.len()];
                let after = unit[(position + distance) % unit.len()];
                launched.get(row.wrapping_sub(distance)) == Some(&before)
                    && launched.get(row + distance) == Some(&after)
            })
        };
        let same_place: Vec<usize> = same_name.iter().copied().filter(has_same_neighbours).collect();
        let is_by_position = !same_place.is_empty();
        let rows = if is_by_position { same_place } else { same_name };
        Some(Inference {
            operator: agreed(launches, &rows, "operator")?,
            shapes: agreed(launches, &rows, "shapes"),
            is_by_position,
        })
    };
    (0..unit.len()).map(infer_one).collect()
}

/// The rows of the unit that takes most time, in order.
fn largest_unit(replay: &Listing) -> Vec<usize> {
    let table = &replay.table;
    let first = table.rows().next().and_then(|row| table.get(row, "unit").text());
    table.rows().filter(|&row| first.is_some() && table.get(row, "unit").text() == first).collect()
}

pub fn inferred_operators(cache: &mut TableCache, run: &Run, others: &[Run]) -> Result<Option<Related>, AnswerError> {
    let replay = cache.table(run, TableId::REPLAY, None)?;
    let rows = largest_unit(&replay);
    let unit = names(&replay.table, rows.iter().copied());
    // A server's own prefills run eagerly. The ranks of a job launch the same kernels, so one part tells all.
    let own = run.unfiltered();
    let mut sources = Vec::new();
    for other in others.iter().chain([&own]).filter(|other| other.has(TableId::LAUNCH_SEQUENCE)) {
        let first_part = Run { parts: other.parts[..1].into(), ..other.clone() };
        sources.push((other, cache.table(&first_part, TableId::LAUNCH_SEQUENCE, None)?));
    }
    let inferred = sources.iter().map(|(other, launches)| {
        (other, infer(&unit, &launches.table, &names(&launches.table, launches.table.rows())))
    });
    let score = |inferences: &[Option<Inference>]| {
        inferences.iter().flatten().map(|it| 1 + usize::from(it.is_by_position)).sum::<usize>()
    };
    let best = inferred.max_by_key(|(_, inferences)| score(inferences));
    // A run that shares only a few common kernels is of another model.
    let Some((source, inferences)) = best.filter(|(_, inferences)| score(inferences) * 2 >= unit.len()) else {
        return Ok(None);
    };

    let text =
        |row: usize, id: &str| replay.table.column(id).map(|column| replay.text(row, column)).unwrap_or_default();
    let describe = |(&row, inference): (&usize, Option<Inference>)| {
        let (operator, shapes, basis) = match inference {
            Some(it) => (
                it.operator,
                it.shapes.unwrap_or("—"),
                if it.is_by_position { "name and neighbours" } else { "name alone" },
            ),
            None => ("—", "—", "—"),
        };
        let cells = vec![
            text(row, "name"),
            text(row, "position"),
            text(row, "mean_ns"),
            operator.into(),
            shapes.into(),
            basis.into(),
        ];
        RelatedRow { cells, link: Some((run.parts[0], Route::to_row(TableId::REPLAY, replay.key(row)))) }
    };
    Ok(Some(Related {
        title: "Inferred operators".into(),
        about: format!(
            "A replay records no operators. These are inferred from the launches of the same kernels in {}, and the shapes are that run's.",
            source.about.name
        ),
        headings: ["Kernel", "Position", "Mean", "Inferred operator", "Shapes there", "Matched by"]
            .map(String::from)
            .into(),
        rows: rows.iter().zip(inferences).map(describe).collect(),
    }))
}
