//! The built-in rules, as `rules.txt` states them.

use super::Class;
use super::pattern::{Pattern, Text};
use std::sync::LazyLock;

/// What a rule's patterns are matched against.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Name,
    Operator,
    Range,
}

/// A rule's position. Of two rules that match, the one with the lower number decides.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuleNumber(u16);

impl RuleNumber {
    pub const NONE: Self = Self(u16::MAX);
}

/// These launch any functor, so only their template arguments say what they do.
static GENERIC_LAUNCHERS: LazyLock<[Pattern; 7]> = LazyLock::new(|| {
    [
        "cutlass*::kernel$",
        "cutlass*::kernel2$",
        "cutlass*::device_kernel$",
        "kentry$",
        "elementwise_kernel",
        "multi_tensor_apply_kernel$",
        "trampoline_kernel$",
    ]
    .map(Pattern::new)
});

struct Rule {
    class: Class,
    subject: Subject,
    patterns: Vec<Pattern>,
    exceptions: Vec<Pattern>,
}

impl Rule {
    fn matches(&self, text: &Text<'_>) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(text))
            && !self.exceptions.iter().any(|exception| exception.matches(text))
    }
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let mut rules: Vec<Rule> = Vec::new();
    for line in include_str!("rules.txt").lines().filter(|line| !line.trim_start().starts_with('#')) {
        let mut words = line.split_whitespace();
        if !line.starts_with(' ')
            && let (Some(class), Some(subject)) = (words.next(), words.next())
        {
            let class = Class::built_in(class).expect("rules.txt names only the built-in classes");
            let subject = match subject {
                "operator" => Subject::Operator,
                "range" => Subject::Range,
                _ => Subject::Name,
            };
            rules.push(Rule { class, subject, patterns: Vec::new(), exceptions: Vec::new() });
        }
        let Some(rule) = rules.last_mut() else { continue };
        for word in words {
            match word.strip_prefix('!') {
                Some(exception) => rule.exceptions.push(Pattern::new(exception)),
                None => rule.patterns.push(Pattern::new(word)),
            }
        }
    }
    rules
});

/// The function's name with its namespaces, in lower case. Template arguments and parameters are dropped, because they
/// name types from other libraries.
pub fn function_name(kernel: &str) -> String {
    let mut outside = String::new();
    let (mut parentheses, mut angles) = (0usize, 0usize);
    for letter in kernel.chars() {
        match letter {
            '(' => parentheses += 1,
            ')' => parentheses = parentheses.saturating_sub(1),
            _ if parentheses > 0 => {}
            '<' => angles += 1,
            '>' => angles = angles.saturating_sub(1),
            '[' if angles == 0 && !outside.is_empty() => break,
            _ if angles == 0 => outside.push(letter.to_ascii_lowercase()),
            _ => {}
        }
    }
    // The return type comes first, and an anonymous namespace leaves its colons behind.
    let last_word = outside.split_whitespace().rfind(|&word| word != "const").unwrap_or_default();
    let function = last_word.trim_start_matches("::").trim_end_matches(".kd").replace("::::", "::");
    let text = Text::new(&function);
    let is_generic = GENERIC_LAUNCHERS.iter().any(|launcher| launcher.matches(&text));
    if is_generic { kernel.to_ascii_lowercase() } else { function }
}

/// `text` must be in lower case.
pub fn first_match(subject: Subject, text: &str) -> RuleNumber {
    let text = Text::new(text);
    let position = RULES.iter().position(|rule| rule.subject == subject && rule.matches(&text));
    position.map_or(RuleNumber::NONE, |position| RuleNumber(position as u16))
}

pub fn class_of_rule(number: RuleNumber) -> Class {
    RULES.get(usize::from(number.0)).map_or(Class::OTHER, |rule| rule.class)
}
