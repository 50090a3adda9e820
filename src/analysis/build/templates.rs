//! Instantiations by name, by template and by namespace.

use super::tally::{self, tally};
use super::template_names::Shape;
use super::unit_of;
use crate::analysis::Scope;
use crate::base::{StringId, Strings};
use crate::model::{Nested, Part};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};

const CALLS: &str = "Instantiations";

fn nest_of(part: &Part) -> &[Nested] {
    unit_of(part).map_or(&[], |unit| &unit.templates)
}

/// The columns that tell what repeats, and whether it could be shared.
fn repeat_columns() -> [Column; 4] {
    let repeated = Merge::Difference { of: "total_ns".into(), less: "longest_ns".into() };
    [
        Column::new("longest_ns", "Most in one unit", Unit::Nanos, Merge::Max).in_details(),
        Column::new("repeated_ns", "Repeated", Unit::Nanos, repeated),
        Column::new("longest_self_ns", "Most self time in one unit", Unit::Nanos, Merge::Max).hidden(),
        Column::new("is_class", "Is a class", Unit::Count, Merge::Max).hidden(),
    ]
}

/// Each instantiation's name, and its values for the tally's columns and [`repeat_columns`].
fn instantiations(part: &Part) -> impl Iterator<Item = (&str, [Value<'_>; 8])> {
    let mut is_class = vec![false; part.strings.len()];
    for class in unit_of(part).map_or(&[][..], |unit| &unit.classes) {
        is_class[class.index()] = true;
    }
    let tallies = part.strings.iter().zip(tally(nest_of(part), StringId::index));
    tallies.filter(|(_, tally)| tally.calls > 0).map(move |((id, name), tally)| {
        let [total, own, calls, units] = tally.values();
        let is_class = i64::from(is_class[id.index()]);
        (name, [name.into(), total, own, calls, units, total, own, is_class.into()])
    })
}

pub fn by_target(part: &Part, _: &Scope) -> Table {
    let target = Column::key("target", "Target", Unit::Word);
    let columns = tally::columns("Template", Unit::Name, CALLS).into_iter().chain(repeat_columns()).chain([target]);
    let mut table = Table::new(TableId::TARGET_TEMPLATES, Order::descending("total_ns"), columns);
    let target = unit_of(part).map(|unit| &unit.target);
    for (_, values) in instantiations(part) {
        table.push(values.into_iter().chain(row![target]));
    }
    table
}

pub fn templates(name: TableId, part: &Part) -> Table {
    let more = [
        Column::same("namespace", "Namespace", Unit::Text).in_details(),
        Column::same("template", "Template name", Unit::Text).in_details(),
        Column::same("arguments", "Arguments", Unit::Count).in_details(),
        Column::same("nesting", "Nesting", Unit::Count).in_details(),
        Column::same("set", "Set", Unit::Text).in_details(),
    ];
    let columns = tally::columns("Template", Unit::Name, CALLS).into_iter().chain(repeat_columns()).chain(more);
    let mut table = Table::new(name, Order::descending("total_ns"), columns);
    let mut shape = Shape::default();
    for (name, values) in instantiations(part) {
        shape.read(name);
        let (namespace, template) = shape.names(name);
        table.push(values.into_iter().chain(row![namespace, template, shape.arguments, shape.nesting, &shape.set]));
    }
    table
}

type Grouping = for<'a> fn(&'a Shape, &'a str) -> &'a str;

const BY_SET: Grouping = |shape, _| &shape.set;
const BY_NAMESPACE: Grouping = |shape, name| shape.names(name).0;

/// Gives the group of each name, which it works out once.
struct Groups<'a> {
    part: &'a Part,
    grouping: Grouping,
    shape: Shape,
    names: Strings,
    known: Vec<StringId>,
}

impl<'a> Groups<'a> {
    fn new(part: &'a Part, grouping: Grouping) -> Self {
        let known = vec![StringId::NONE; part.strings.len()];
        Self { part, grouping, shape: Shape::default(), names: Strings::default(), known }
    }

    fn of(&mut self, name: StringId) -> StringId {
        if !self.known[name.index()].is_some() {
            let text = self.part.strings.text(name);
            self.shape.read(text);
            self.known[name.index()] = self.names.intern((self.grouping)(&self.shape, text));
        }
        self.known[name.index()]
    }
}

fn grouped(name: TableId, label: &str, order: &str, part: &Part, grouping: Grouping) -> Table {
    let mut groups = Groups::new(part, grouping);
    let tallies = tally(nest_of(part), |name| groups.of(name).index());
    let mut table = Table::new(name, Order::descending(order), tally::columns(label, Unit::Name, CALLS));
    for ((_, name), tally) in groups.names.iter().zip(tallies) {
        table.push(row![name].into_iter().chain(tally.values()));
    }
    table
}

pub fn sets(part: &Part, _: &Scope) -> Table {
    grouped(TableId::TEMPLATE_SETS, "Template set", "total_ns", part, BY_SET)
}

pub fn namespaces(part: &Part, _: &Scope) -> Table {
    grouped(TableId::NAMESPACES, "Namespace", "self_ns", part, BY_NAMESPACE)
}

/// Whether a name belongs to the open row, which is a template, a set or a namespace. Without one, all do.
fn belongs<'a>(part: &'a Part, scope: &'a Scope) -> impl FnMut(StringId) -> bool + 'a {
    let focus = scope.focus.as_ref();
    let mut groups = match focus.map(|focus| focus.table.as_str()) {
        Some("template-sets") => Some(Groups::new(part, BY_SET)),
        Some("namespaces") => Some(Groups::new(part, BY_NAMESPACE)),
        _ => None,
    };
    let wanted = focus.and_then(|focus| focus.get("name"));
    let exact = wanted.and_then(|wanted| part.strings.find(wanted.as_bytes()));
    move |name| match &mut groups {
        Some(groups) => {
            let group = groups.of(name);
            groups.names.get(group) == wanted
        }
        None => wanted.is_none() || exact == Some(name),
    }
}

pub fn units(part: &Part, scope: &Scope) -> Table {
    let unit = unit_of(part).expect("it applies to units");
    tally::in_unit(TableId::TEMPLATE_UNITS, unit, &unit.templates, belongs(part, scope))
}

pub fn children(part: &Part, scope: &Scope) -> Table {
    tally::inside(TableId::TEMPLATE_CHILDREN, ["Template", CALLS], part, nest_of(part), belongs(part, scope))
}

/// By set, since paths of whole names would hardly ever merge.
pub fn flame(part: &Part, _: &Scope) -> Table {
    let mut groups = Groups::new(part, BY_SET);
    tally::flame(nest_of(part), |name| groups.of(name)).into_table(TableId::FLAME_TEMPLATES, &groups.names, "")
}
