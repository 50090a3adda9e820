//! Shortening long C++ names so that what tells them apart stays visible.

use foldhash::{HashMap, HashSet};

/// Names up to this long are left as they are.
const FITS: usize = 56;
/// No label is longer.
const LONGEST: usize = 160;
/// How much of the template arguments is quoted.
const QUOTED: usize = 48;
/// They say nothing of what a kernel does.
const KEYWORDS: [&str; 7] = ["const", "decltype", "lambda", "nullptr", "operator", "unsigned", "void"];

/// A label for each name, which differs from the others' wherever the names do.
pub fn short_names(names: &[&str]) -> Vec<String> {
    let mut labels: Vec<String> =
        names.iter().map(|&name| if name.len() <= FITS { name.into() } else { compact(name) }).collect();
    let mut by_function: HashMap<String, Vec<usize>> = HashMap::default();
    for (at, label) in labels.iter().enumerate() {
        if let Some((function, _)) = label.split_once('<').filter(|(function, _)| is_function(function)) {
            by_function.entry(function.into()).or_default().push(at);
        }
    }
    for (function, overloads) in by_function {
        quote_rare_arguments(&function, &overloads, &mut labels);
    }
    labels.iter_mut().for_each(|label| *label = clip(label));
    separate_equal_labels(names, &mut labels);
    labels
}

/// A name without its template arguments, parameters and generated suffix, which recompiling may change.
pub fn name_stem(name: &str) -> String {
    let symbol = name.replace("(anonymous namespace)::", "");
    let mut stem = symbol.split(['<', '(']).next().filter(|head| is_function(head)).unwrap_or(&symbol).trim_end();
    let is_generated = |word: &str| {
        word.starts_with(|letter: char| letter.is_ascii_digit())
            && word.chars().all(|letter| letter.is_ascii_hexdigit())
    };
    while let Some((front, _)) =
        stem.rsplit_once(['_', '.']).filter(|(front, last)| !front.is_empty() && is_generated(last))
    {
        stem = front;
    }
    stem.into()
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Whether what stands before a bracket can be a C++ name, rather than a path or a Python frame.
fn is_function(head: &str) -> bool {
    !head.is_empty() && !head.contains(['/', '\\', '.']) && !head.contains(": ")
}

/// Demanglers write a return type before function templates, such as `void` or `std::enable_if<(N > 0), void>::type`.
fn without_return_type(symbol: &str) -> &str {
    let has_parameters = symbol.ends_with(')');
    let after_trait = symbol.find(">::type ").filter(|&at| has_parameters && symbol[..at].contains("enable_if<"));
    match after_trait.filter(|_| !symbol.starts_with("void ")) {
        Some(at) => &symbol[at + ">::type ".len()..],
        None => symbol.strip_prefix("void ").unwrap_or(symbol),
    }
}

/// Drops the return type, namespaces and the parameter list from what looks like a C++ symbol.
fn compact(name: &str) -> String {
    let symbol = name.replace("(anonymous namespace)::", "");
    let symbol = without_return_type(&symbol);
    let head = symbol.split(['<', '(']).next().unwrap_or_default();
    // `enumerate(DataLoader)#next` has brackets too, but does not end as a signature or a type does.
    let ends_as_cpp = symbol.ends_with([')', '>', ']']) || symbol.ends_with(" const") || symbol.contains(">::");
    if head.len() == symbol.len() || !is_function(head) || !ends_as_cpp {
        return name.into();
    }
    let (mut text, mut depth) = (String::new(), 0usize);
    let mut letters = symbol.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '(' if depth == 0 && !text.is_empty() && !text.ends_with("operator") => break,
            ':' if letters.next_if_eq(&':').is_some() => {
                let before = text.trim_end_matches(is_word).len();
                // A class says more than its member: `Gemm::run`.
                if before == text.len() || text[before..].starts_with(char::is_uppercase) {
                    text.push_str("::");
                } else {
                    text.truncate(before);
                }
                continue;
            }
            '<' => depth += 1,
            '>' => {
                depth = depth.saturating_sub(1);
                text.truncate(text.trim_end().len());
            }
            _ => {}
        }
        text.push(letter);
    }
    text
}

/// Replaces long template arguments by those that the fewest instantiations of the function share.
fn quote_rare_arguments(function: &str, overloads: &[usize], labels: &mut [String]) {
    let words_of = |label: &str| -> Vec<String> {
        let mut seen = HashSet::default();
        let words = label[function.len()..].split(|letter| !is_word(letter));
        words
            .filter(|word| !word.is_empty() && !KEYWORDS.contains(word) && seen.insert(*word))
            .map(String::from)
            .collect()
    };
    let words: Vec<Vec<String>> = overloads.iter().map(|&at| words_of(&labels[at])).collect();
    let mut users: HashMap<&str, usize> = HashMap::default();
    words.iter().flatten().for_each(|word| *users.entry(word).or_default() += 1);
    for (&at, words) in overloads.iter().zip(&words) {
        if labels[at].len() <= FITS.max(function.len() + QUOTED / 2) {
            continue;
        }
        let mut rarest: Vec<usize> = (0..words.len()).collect();
        // Long words are names of functors and types; short ones are sizes and flags.
        rarest.sort_by_key(|&word| (users[words[word].as_str()], words[word].len() < 8));
        let mut room = QUOTED as isize;
        let mut quoted: Vec<usize> = Vec::new();
        for word in rarest.into_iter().take(3) {
            room -= words[word].len() as isize + 2;
            if room >= 0 || quoted.is_empty() {
                quoted.push(word);
            }
        }
        quoted.sort_by(usize::cmp);
        let quoted: Vec<&str> = quoted.into_iter().map(|word| words[word].as_str()).collect();
        labels[at] = format!("{function}<…{}…>", quoted.join("…"));
    }
}

/// Keeps both ends, since generated names and paths differ at the end.
fn clip(label: &str) -> String {
    if label.len() <= LONGEST {
        return label.into();
    }
    let (head, tail) = (label.floor_char_boundary(LONGEST / 2), label.ceil_char_boundary(label.len() - LONGEST / 3));
    format!("{}…{}", &label[..head], &label[tail..])
}

/// Adds to each of several equal labels the words at which its name parts from the most similar one.
fn separate_equal_labels(names: &[&str], labels: &mut [String]) {
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|&at| (&labels[at], names[at]));
    let groups: Vec<&[usize]> = order.chunk_by(|&a, &b| labels[a] == labels[b]).filter(|same| same.len() > 1).collect();
    for group in groups {
        let shared = |a: usize, b: usize| names[a].bytes().zip(names[b].bytes()).take_while(|(a, b)| a == b).count();
        let mut used: HashMap<String, usize> = HashMap::default();
        for (place, &at) in group.iter().enumerate() {
            let neighbours = [place.wrapping_sub(1), place + 1].into_iter().filter_map(|place| group.get(place));
            let name = names[at];
            let parting = name.floor_char_boundary(neighbours.map(|&other| shared(at, other)).max().unwrap_or(0));
            let word = name[..parting].trim_end_matches(is_word).len();
            let from = name.floor_char_boundary(word.max(parting.saturating_sub(12)));
            let rest = &name[parting..name.floor_char_boundary(parting + 16)];
            let excerpt = &name[from..parting + rest.find(|letter| !is_word(letter)).unwrap_or(rest.len())];
            let repeats = used.entry(excerpt.into()).or_default();
            *repeats += 1;
            labels[at] += &if *repeats == 1 { format!(" [{excerpt}]") } else { format!(" [{excerpt} #{repeats}]") };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn elementwise(functor: &str) -> String {
        format!(
            "void at::native::vectorized_elementwise_kernel<4, at::native::{functor}<float>, \
             at::detail::Array<char*, 3> >(int, at::native::{functor}<float>, at::detail::Array<char*, 3>)"
        )
    }

    #[test]
    fn the_argument_that_differs_stays_visible() {
        let labels = short_names(&[&elementwise("AddFunctor"), &elementwise("MulFunctor")]);
        assert!(labels[0].starts_with("vectorized_elementwise_kernel<…4…AddFunctor"), "{labels:?}");
        assert!(labels[1].starts_with("vectorized_elementwise_kernel<…4…MulFunctor"), "{labels:?}");
    }

    #[test]
    fn names_that_differ_deep_inside_get_short_and_distinct_labels() {
        let name = |digit| format!("{}_{digit}_{}", "é".repeat(2000), "x".repeat(2000));
        let labels = short_names(&[&name(1), &name(2)]);
        assert_ne!(labels[0], labels[1]);
        assert!(labels.iter().all(|label| label.len() < 200));
    }

    #[test]
    fn a_return_type_is_dropped() {
        let name =
            "std::enable_if<(((8)>(0)))&&vllm::_typeConvert<half>::exists, void>::type vllm::rms_norm<half, 8>(half*)";
        assert_eq!(short_names(&[name]), ["rms_norm<half, 8>"]);
    }

    #[test]
    fn operators_and_python_frames_are_left_alone() {
        let method = "<built-in method run_backward of torch._C._EngineBase object at 0x7f3a1c2e5b70>";
        let names = [
            "aten::mm",
            method,
            "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__",
            "torch/nn/modules/module.py(1747): _wrapped_call_impl_with_hooks",
        ];
        assert_eq!(short_names(&names), names);
    }
}
