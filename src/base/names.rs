//! Shortening long C++ names so that what tells them apart stays visible.

use foldhash::{HashMap, HashSet};
use std::borrow::Cow;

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
    let readable: Vec<Cow<str>> = names.iter().map(|name| readable(name)).collect();
    let names: &[&str] = &readable.iter().map(|name| &**name).collect::<Vec<_>>();
    let mut labels: Vec<String> =
        names.iter().map(|&name| if name.len() <= FITS { name.into() } else { compact(name) }).collect();
    let mut by_function: HashMap<String, Vec<usize>> = HashMap::default();
    for (at, label) in labels.iter().enumerate() {
        if label.split_once('<').is_some_and(|(function, _)| is_function(function)) {
            let outside: Vec<&str> = split_arguments(label).into_iter().map(|(outside, _)| outside).collect();
            by_function.entry(outside.join("<>")).or_default().push(at);
        }
    }
    for overloads in by_function.into_values() {
        quote_rare_arguments(&overloads, &mut labels);
    }
    for label in &mut labels {
        *label = clip(label);
    }
    separate_equal_labels(names, &mut labels);
    labels
}

/// Importers leave the longest symbols mangled. The widget has no demangler, and shows those as they are.
fn readable(name: &str) -> Cow<'_, str> {
    #[cfg(feature = "readers")]
    if name.len() > FITS && name.starts_with("_Z") {
        return super::demangled(name).into();
    }
    name.into()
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
    if !name.contains([' ', '<', '('])
        && let Some(end) = end_of_path(name)
    {
        return end;
    }
    let symbol = name.replace("(anonymous namespace)::", "");
    let symbol = without_return_type(&symbol);
    let head = symbol.split(['<', '(']).next().unwrap_or_default();
    // `enumerate(DataLoader)#next` has brackets too, but does not end as a signature or a type does.
    let ends_as_cpp = symbol.ends_with([')', '>', ']']) || symbol.ends_with(" const") || symbol.contains(">::");
    if head.len() == symbol.len() || !is_function(head) || !ends_as_cpp {
        return name.into();
    }
    let (mut text, mut depth) = (String::new(), 0usize);
    // Only a function template is written with one, and so with `>(` before its parameters.
    let has_return_type = symbol.contains(">(");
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
            // What came before was a return type.
            ' ' if depth == 0 && has_return_type && !text.ends_with("operator") && !text.contains("operator ") => {
                text.clear();
                continue;
            }
            '<' if !text.ends_with("operator") && !text.ends_with("operator<") => depth += 1,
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

/// A long path without as many of its first folders as it must lose to fit.
fn end_of_path(path: &str) -> Option<String> {
    let mut ends = path.match_indices(['/', '\\']).map(|(at, _)| &path[at..]);
    let end = ends.clone().find(|end| end.len() < FITS).or(ends.next_back())?;
    (end.len() < path.len()).then(|| format!("…{end}"))
}

/// Cuts a symbol into pieces of its own name, each with the template arguments that follow it, if any do.
fn split_arguments(symbol: &str) -> Vec<(&str, Option<&str>)> {
    let mut pieces = Vec::new();
    let (mut depth, mut start, mut opening) = (0_usize, 0, 0);
    for (at, letter) in symbol.char_indices() {
        let is_operator = || symbol[..at].trim_end_matches('<').ends_with("operator");
        match letter {
            '<' if depth == 0 && is_operator() => {}
            '<' => {
                if depth == 0 {
                    opening = at;
                }
                depth += 1;
            }
            '>' if depth == 1 => {
                pieces.push((&symbol[start..opening], Some(&symbol[opening + 1..at])));
                (depth, start) = (0, at + 1);
            }
            '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    // A profiler may have cut the name inside its arguments.
    pieces.push(if depth > 0 {
        (&symbol[start..opening], Some(&symbol[opening + 1..]))
    } else {
        (&symbol[start..], None)
    });
    pieces
}

/// The distinct words of a symbol's template arguments, each with the position of its list.
fn argument_words(symbol: &str) -> Vec<(usize, String)> {
    let mut seen = HashSet::default();
    let mut words = Vec::new();
    for (list, (_, arguments)) in split_arguments(symbol).into_iter().enumerate() {
        for word in arguments.unwrap_or_default().split(|letter| !is_word(letter)) {
            if !word.is_empty() && !KEYWORDS.contains(&word) && seen.insert(word) {
                words.push((list, word.to_owned()));
            }
        }
    }
    words
}

/// Of one instantiation's words, in order, the positions of those to quote: its rarest name of a functor or type, which
/// says what it does, and the words that tell it from the other instantiations.
fn telling_words(words: &[(usize, String)], users: &HashMap<&str, usize>, instantiations: usize) -> Vec<usize> {
    let users_of = |at: usize| users[words[at].1.as_str()];
    // Long words are names of functors and types; short ones are sizes and flags.
    let is_name = |at: usize| words[at].1.len() >= 8;
    let mut rarest: Vec<usize> = (0..words.len()).collect();
    rarest.sort_by_key(|&at| (users_of(at), !is_name(at)));
    let mut quoted = Vec::from_iter(rarest.iter().copied().find(|&at| is_name(at)));
    for at in rarest {
        let is_unique = instantiations > 1 && quoted.iter().any(|&at| users_of(at) == 1);
        let tells_apart = instantiations == 1 || users_of(at) < instantiations;
        let length: usize = quoted.iter().chain([&at]).map(|&at| words[at].1.len() + 2).sum();
        let has_room = quoted.is_empty() || (length <= QUOTED && quoted.len() < 3);
        if !is_unique && tells_apart && has_room && !quoted.contains(&at) {
            quoted.push(at);
        }
    }
    quoted.sort_unstable();
    quoted
}

/// Replaces the long template arguments of one function's instantiations by a few of their words.
fn quote_rare_arguments(instantiations: &[usize], labels: &mut [String]) {
    let words: Vec<_> = instantiations.iter().map(|&at| argument_words(&labels[at])).collect();
    let mut users: HashMap<&str, usize> = HashMap::default();
    for (_, word) in words.iter().flatten() {
        *users.entry(word).or_default() += 1;
    }
    for (&at, words) in instantiations.iter().zip(&words) {
        let pieces = split_arguments(&labels[at]);
        let own_length: usize = pieces.iter().map(|(own, _)| own.len()).sum();
        if labels[at].len() <= FITS.max(own_length + QUOTED / 2) {
            continue;
        }
        let quoted = telling_words(words, &users, instantiations.len());
        let mut label = String::new();
        for (list, (own, arguments)) in pieces.into_iter().enumerate() {
            label += own;
            let own_words = quoted.iter().map(|&word| &words[word]).filter(|(of, _)| *of == list);
            match arguments {
                None => {}
                Some("") => label += "<>",
                Some(_) => {
                    label += &format!("<…{}>", own_words.map(|(_, word)| format!("{word}…")).collect::<String>())
                }
            }
        }
        labels[at] = label;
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
            // Where they part between two words, the next word says how.
            let is_between_words = !name[..parting].ends_with(is_word) && !name[parting..].starts_with(is_word);
            let parting = parting + name[parting..].find(is_word).filter(|_| is_between_words).unwrap_or(0);
            let word = name[..parting].trim_end_matches(is_word).len();
            let from = name.floor_char_boundary(word.max(parting.saturating_sub(12)));
            let rest = &name[parting..name.floor_char_boundary(parting + 16)];
            let excerpt = &name[from..parting + rest.find(|letter| !is_word(letter)).unwrap_or(rest.len())];
            let repeats = used.entry(excerpt.into()).or_default();
            *repeats += 1;
            labels[at] += &match (excerpt, *repeats) {
                ("", 1) => String::new(),
                ("", _) => format!(" #{repeats}"),
                (_, 1) => format!(" [{excerpt}]"),
                _ => format!(" [{excerpt} #{repeats}]"),
            };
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
        assert!(labels[0].starts_with("vectorized_elementwise_kernel<…AddFunctor"), "{labels:?}");
        assert!(labels[1].starts_with("vectorized_elementwise_kernel<…MulFunctor"), "{labels:?}");
    }

    #[test]
    fn names_that_differ_deep_inside_get_short_and_distinct_labels() {
        let name = |digit| format!("{}_{digit}_{}", "é".repeat(2000), "x".repeat(2000));
        let labels = short_names(&[&name(1), &name(2)]);
        assert_ne!(labels[0], labels[1]);
        assert!(labels.iter().all(|label| label.len() < 200));
    }

    #[test]
    fn a_member_keeps_its_own_name_and_a_path_its_end() {
        let map = "std::map<std::basic_string<char, std::char_traits<char>>, std::vector<app::Particle, std::allocator<int>>>";
        let iterator =
            "__gnu_cxx::__normal_iterator<app::Particle*, std::vector<app::Particle, std::allocator<app::Particle>>>";
        let names: [&str; 3] = [
            &format!("{map}::destroy(int)"),
            &format!("{iterator} std::rotate<{iterator}>({iterator})"),
            "/home/builder/work/checkout/third_party/library/include/library/detail/parser.hpp",
        ];
        let labels = short_names(&names);
        assert!(labels[0].starts_with("map<…") && labels[0].ends_with(">::destroy"), "{labels:?}");
        assert!(labels[1].starts_with("rotate<…"), "{labels:?}");
        assert_eq!(labels[2], "…/third_party/library/include/library/detail/parser.hpp");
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
