//! The tables of a software build.

use super::{Link, Panel, Role, Shape, TableInfo};

/// Whether a header is part of the C++ standard library, as `standard_ns` counts them. Only its own lack an extension
/// and are in lower case.
pub fn is_standard_header(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_named_so = name.bytes().all(|letter| letter.is_ascii_lowercase() || letter == b'_');
    is_named_so || path.contains("/c++/") || path.contains("/MSVC/")
}

const fn focused(title: &'static str, table: &'static str) -> Panel {
    Panel { title, table, shape: Shape::Grid, link: Link::Focus }
}

const fn matching(title: &'static str, table: &'static str, pairs: &'static [(&str, &str)]) -> Panel {
    Panel { title, table, shape: Shape::Grid, link: Link::Matching(pairs) }
}

const fn detail(name: &'static str, title: &'static str, about: &'static str) -> TableInfo {
    TableInfo::new(name, title, Role::Detail, about)
}

const fn excerpt(name: &'static str, of: &'static str, title: &'static str, about: &'static str) -> TableInfo {
    TableInfo { opens: Some(of), ..detail(name, title, about) }
}

const INSTANTIATED_BY: Panel = focused("Units that instantiate it", "template-units");
const INSTANTIATES: Panel = focused("What it instantiates in turn", "template-children");

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 60,
        charts: &[Panel { title: "Unit times", table: "units", shape: Shape::Histogram("total_ns"), link: Link::All }],
        details: &[
            Panel { shape: Shape::Breakdown, ..focused("Phases", "unit-phases") },
            focused("", "unit-phases"),
            super::views::OWN_TIMELINE,
            focused("Headers", "unit-headers"),
            focused("Templates", "unit-templates"),
            focused("Functions", "unit-functions"),
        ],
        ..TableInfo::new(
            "units",
            "Units",
            Role::Aggregate,
            "Each compiler process, in wall time. Headers and templates overlap: a header's time includes the \
             templates that it instantiates.",
        )
    },
    TableInfo {
        details: &[
            focused("Include chains that bring it in", "include-chains"),
            focused("What it includes", "header-children"),
            focused("Units that parse it", "header-units"),
        ],
        ..TableInfo::new(
            "headers",
            "Headers",
            Role::Aggregate,
            "Inclusive time holds the headers that a header includes; self time does not. A header's cost lands on \
             the first to include it in each unit.",
        )
    },
    TableInfo {
        details: &[INSTANTIATED_BY, INSTANTIATES],
        ..TableInfo::new(
            "templates",
            "Templates",
            Role::Aggregate,
            "Each instantiation, over all units. Inclusive time holds what it instantiates; self times add up. \
             Repeated is the time beyond the one unit in which it took longest. Units for different targets cannot \
             share an instantiation.",
        )
    },
    TableInfo {
        details: &[matching("Instantiations", "templates", &[("set", "name")]), INSTANTIATED_BY, INSTANTIATES],
        ..TableInfo::new(
            "template-sets",
            "Template sets",
            Role::Aggregate,
            "Each template, whatever its arguments. Time inside another instantiation of the same set counts once.",
        )
    },
    TableInfo {
        details: &[matching("Instantiations", "templates", &[("namespace", "name")]), INSTANTIATED_BY],
        ..TableInfo::new(
            "namespaces",
            "Namespaces",
            Role::Aggregate,
            "Template time by outermost namespace. Self times add up to the time in templates.",
        )
    },
    TableInfo::new(
        "functions",
        "Functions",
        Role::Aggregate,
        "The back end's time for each function, over all units. Passes over a whole module are in none.",
    ),
    TableInfo {
        lead: 30,
        opens: Some("build-steps"),
        charts: &[Panel {
            title: "Steps running at once in the last run",
            table: "build-activity",
            shape: Shape::Series,
            link: Link::All,
        }],
        ..TableInfo::new(
            "build-steps",
            "Build steps",
            Role::Aggregate,
            "The latest run of each command in Ninja's log. Only the steps of the last run share a clock.",
        )
    },
    TableInfo {
        lead: 20,
        charts: &[Panel { title: "Link phases", table: "link-phases", shape: Shape::Breakdown, link: Link::All }],
        details: &[Panel { shape: Shape::Breakdown, ..focused("Phases", "link-phases") }, focused("", "link-phases")],
        ..TableInfo::new("links", "Links", Role::Aggregate, "Each run of the linker, in wall time.")
    },
    TableInfo::new("link-phases", "Link phases", Role::Supporting, "The linker's main thread, over all links."),
    TableInfo::new(
        "target-templates",
        "Templates by target",
        Role::Supporting,
        "In a build for GPUs, each instantiation for the host and for each architecture.",
    ),
    TableInfo::new("includes", "Includes", Role::Supporting, "Each header by the header that includes it."),
    TableInfo::new("build-activity", "Steps at once", Role::Supporting, "Ninja's last run, in even slices."),
    detail("include-chains", "Include chains", "The headers around each header, outermost first."),
    excerpt("header-children", "headers", "Headers", "What a header includes directly."),
    excerpt("header-units", "units", "Units", "The units that parse a header."),
    excerpt("template-units", "units", "Units", "The units that instantiate a template."),
    excerpt("template-children", "templates", "Templates", "What a template instantiates directly."),
    detail("unit-phases", "Phases", "The phases of one unit."),
    excerpt("unit-templates", "templates", "Templates", "The templates of one unit."),
    excerpt("unit-headers", "headers", "Headers", "The headers of one unit."),
    excerpt("unit-functions", "functions", "Functions", "The functions of one unit."),
];
