//! The page's tabs. Each is a question that people bring, and holds the screens that answer it.

use super::{Role, VIEWS, table_info, table_title, tables, view_named};
use crate::run::Run;
use crate::table::TableId;

struct Group {
    title: &'static str,
    question: &'static str,
    /// Tables and views. The tab opens on the first that a run has.
    screens: &'static [TableId],
}

/// The first also holds the overview itself.
const GROUPS: &[Group] = &[
    Group {
        title: "Overview",
        question: "Where does the time go?",
        screens: &[TableId::PHASES, TableId::DEVICES, TableId::FLAME],
    },
    Group {
        title: "Code",
        question: "Which instructions take the cycles?",
        screens: &[TableId::ISA, TableId::WAITS, TableId::BLOCKS, TableId::SOURCE_LINES],
    },
    Group { title: "Waves", question: "How did the waves run?", screens: &[TableId::WAVES, TableId::ENGINES] },
    Group {
        title: "Kernels",
        question: "Which kernels take the time, and how well do they run?",
        screens: &[
            TableId::KERNELS,
            TableId::CLASSES,
            TableId::LAUNCHES,
            TableId::EFFICIENCY,
            TableId::REPLAY,
            TableId::REGIONS,
            TableId::COUNTER_RANGES,
            TableId::KERNEL_METRICS,
        ],
    },
    Group {
        title: "Model",
        question: "Which part of the program launches them?",
        screens: &[
            TableId::HLO_OPS,
            TableId::HLO_CATEGORIES,
            TableId::HLO_METRICS,
            TableId::ITERATIONS,
            TableId::MODULE_TYPES,
            TableId::MODULES,
            TableId::OPERATORS,
            TableId::OPERATOR_SHAPES,
            TableId::ANNOTATIONS,
            TableId::STEPS,
            TableId::MEMORY,
        ],
    },
    Group {
        title: "Communication",
        question: "What does moving data cost, and which rank is late?",
        screens: &[TableId::COLLECTIVES, TableId::RANKS, TableId::PROCESSES, TableId::COPIES],
    },
    Group {
        title: "Build",
        question: "Which files and steps take the time?",
        screens: &[TableId::UNITS, TableId::BUILD_STEPS, TableId::LINKS],
    },
    Group { title: "Headers", question: "Which includes are expensive?", screens: &[TableId::HEADERS] },
    Group {
        title: "Templates",
        question: "Which instantiations are expensive?",
        screens: &[TableId::TEMPLATES, TableId::TEMPLATE_SETS, TableId::NAMESPACES],
    },
    Group {
        title: "Functions",
        question: "What does the optimiser spend its time on?",
        screens: &[TableId::FUNCTIONS],
    },
    Group {
        title: "Host",
        question: "What does the host do, and does the GPU wait for it?",
        screens: &[TableId::IDLE, TableId::SYNCS, TableId::STREAMS, TableId::SPANS, TableId::MARKS],
    },
    Group { title: "Timeline", question: "What happened when?", screens: &[TableId::TIMELINE] },
    Group { title: "SQL", question: "What else would you ask?", screens: &[TableId::SQL] },
];

/// Takes what no group names, such as the tables of a summary from a later release.
const OTHERS: Group = Group { title: "More", question: "What else does the run hold?", screens: &[] };

/// A group with the screens that one run has.
#[derive(Clone, Debug, PartialEq)]
pub struct Tab {
    pub title: &'static str,
    pub question: &'static str,
    /// Each with its title. The overview has no id.
    pub screens: Vec<(Option<TableId>, &'static str)>,
}

/// Whether a run has this table or view to show. With a baseline, only what can be compared is shown.
pub fn has_screen(run: &Run, id: TableId) -> bool {
    if let Some(view) = view_named(id) {
        return (view.is_offered)(run);
    }
    let info = table_info(id);
    let is_shown = match &run.baseline {
        Some(before) => before.has(id) && info.is_some_and(|info| info.role == Role::Aggregate),
        None => info.is_none_or(|info| info.has_tab()),
    };
    is_shown && run.has(id)
}

pub fn screen_title(id: TableId) -> &'static str {
    view_named(id).map_or(table_title(id), |view| view.title)
}

pub fn tabs(run: &Run) -> Vec<Tab> {
    let known = tables().map(|info| info.id).chain(VIEWS.iter().map(|view| view.id));
    let unknown = run.tables.iter().copied().filter(|&id| table_info(id).is_none());
    let is_ungrouped = |id: &TableId| GROUPS.iter().all(|group| !group.screens.contains(id));
    let ungrouped: Vec<TableId> = known.chain(unknown).filter(is_ungrouped).collect();

    let mut tabs = Vec::new();
    for (group, ids) in GROUPS.iter().map(|group| (group, group.screens)).chain([(&OTHERS, &ungrouped[..])]) {
        let offered = ids.iter().filter(|&&id| has_screen(run, id));
        let mut screens: Vec<_> = offered.map(|&id| (Some(id), screen_title(id))).collect();
        // A tab with one screen says more by that screen's name.
        let title = match screens[..] {
            _ if tabs.is_empty() => group.title,
            [] => continue,
            [(_, only)] => only,
            _ => group.title,
        };
        if tabs.is_empty() {
            screens.insert(0, (None, "Summary"));
        }
        tabs.push(Tab { title, question: group.question, screens });
    }
    tabs
}
