//! Statistics that a profiler has already added up by name, as the tables that launches would have given.

use crate::model::Part;
use crate::table::{Column, Merge, Order, Table, TableId, Unit, row};

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Kernels,
    Copies,
    Spans,
    /// A framework's operators, with the time of their kernels.
    Operators,
}

#[derive(Clone, Default)]
pub struct Sum {
    pub name: String,
    pub calls: i64,
    pub total_ns: Option<i64>,
    /// Of a span, without the spans inside it.
    pub self_ns: Option<i64>,
    pub min_ns: Option<i64>,
    pub max_ns: Option<i64>,
}

impl Sum {
    /// A row that someone added under the others in a spreadsheet.
    pub fn is_grand_total(&self) -> bool {
        ["total", "totals", "grand total", "sum"].iter().any(|word| self.name.eq_ignore_ascii_case(word))
    }
}

#[derive(Default)]
pub struct Sums(Vec<(Subject, Sum)>);

impl Sums {
    pub fn add(&mut self, subject: Subject, sum: Sum) {
        self.0.push((subject, sum));
    }

    /// Gives the part a table for each subject of which it has no events, which the statistics would repeat.
    pub fn stand_in(self, part: &mut Part) {
        use crate::model::ActivityKind::{Kernel, Memory};
        let subjects = [
            (Subject::Kernels, TableId::KERNELS, "Kernel", part.activities.has(Kernel)),
            (Subject::Copies, TableId::COPIES, "Copy or fill", part.activities.has(Memory)),
            (Subject::Spans, TableId::SPANS, "Span", !part.spans.is_empty()),
            (Subject::Operators, TableId::OPERATORS, "Operator", part.has_operators),
        ];
        for (subject, name, label, has_events) in subjects {
            let sums: Vec<&Sum> = self.0.iter().filter(|(of, _)| *of == subject).map(|(_, sum)| sum).collect();
            if has_events || sums.is_empty() {
                continue;
            }
            part.tables.push(table(name, label, &sums));
            if subject == Subject::Kernels {
                let time = sums.iter().filter_map(|sum| sum.total_ns.map(i128::from)).reduce(|a, b| a + b);
                let launches: i128 = sums.iter().map(|sum| i128::from(sum.calls)).sum();
                let time = (Column::sum("kernel_ns", "Kernel time", Unit::Nanos), time.into());
                let launches = (Column::sum("launches", "Launches", Unit::Count), launches.into());
                part.tables.push(Table::single(TableId::TOTALS, [time, launches]));
            }
        }
    }
}

fn table(name: TableId, label: &str, sums: &[&Sum]) -> Table {
    let columns = [
        Column::key("name", label, Unit::Name),
        Column::calls(),
        Column::total("Total"),
        Column::sum("timed_calls", "Timed calls", Unit::Count).hidden(),
        Column::share("total_ns"),
        Column::ratio("mean_ns", "Mean", Unit::Nanos, "total_ns", "timed_calls"),
        Column::new("min_ns", "Min", Unit::Nanos, Merge::Min),
        Column::new("max_ns", "Max", Unit::Nanos, Merge::Max),
    ];
    let mut table = Table::new(name, Order::descending("total_ns"), columns);
    if name == TableId::SPANS {
        table.add_column(Column::sum("self_ns", "Self", Unit::Nanos).in_details());
    }
    for sum in sums {
        let timed_calls = sum.total_ns.map_or(0, |_| sum.calls);
        let values = row![&sum.name, sum.calls, sum.total_ns, timed_calls, sum.min_ns, sum.max_ns];
        let self_time = (name == TableId::SPANS).then(|| sum.self_ns.into());
        table.push(values.into_iter().chain(self_time));
    }
    table
}
