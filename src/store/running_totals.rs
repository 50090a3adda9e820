//! Adds up a file's events while it is still being read. Each call goes on from where the last one stopped.

use crate::base::StringId;
use crate::model::{ActivityKind, Part};
use crate::table::{Column, Listing, Order, Selection, Table, TableId, Unit, row};
use crate::view::PartialTotals;

const TOP_ROWS: usize = 10;

#[derive(Default)]
pub struct RunningTotals {
    kernels: SumsByName,
    spans: SumsByName,
}

#[derive(Default)]
struct SumsByName {
    rows_seen: usize,
    /// At the index of each name: that name, its calls and its time.
    sums: Vec<(StringId, u64, i128)>,
}

impl SumsByName {
    fn add(&mut self, name: StringId, duration: i64) {
        if name == StringId::NONE {
            return;
        }
        if self.sums.len() <= name.index() {
            self.sums.resize(name.index() + 1, (StringId::NONE, 0, 0));
        }
        let (_, calls, time) = self.sums[name.index()];
        self.sums[name.index()] = (name, calls + 1, time + i128::from(duration));
    }

    fn total(&self) -> (u64, i128) {
        self.sums.iter().fold((0, 0), |(calls, time), sum| (calls + sum.1, time + sum.2))
    }

    fn longest(&self, part: &Part, id: TableId, label: &str) -> Table {
        let mut sums: Vec<_> = self.sums.iter().filter(|(_, calls, _)| *calls > 0).collect();
        sums.sort_unstable_by_key(|(.., time)| std::cmp::Reverse(*time));
        let columns = [Column::key("name", label, Unit::Name), Column::calls(), Column::total("Total so far")];
        let mut table = Table::new(id, Order::descending("total_ns"), columns);
        for &&(name, calls, time) in sums.iter().take(TOP_ROWS) {
            table.push(row![part.strings.text(name), calls, time]);
        }
        table
    }
}

impl RunningTotals {
    /// Nothing until an event with a duration has come.
    pub fn update(&mut self, part: &Part) -> Option<PartialTotals> {
        let Part { activities, spans, .. } = part;
        for row in std::mem::replace(&mut self.kernels.rows_seen, activities.len())..activities.len() {
            if let (ActivityKind::Kernel, Some(duration)) = (activities.kind[row], activities.duration[row]) {
                self.kernels.add(activities.name[row], duration);
            }
        }
        for row in std::mem::replace(&mut self.spans.rows_seen, spans.len())..spans.len() {
            self.spans.add(spans.name[row], spans.duration[row]);
        }

        let ((launches, kernel_time), (span_count, _)) = (self.kernels.total(), self.spans.total());
        // PyTorch writes its kernels after all of the host's spans. Until then their time is unknown, and not zero.
        let top = match (launches, span_count) {
            (0, 0) => return None,
            (0, _) => self.spans.longest(part, TableId::SPANS, "Span"),
            _ => self.kernels.longest(part, TableId::KERNELS, "Kernel"),
        };
        let columns = [
            Column::sum("kernel_ns_so_far", "Kernel time so far", Unit::Nanos),
            Column::sum("launches_so_far", "Launches so far", Unit::Count),
            Column::sum("spans_so_far", "Spans so far", Unit::Count),
        ];
        let mut totals = Table::new(TableId::TOTALS, Order::Given, columns);
        totals.push(row![(launches > 0).then_some(kernel_time), (launches > 0).then_some(launches), span_count]);
        let top = Listing::new(top).window(&Selection::default(), 0, TOP_ROWS);
        Some(PartialTotals { totals: Listing::new(totals).totals(), top })
    }
}
