//! Takes the name of an instantiation apart.

/// Longest first.
const OPERATORS: [&str; 11] = ["<<=", ">>=", "<=>", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"];

#[derive(Debug, Default, PartialEq)]
pub struct Shape {
    /// The name with each outermost `<...>` as `<$>`.
    pub set: String,
    /// In the first list.
    pub arguments: u32,
    /// How deep the lists go: 1 for `vector<int>`.
    pub nesting: u32,
    /// Where the first list begins.
    head: usize,
}

const IS_SPECIAL: [bool; 256] = {
    let (mut table, special, mut at) = ([false; 256], b"<>,()'-", 0);
    while at < special.len() {
        table[special[at] as usize] = true;
        at += 1;
    }
    table
};

/// Clang prints `operator<` with `<int>` as `operator<<int>`, so what follows decides.
fn operator_length(before: &[u8], rest: &[u8]) -> Option<usize> {
    let word = before.strip_suffix(b"operator")?;
    if word.last().is_some_and(|&last| last.is_ascii_alphanumeric() || last == b'_') {
        return None;
    }
    let fits = |operator: &&&str| {
        rest.strip_prefix(operator.as_bytes())
            .is_some_and(|after| after.first().is_none_or(|it| b"<>(,) :".contains(it)))
    };
    OPERATORS.iter().find(fits).map(|operator| operator.len())
}

fn literal_length(rest: &[u8]) -> usize {
    match rest {
        [_, b'\\', _, escape @ ..] => escape.iter().take(9).position(|&byte| byte == b'\'').map_or(1, |at| at + 4),
        [_, _, b'\'', ..] => 3,
        _ => 1,
    }
}

impl Shape {
    /// Takes over for another name, keeping its memory. A name whose brackets do not balance is its own set.
    pub fn read(&mut self, name: &str) {
        let bytes = name.as_bytes();
        let (mut at, mut copied, mut depth, mut parentheses, mut lists) = (0, 0, 0i32, 0i32, 0);
        self.set.clear();
        (self.arguments, self.nesting, self.head) = (0, 0, name.len());
        while let Some(plain) = bytes[at..].iter().position(|&byte| IS_SPECIAL[byte as usize]) {
            at += plain;
            let (before, rest) = bytes.split_at(at);
            if let Some(length) = operator_length(before, rest) {
                at += length;
                continue;
            }
            match rest {
                [b'\'', ..] => at += literal_length(rest) - 1,
                [b'-', b'>', ..] => at += 1,
                [b'<', after @ ..] => {
                    if depth == 0 {
                        self.set.extend([&name[copied..at], "<$>"]);
                        lists += 1;
                    }
                    if depth == 0 && lists == 1 {
                        (self.head, self.arguments, parentheses) = (at, u32::from(!after.starts_with(b">")), 0);
                    }
                    depth += 1;
                    self.nesting = self.nesting.max(depth as u32);
                }
                [b'>', ..] if depth == 0 => {
                    depth = -1;
                    break;
                }
                [b'>', ..] => (depth, copied) = (depth - 1, at + 1),
                [b'(', ..] => parentheses += 1,
                [b')', ..] => parentheses -= 1,
                [b',', ..] if depth == 1 && lists == 1 && parentheses == 0 => self.arguments += 1,
                _ => {}
            }
            at += 1;
        }
        if depth != 0 {
            self.set.clear();
            copied = 0;
        }
        self.set += &name[copied..];
    }

    /// The outermost scope of the name that was read, and the template: a member's is its class.
    pub fn names<'a>(&self, name: &'a str) -> (&'a str, &'a str) {
        let head = &name[..self.head];
        let namespace = head.split_once("::").map_or("(global)", |(outermost, _)| outermost);
        (namespace, head.rsplit_once("::").map_or(head, |(_, last)| last))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(name: &str) -> Shape {
        let mut shape = Shape::default();
        shape.read(name);
        shape
    }

    #[test]
    fn only_brackets_of_templates_collapse() {
        for (name, set) in [
            ("std::vector<std::pair<int, int>>::emplace<int>", "std::vector<$>::emplace<$>"),
            ("operator<<int>", "operator<<$>"),
            ("operator<<<double>", "operator<<<$>"),
            ("P<int>::operator->", "P<$>::operator->"),
            ("ck::tensor_operator<int>::operator()<char>", "ck::tensor_operator<$>::operator()<$>"),
            ("Tag<'>', '\\'', false>", "Tag<$>"),
            ("call<auto (int) -> int>", "call<$>"),
            ("broken<int", "broken<int"),
            ("a>b<c>", "a>b<c>"),
        ] {
            assert_eq!(shape(name).set, set);
        }
    }

    #[test]
    fn tells_scope_template_arguments_and_nesting() {
        let facts = |name| {
            let shape = shape(name);
            (shape.names(name), shape.arguments, shape.nesting)
        };
        assert_eq!(facts("a::b::Map<std::pair<int, int>, void (int, int)>::at<x, y, z>"), (("a", "Map"), 2, 2));
        assert_eq!(facts("Box<std::string>"), (("(global)", "Box"), 1, 1));
        assert_eq!(facts("json::value<>"), (("json", "value"), 0, 1));
    }
}
