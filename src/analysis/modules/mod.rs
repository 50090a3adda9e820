//! Kernel time by `nn.Module`, and where in the model and in the user's code a kernel is launched.

mod backward;
mod tree;

use super::classes::{LaunchSum, kernels_among};
use super::filtered_part::passing_activities;
use super::kernels::tally_columns;
use super::{Analysis, Reads, Scope};
use crate::base::{PATH_SEPARATOR, StringId};
use crate::model::{ActivityKind, Part};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, row};
use foldhash::HashMap;
use tree::{MODULE_PREFIX, ModuleTree, Position};

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::MODULES, Reads::AndFilters, has_modules, |part, scope| {
        modules(TableId::MODULES, part, scope)
    }),
    Analysis::new(TableId::MODULE_TYPES, Reads::AndFilters, has_modules, |part, scope| {
        modules(TableId::MODULE_TYPES, part, scope)
    }),
    Analysis::new(TableId::MODULE_KERNELS, Reads::AndFilters, has_modules, kernels_of_module),
    Analysis::new(TableId::KERNEL_ORIGINS, Reads::AndFilters, |part| part.has_operators && has_kernels(part), origins),
];

const NO_MODULE: &str = "(in no module)";
/// The frames of these packages are never the user's. The recorded paths do not tell what is installed.
const FRAMEWORK: &str = "torch triton threading.py contextlib.py functools.py runpy.py multiprocessing concurrent asyncio \
    apex flash_attn flashinfer aiter xformers transformer_engine einops sgl_kernel triton_kernels";
/// The frames of these stand in where the user's own code is only a script around them.
const MODEL_LIBRARIES: &str = "transformers diffusers timm torchvision torchrec vllm sglang megatron deepspeed accelerate \
    lightning pytorch_lightning peft trl torchtitan ray";

fn has_kernels(part: &Part) -> bool {
    part.activities.has(ActivityKind::Kernel)
}

fn has_modules(part: &Part) -> bool {
    has_kernels(part) && part.strings.iter().any(|(_, name)| name.starts_with(MODULE_PREFIX))
}

fn passing_kernels(part: &Part, scope: &Scope) -> Vec<usize> {
    passing_activities(part, scope).rows().filter(|&row| part.activities.kind[row] == ActivityKind::Kernel).collect()
}

fn position_of(part: &Part, tree: &ModuleTree, kernel: usize) -> Option<Position> {
    part.activities.launch[kernel].get().map(|call| tree.position_of(call))
}

fn paths_for(table: TableId, tree: &ModuleTree) -> Vec<String> {
    if table == TableId::MODULE_TYPES { tree.folded_paths() } else { tree.paths() }
}

#[derive(Clone, Copy, Default)]
struct ModuleSum {
    instances: u64,
    calls: u64,
    total_ns: i128,
    self_ns: i128,
    backward_ns: i128,
}

fn modules(id: TableId, part: &Part, scope: &Scope) -> Table {
    let tree = ModuleTree::of(part);
    // The last is for the kernels outside all modules.
    let mut sums = vec![ModuleSum::default(); tree.modules.len() + 1];
    for row in passing_kernels(part, scope) {
        let position = position_of(part, &tree, row);
        let time = i128::from(part.activities.duration[row].unwrap_or(0));
        let is_backward = position.as_ref().is_some_and(|position| position.is_backward);
        let innermost = position.and_then(|position| position.module).unwrap_or(tree.modules.len());
        sums[innermost].self_ns += time;
        for module in std::iter::successors(Some(innermost), |&module| tree.modules.get(module)?.parent) {
            sums[module].calls += 1;
            sums[module].total_ns += time;
            sums[module].backward_ns += if is_backward { time } else { 0 };
        }
    }

    let paths = paths_for(id, &tree);
    let mut by_path: HashMap<&str, ModuleSum> = HashMap::default();
    for (path, sum) in paths.iter().map(String::as_str).chain([NO_MODULE]).zip(sums).filter(|(_, sum)| sum.calls > 0) {
        let folded = by_path.entry(path).or_default();
        folded.instances += 1;
        folded.calls += sum.calls;
        folded.total_ns += sum.total_ns;
        folded.self_ns += sum.self_ns;
        folded.backward_ns += sum.backward_ns;
    }
    let instances = Column::new("instances", "Instances", Unit::Count, Merge::Max);
    let backward = Column::sum("backward_ns", "In backward", Unit::Nanos);
    let has_backward = by_path.values().any(|sum| sum.backward_ns > 0);
    let columns = [
        Column::key("path", "Module", Unit::Path),
        if id == TableId::MODULE_TYPES { instances } else { instances.hidden() },
        Column::sum("calls", "Kernels", Unit::Count),
        Column::total("Kernel time"),
        Column::sum("self_ns", "Self", Unit::Nanos),
        Column::share("total_ns"),
        if has_backward { backward } else { backward.in_details() },
    ];
    let mut table = Table::new(id, Order::Tree("total_ns".into()), columns);
    for (path, sum) in by_path {
        let instances = (path != NO_MODULE).then_some(sum.instances);
        table.push(row![path, instances, sum.calls, sum.total_ns, sum.self_ns, sum.backward_ns]);
    }
    table
}

/// The kernels of the selected module and of those inside it.
fn kernels_of_module(part: &Part, scope: &Scope) -> Table {
    let tree = ModuleTree::of(part);
    let selected = scope.focus.as_ref();
    let paths = paths_for(selected.map_or(TableId::MODULES, |row| row.table), &tree);
    let wanted = selected.and_then(|row| row.get("path")).unwrap_or(NO_MODULE);
    let is_inside = |&row: &usize| {
        let module = position_of(part, &tree, row).and_then(|position| position.module);
        let rest = module.map_or(NO_MODULE, |module| &paths[module]).strip_prefix(wanted);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(PATH_SEPARATOR))
    };
    kernels_among(TableId::MODULE_KERNELS, part, passing_kernels(part, scope).into_iter().filter(is_inside))
}

/// The package of a Python frame such as `torch/nn/modules/linear.py(124): forward`. Nothing for any other span.
fn package_of(name: &str) -> Option<&str> {
    let path = &name[..name.find(".py(")? + ".py".len()];
    let installed = ["site-packages/", "dist-packages/"].iter().find_map(|folder| Some(path.split_once(folder)?.1));
    // Inductor's generated files are named by a hash.
    let is_generated = path.contains("torchinductor") || path.contains("inductor_cache") || path.starts_with('<');
    installed.unwrap_or(path).split('/').next().filter(|_| !is_generated)
}

/// The innermost frame of the model's own code around a span, and that of the user's, where those differ.
fn functions_around(part: &Part, span: usize) -> [StringId; 2] {
    let innermost_outside = |packages: &[&str]| {
        let is_outside =
            |package: &str| packages.iter().flat_map(|list| list.split_whitespace()).all(|known| known != package);
        let mut names = part.ancestors(span).map(|outer| part.spans.name[outer]);
        names.find(|&name| package_of(part.strings.text(name)).is_some_and(is_outside)).unwrap_or(StringId::NONE)
    };
    let (model, user) = (innermost_outside(&[FRAMEWORK]), innermost_outside(&[FRAMEWORK, MODEL_LIBRARIES]));
    if user.is_some() { [user, if model == user { StringId::NONE } else { model }] } else { [model, StringId::NONE] }
}

/// Where the selected kernel is launched.
fn origins(part: &Part, scope: &Scope) -> Table {
    let Part { activities, strings, .. } = part;
    let wanted = scope.focus.as_ref().and_then(|row| row.get("name")).map(|name| strings.find(name.as_bytes()));
    let tree = ModuleTree::of(part);
    let paths = tree.folded_paths();
    let mut sums: HashMap<([StringId; 4], Option<&str>), LaunchSum> = HashMap::default();
    for row in passing_kernels(part, scope)
        .into_iter()
        .filter(|&row| wanted.is_none_or(|name| name == Some(activities.name[row])))
    {
        let position = position_of(part, &tree, row);
        let [function, library] =
            position.as_ref().map_or([StringId::NONE; 2], |position| functions_around(part, position.origin));
        let module = position.and_then(|position| position.module).map(|module| paths[module].as_str());
        let key = ([activities.operator[row], activities.shapes[row], function, library], module);
        sums.entry(key).or_default().add(activities.duration[row]);
    }

    let has = |position: usize| sums.keys().any(|(labels, _)| labels[position].is_some());
    let shown_if = |is_known: bool, column: Column| if is_known { column } else { column.in_details() };
    let key_columns = [
        Column::key("name", "Operator", Unit::Name),
        shown_if(has(1), Column::key("shapes", "Input shapes", Unit::Text)),
        shown_if(has(2), Column::key("function", "Python function", Unit::Text)),
        shown_if(has(3), Column::key("library_function", "Through", Unit::Text)),
        shown_if(sums.keys().any(|(_, module)| module.is_some()), Column::key("module", "Module", Unit::Text)),
    ];
    let columns = key_columns.into_iter().chain(tally_columns("Calls", "Total"));
    let mut table = Table::new(TableId::KERNEL_ORIGINS, Order::descending("total_ns"), columns);
    for ((labels, module), sum) in sums {
        // The innermost names say most, and a cell is cut at its end.
        let module = module.map(|path| path.rsplit(PATH_SEPARATOR).collect::<Vec<_>>().join(" in "));
        let labels = labels.map(|label| strings.get(label).into());
        table.push(labels.into_iter().chain(row![module.as_ref()]).chain(sum.values()));
    }
    table
}
