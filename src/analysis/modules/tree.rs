//! The tree of a model's modules, and where in it a launch call lies.

use super::backward::forward_operators;
use crate::base::{StringId, child_path};
use crate::model::{Part, SpanKind, is_backward_node};
use foldhash::HashMap;

pub const MODULE_PREFIX: &str = "nn.Module: ";
/// A module that lies deeper counts as its ancestor. It keeps the paths of a recursive model short.
const MAX_DEPTH: usize = 64;
/// A forward operator can be a checkpoint's second run, which lies in another node. That repeats this often at most.
const MAX_HOPS: usize = 8;

pub struct Module {
    pub parent: Option<usize>,
    /// Such as `Linear_6`: the class, and a number for the instance.
    name: String,
    children: Vec<usize>,
    depth: usize,
}

impl Module {
    /// The modules among which it is numbered when the tree is folded.
    fn folding_key(&self) -> (Option<usize>, &str) {
        (self.parent.filter(|_| self.children.is_empty()), self.class())
    }

    fn class(&self) -> &str {
        self.name.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end_matches('_')
    }
}

/// Parents come before their children, and siblings in the order of their first calls.
pub struct ModuleTree<'a> {
    part: &'a Part,
    pub modules: Vec<Module>,
    module_of_span: HashMap<usize, usize>,
    forward_operators: HashMap<usize, usize>,
}

/// Where a launch call belongs in the model.
pub struct Position {
    pub module: Option<usize>,
    pub is_backward: bool,
    /// The call itself or, in the backward pass, the forward operator. The user's code lies around it.
    pub origin: usize,
}

impl<'a> ModuleTree<'a> {
    pub fn of(part: &'a Part) -> Self {
        let Part { spans, strings, .. } = part;
        let is_module: Vec<bool> = strings.iter().map(|(_, name)| name.starts_with(MODULE_PREFIX)).collect();
        let mut tree = Self {
            part,
            modules: Vec::new(),
            module_of_span: HashMap::default(),
            forward_operators: forward_operators(part),
        };
        let calls = (0..spans.len()).filter(|&span| is_module[spans.name[span].index()]);
        // With checkpointing a module runs again in the backward pass, without its parents.
        let (again, forward): (Vec<usize>, Vec<usize>) = calls.partition(|&span| tree.lies_in_backward(span));
        let mut by_parent: HashMap<(Option<usize>, StringId), usize> = HashMap::default();
        let mut by_instance: HashMap<StringId, usize> = HashMap::default();
        let first_run_again = forward.len();
        for (position, span) in forward.into_iter().chain(again).enumerate() {
            let name = spans.name[span];
            let parent = part.ancestors(span).find_map(|outer| tree.module_of_span.get(&outer).copied());
            let in_forward = by_instance.get(&name).copied().filter(|_| position >= first_run_again);
            let too_deep = parent.filter(|&parent| tree.modules[parent].depth == MAX_DEPTH);
            let known = by_parent.get(&(parent, name)).copied().or(in_forward).or(too_deep);
            let module = known.unwrap_or_else(|| tree.add(parent, &strings.text(name)[MODULE_PREFIX.len()..]));
            by_parent.insert((parent, name), module);
            by_instance.entry(name).or_insert(module);
            tree.module_of_span.insert(span, module);
        }
        tree
    }

    fn add(&mut self, parent: Option<usize>, name: &str) -> usize {
        let module = self.modules.len();
        let depth = parent.map_or(0, |parent| self.modules[parent].depth + 1);
        self.modules.push(Module { parent, name: name.into(), children: Vec::new(), depth });
        if let Some(parent) = parent {
            self.modules[parent].children.push(module);
        }
        module
    }

    fn lies_in_backward(&self, span: usize) -> bool {
        let Part { spans, strings, .. } = self.part;
        self.part
            .ancestors(span)
            .any(|outer| spans.kind[outer] == SpanKind::Operator && is_backward_node(strings.text(spans.name[outer])))
    }

    pub fn position_of(&self, call: usize) -> Position {
        let mut position = Position { module: None, is_backward: self.lies_in_backward(call), origin: call };
        for _ in 0..MAX_HOPS {
            let is_known =
                |span: &usize| self.module_of_span.contains_key(span) || self.forward_operators.contains_key(span);
            let Some(span) = self.part.ancestors(position.origin).find(is_known) else { break };
            match self.forward_operators.get(&span) {
                Some(&operator) => position.origin = operator,
                None => return Position { module: Some(self.module_of_span[&span]), ..position },
            }
        }
        position
    }

    fn paths_from(&self, names: impl Fn(usize) -> String) -> Vec<String> {
        let mut paths: Vec<String> = Vec::with_capacity(self.modules.len());
        for (position, module) in self.modules.iter().enumerate() {
            paths.push(child_path(module.parent.map_or("", |parent| &paths[parent]), &names(position)));
        }
        paths
    }

    pub fn paths(&self) -> Vec<String> {
        self.paths_from(|module| self.modules[module].name.clone())
    }

    /// Paths without the instances' numbers, in which repeated layers coincide.
    ///
    /// Modules of one class are layers if they have children of the same classes. Siblings without children, such as the
    /// three projections of attention, have different jobs and are told apart by their order.
    pub fn folded_paths(&self) -> Vec<String> {
        type Variants<'a> = Vec<Vec<&'a str>>;
        let mut variants: HashMap<(Option<usize>, &str), Variants> = HashMap::default();
        let mut numbers = Vec::with_capacity(self.modules.len());
        for module in &self.modules {
            let children: Vec<&str> = module.children.iter().map(|&child| self.modules[child].class()).collect();
            let known = variants.entry(module.folding_key()).or_default();
            let same = known.iter().position(|other| *other == children && !children.is_empty());
            numbers.push(same.unwrap_or(known.len()) + 1);
            if same.is_none() {
                known.push(children);
            }
        }
        self.paths_from(|position| {
            let module = &self.modules[position];
            match variants[&module.folding_key()].len() {
                1 => module.class().into(),
                _ => format!("{} #{}", module.class(), numbers[position]),
            }
        })
    }
}
