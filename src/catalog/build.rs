//! The tables of a software build.

use super::{Link, Panel, Role, Shape, TableInfo};
use crate::table::TableId;

/// Whether a header is part of the C++ standard library, as `standard_ns` counts them. Only its own lack an extension
/// and are in lower case.
pub fn is_standard_header(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_named_so = name.bytes().all(|letter| letter.is_ascii_lowercase() || letter == b'_');
    is_named_so || path.contains("/c++/") || path.contains("/MSVC/")
}

/// The path of each header in a row of the table `include-chains`, outermost first.
pub fn headers_in_chain(chain: &str) -> impl Iterator<Item = &str> {
    chain.split(" → ").filter(|path| !path.is_empty())
}

const fn focused(title: &'static str, table: TableId) -> Panel {
    Panel { title, table, shape: Shape::Grid, link: Link::SelectedRow }
}

const fn matching(title: &'static str, table: TableId, pairs: &'static [(&str, &str)]) -> Panel {
    Panel { title, table, shape: Shape::Grid, link: Link::Matching(pairs) }
}

const fn detail(name: TableId, title: &'static str, about: &'static str) -> TableInfo {
    TableInfo::new(name, title, Role::Detail, about)
}

const fn excerpt(name: TableId, of: TableId, title: &'static str, about: &'static str) -> TableInfo {
    TableInfo { opens: Some(of), ..detail(name, title, about) }
}

const INSTANTIATED_BY: Panel = focused("Units that instantiate it", TableId::TEMPLATE_UNITS);
const INSTANTIATES: Panel = focused("What it instantiates in turn", TableId::TEMPLATE_CHILDREN);

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 60,
        charts: &[Panel {
            title: "Unit times",
            table: TableId::UNITS,
            shape: Shape::Histogram("total_ns"),
            link: Link::All,
        }],
        details: &[
            Panel { shape: Shape::Breakdown, ..focused("Phases", TableId::UNIT_PHASES) },
            focused("", TableId::UNIT_PHASES),
            super::views::OWN_TIMELINE,
            focused("Headers", TableId::UNIT_HEADERS),
            focused("Templates", TableId::UNIT_TEMPLATES),
            focused("Functions", TableId::UNIT_FUNCTIONS),
        ],
        ..TableInfo::new(
            TableId::UNITS,
            "Units",
            Role::Aggregate,
            "Each compiler process, in wall time. Headers and templates overlap: a header's time includes the \
             templates that it instantiates.",
        )
    },
    TableInfo {
        details: &[
            focused("Include chains that bring it in", TableId::INCLUDE_CHAINS),
            focused("What it includes", TableId::HEADER_CHILDREN),
            focused("Units that parse it", TableId::HEADER_UNITS),
        ],
        ..TableInfo::new(
            TableId::HEADERS,
            "Headers",
            Role::Aggregate,
            "Inclusive time holds the headers that a header includes; self time does not. A header's cost lands on \
             the first to include it in each unit.",
        )
    },
    TableInfo {
        details: &[INSTANTIATED_BY, INSTANTIATES],
        ..TableInfo::new(
            TableId::TEMPLATES,
            "Templates",
            Role::Aggregate,
            "Each instantiation, over all units. Inclusive time holds what it instantiates; self times add up. \
             Repeated is the time beyond the one unit in which it took longest. Units for different targets cannot \
             share an instantiation.",
        )
    },
    TableInfo {
        details: &[matching("Instantiations", TableId::TEMPLATES, &[("set", "name")]), INSTANTIATED_BY, INSTANTIATES],
        ..TableInfo::new(
            TableId::TEMPLATE_SETS,
            "Template sets",
            Role::Aggregate,
            "Each template, whatever its arguments. Time inside another instantiation of the same set counts once.",
        )
    },
    TableInfo {
        details: &[matching("Instantiations", TableId::TEMPLATES, &[("namespace", "name")]), INSTANTIATED_BY],
        ..TableInfo::new(
            TableId::NAMESPACES,
            "Namespaces",
            Role::Aggregate,
            "Template time by outermost namespace. Self times add up to the time in templates.",
        )
    },
    TableInfo::new(
        TableId::FUNCTIONS,
        "Functions",
        Role::Aggregate,
        "The back end's time for each function, over all units. Passes over a whole module are in none.",
    ),
    TableInfo {
        lead: 30,
        opens: Some(TableId::BUILD_STEPS),
        charts: &[Panel {
            title: "Steps running at once in the last run",
            table: TableId::BUILD_ACTIVITY,
            shape: Shape::Series,
            link: Link::All,
        }],
        ..TableInfo::new(
            TableId::BUILD_STEPS,
            "Build steps",
            Role::Aggregate,
            "The latest run of each command in Ninja's log. Only the steps of the last run share a clock.",
        )
    },
    TableInfo {
        lead: 20,
        charts: &[Panel {
            title: "Link phases",
            table: TableId::LINK_PHASES,
            shape: Shape::Breakdown,
            link: Link::All,
        }],
        details: &[
            Panel { shape: Shape::Breakdown, ..focused("Phases", TableId::LINK_PHASES) },
            focused("", TableId::LINK_PHASES),
        ],
        ..TableInfo::new(TableId::LINKS, "Links", Role::Aggregate, "Each run of the linker, in wall time.")
    },
    TableInfo::new(TableId::LINK_PHASES, "Link phases", Role::Supporting, "The linker's main thread, over all links."),
    TableInfo::new(
        TableId::TARGET_TEMPLATES,
        "Templates by target",
        Role::Supporting,
        "In a build for GPUs, each instantiation for the host and for each architecture.",
    ),
    TableInfo::new(TableId::INCLUDES, "Includes", Role::Supporting, "Each header by the header that includes it."),
    TableInfo::new(TableId::BUILD_ACTIVITY, "Steps at once", Role::Supporting, "Ninja's last run, in even slices."),
    detail(TableId::INCLUDE_CHAINS, "Include chains", "The headers around each header, outermost first."),
    excerpt(TableId::HEADER_CHILDREN, TableId::HEADERS, "Headers", "What a header includes directly."),
    excerpt(TableId::HEADER_UNITS, TableId::UNITS, "Units", "The units that parse a header."),
    excerpt(TableId::TEMPLATE_UNITS, TableId::UNITS, "Units", "The units that instantiate a template."),
    excerpt(TableId::TEMPLATE_CHILDREN, TableId::TEMPLATES, "Templates", "What a template instantiates directly."),
    detail(TableId::UNIT_PHASES, "Phases", "The phases of one unit."),
    excerpt(TableId::UNIT_TEMPLATES, TableId::TEMPLATES, "Templates", "The templates of one unit."),
    excerpt(TableId::UNIT_HEADERS, TableId::HEADERS, "Headers", "The headers of one unit."),
    excerpt(TableId::UNIT_FUNCTIONS, TableId::FUNCTIONS, "Functions", "The functions of one unit."),
];
