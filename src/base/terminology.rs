//! Each programming model's words for the same things. Labels are written in CUDA's.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Terminology {
    #[default]
    Cuda,
    OpenCl,
    Hip,
}

/// CUDA, OpenCL and HIP.
const TERMS: &[[&str; 3]] = &[
    ["shared memory", "local memory", "LDS"],
    ["thread", "work-item", "work-item"],
    ["warp", "subgroup", "wavefront"],
    ["block", "work-group", "workgroup"],
    ["grid", "NDRange", "grid"],
    ["SM", "CU", "CU"],
    ["tensor", "matmul", "matrix"],
];

impl Terminology {
    pub const ALL: [Self; 3] = [Self::Cuda, Self::OpenCl, Self::Hip];

    pub fn title(self) -> &'static str {
        ["CUDA", "OpenCL", "HIP"][self as usize]
    }

    /// By its title, in any case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|words| words.title().eq_ignore_ascii_case(name))
    }

    /// Replaces whole words and their plurals, and keeps a capital first letter.
    pub fn translate(self, label: &str) -> String {
        let (mut translated, mut rest) = (String::new(), label);
        while !rest.is_empty() {
            let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
            let begins = |term: &str| {
                rest.split_at_checked(term.len()).is_some_and(|(start, after)| {
                    start.eq_ignore_ascii_case(term) && !after.strip_prefix('s').unwrap_or(after).starts_with(is_word)
                })
            };
            if let Some(term) = TERMS.iter().find(|term| self != Self::Cuda && begins(term[0])) {
                let (first, others) = term[self as usize].split_at(1);
                translated += &if rest.starts_with(char::is_uppercase) { first.to_uppercase() } else { first.into() };
                translated += others;
                rest = &rest[term[0].len()..];
            }
            let word = rest.split_inclusive(|letter| !is_word(letter)).next().unwrap_or_default();
            translated += word;
            rest = &rest[word.len()..];
        }
        translated
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_change() {
        let label = "Grid of warps per SM (shared memory), sm__x, blocking";
        assert_eq!(Terminology::OpenCl.translate(label), "NDRange of subgroups per CU (local memory), sm__x, blocking");
        assert_eq!(Terminology::Hip.translate("Threads per block"), "Work-items per workgroup");
        assert_eq!(Terminology::Cuda.translate(label), label);
    }
}
