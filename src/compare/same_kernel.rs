//! Tells whether two tools mean the same kernel. Each spells a C++ name in its own way.

use crate::base::name_stem;

/// From the surest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameMatch {
    Same,
    /// One name lacks the parameters, and the rest agrees.
    WithoutParameters,
    /// Only the function's own name agrees, so it may be another instantiation.
    FunctionOnly,
}

impl NameMatch {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Same => "Same name",
            Self::WithoutParameters => "Same name, but for the parameters",
            Self::FunctionOnly => "Uncertain: only the function's name agrees",
        }
    }
}

/// A kernel's name in the forms in which it is compared.
pub struct KernelName {
    whole: String,
    without_parameters: String,
    function: String,
}

impl KernelName {
    pub fn new(written: &str) -> Self {
        let name = written.trim().trim_end_matches(" [clone .kd]").trim_end_matches(".kd");
        let name = name.trim_start_matches("void ").replace("(anonymous namespace)::", "").replace("<unnamed>::", "");
        // Nsight writes `(int)4` for the template argument that others write as `4`.
        let name = [("(bool)1", "true"), ("(bool)0", "false"), ("(int)", "")]
            .iter()
            .fold(name, |name, (from, to)| name.replace(from, to));
        let whole: String = name.split_whitespace().collect();
        let mut depth = 0;
        let opens_parameters = |letter: char| {
            depth += i32::from(letter == ')') - i32::from(letter == '(');
            depth == 0
        };
        let parameters = whole.ends_with(')').then(|| whole.rfind(opens_parameters)).flatten();
        let without_parameters = whole[..parameters.unwrap_or(whole.len())].to_owned();
        let function = name_stem(&without_parameters).rsplit("::").next().unwrap_or_default().to_owned();
        Self { whole, without_parameters, function }
    }

    /// A cheap test that every match passes, for tables of many long names.
    pub fn may_match(&self, written: &str) -> bool {
        written.contains(&self.function)
    }

    pub fn matches(&self, other: &Self) -> Option<NameMatch> {
        let lacks_parameters = |name: &Self| name.whole == name.without_parameters;
        if self.whole == other.whole {
            Some(NameMatch::Same)
        } else if self.without_parameters == other.without_parameters
            && (lacks_parameters(self) || lacks_parameters(other))
        {
            Some(NameMatch::WithoutParameters)
        } else {
            (self.function == other.function && !self.function.is_empty()).then_some(NameMatch::FunctionOnly)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{KernelName, NameMatch};

    #[test]
    fn spellings_of_one_kernel_match_and_other_instantiations_are_uncertain() {
        let ours = KernelName::new("void lib::scale<float, 4, true>(float*, int)");
        let against = |name| ours.matches(&KernelName::new(name));
        assert_eq!(against("void lib::scale<float, (int)4, (bool)1>(float *, int) [clone .kd]"), Some(NameMatch::Same));
        assert_eq!(against("lib::scale<float, 4, true>"), Some(NameMatch::WithoutParameters));
        assert_eq!(against("void lib::scale<double, 4, true>(double*, int)"), Some(NameMatch::FunctionOnly));
        assert_eq!(against("scale"), Some(NameMatch::FunctionOnly));
        assert_eq!(against("lib::rescale<float, 4, true>"), None);
    }
}
