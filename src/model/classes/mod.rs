//! Gives each kernel a class: by the user's own rules first, and then by those in `rules.txt`.

mod pattern;
mod rules;

use super::intervals::Intervals;
use super::{ActivityKind, Derived, Part, SpanKind};
use crate::base::StringId;
use crate::run::{CLASS_NAMES, ClassRule};
use foldhash::HashMap;
use regex_lite::{Regex, RegexBuilder};
use rules::{RuleNumber, Subject, class_of_rule, first_match, function_name};

/// A position in [`CLASS_NAMES`] or, past its end, in the user's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class(u16);

impl Class {
    pub const COMMUNICATION: Self = Self(3);
    pub const NORMALIZATION: Self = Self(4);
    pub const ATTENTION: Self = Self(1);
    pub const OTHER: Self = Self(9);

    fn built_in(name: &str) -> Option<Self> {
        CLASS_NAMES.iter().position(|&known| known == name).map(|position| Self(position as u16))
    }

    pub fn name(self, own_rules: &[ClassRule]) -> &str {
        match usize::from(self.0).checked_sub(CLASS_NAMES.len()) {
            Some(position) => &own_rules[position].class,
            None => CLASS_NAMES[usize::from(self.0)],
        }
    }
}

/// What a kernel's name says of its class.
#[derive(Clone, Copy)]
enum NameMatch {
    OwnRule(Class),
    /// An earlier rule about the operator or a range may still overrule it.
    BuiltIn(RuleNumber),
}

/// The user's rules, ready to match.
pub struct Classifier(Vec<(Class, String, Option<Regex>)>);

impl Classifier {
    pub fn new(own_rules: &[ClassRule]) -> Self {
        let compiled = own_rules.iter().map(|rule| {
            let first_of_class = own_rules.iter().position(|other| other.class == rule.class).unwrap_or_default();
            let class = Class::built_in(&rule.class).unwrap_or(Class((CLASS_NAMES.len() + first_of_class) as u16));
            // A name that is pasted whole has brackets and stars, so it counts as plain text too.
            let expression = RegexBuilder::new(&rule.pattern).case_insensitive(true).build().ok();
            (class, rule.pattern.to_lowercase(), expression)
        });
        Self(compiled.collect())
    }

    fn match_name(&self, kernel: &str) -> NameMatch {
        for (class, text, expression) in &self.0 {
            if kernel.to_lowercase().contains(text) || expression.as_ref().is_some_and(|it| it.is_match(kernel)) {
                return NameMatch::OwnRule(*class);
            }
        }
        NameMatch::BuiltIn(first_match(Subject::Name, &function_name(kernel)))
    }

    /// For a kernel of which nothing but the name is known.
    pub fn class_of(&self, kernel: &str) -> Class {
        match self.match_name(kernel) {
            NameMatch::OwnRule(class) => class,
            NameMatch::BuiltIn(rule) => class_of_rule(rule),
        }
    }
}

/// Whether the built-in rules take a kernel of this name to move data between GPUs, or to wait for other GPUs.
pub fn is_communication(kernel: &str) -> bool {
    Classifier::new(&[]).class_of(kernel) == Class::COMMUNICATION
}

impl Part {
    pub fn class_name(&self, class: Class) -> &str {
        class.name(&self.class_rules)
    }

    /// Whether an activity is a kernel that moves data between GPUs.
    #[inline]
    pub fn communicates(&self, row: usize) -> bool {
        self.activities.class[row] == Class::COMMUNICATION
    }

    /// Classifies the kernels again if the rules are new. Much that is derived depends on what is communication.
    pub fn use_class_rules(&mut self, own_rules: &[ClassRule]) {
        if self.class_rules != own_rules {
            self.class_rules = own_rules.to_vec();
            self.derived = Derived::default();
            self.classify();
        }
    }

    /// The activities must be attributed already.
    pub fn classify(&mut self) {
        if self.activities.is_empty() {
            return;
        }
        let classifier = Classifier::new(&self.class_rules);
        let ranges = self.ranges_with_rules();
        let Self { activities, strings, spans, .. } = self;
        // Each has one more place, for no name and for no operator.
        let mut by_name: Vec<Option<NameMatch>> = vec![None; strings.len() + 1];
        let mut by_operator: Vec<Option<RuleNumber>> = vec![None; strings.len() + 1];
        let place = |id: StringId| id.index().min(strings.len());
        for row in 0..activities.len() {
            if activities.kind[row] == ActivityKind::Memory {
                continue;
            }
            let (name, operator) = (activities.name[row], activities.operator[row]);
            let name_match = *by_name[place(name)].get_or_insert_with(|| classifier.match_name(strings.text(name)));
            let name_rule = match name_match {
                NameMatch::OwnRule(class) => {
                    activities.class[row] = class;
                    continue;
                }
                NameMatch::BuiltIn(rule) => rule,
            };
            let match_operator = || first_match(Subject::Operator, &strings.text(operator).to_ascii_lowercase());
            let mut rule = name_rule.min(*by_operator[place(operator)].get_or_insert_with(match_operator));
            if let Some(call) = activities.launch[row].get() {
                for ((range_rule, track), times) in &ranges {
                    if *track == spans.track[call] && times.contains(spans.start[call]) {
                        rule = rule.min(*range_rule);
                    }
                }
            }
            activities.class[row] = class_of_rule(rule);
        }
    }

    /// For each rule about ranges and each track, the times in which such a range is open.
    fn ranges_with_rules(&self) -> Vec<((RuleNumber, u32), Intervals)> {
        let Self { spans, strings, .. } = self;
        let mut by_name: Vec<Option<RuleNumber>> = vec![None; strings.len()];
        let mut times: HashMap<(RuleNumber, u32), Vec<(i64, i64)>> = HashMap::default();
        for (row, (&kind, &name)) in spans.kind.iter().zip(&spans.name).enumerate() {
            if matches!(kind, SpanKind::Annotation | SpanKind::Operator) {
                let match_range = || first_match(Subject::Range, &strings.text(name).to_ascii_lowercase());
                let rule = *by_name[name.index()].get_or_insert_with(match_range);
                if rule != RuleNumber::NONE {
                    times.entry((rule, spans.track[row])).or_default().push((spans.start[row], spans.end(row)));
                }
            }
        }
        times.into_iter().map(|(key, times)| (key, times.into_iter().collect())).collect()
    }
}
