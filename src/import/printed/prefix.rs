//! What a logger or a launcher puts before every line, such as `[rank0]: ` or a timestamp.

/// The tables of this many processes can be printed at once, with their lines mixed.
const MAX_OPEN_TABLES: usize = 64;
/// A longer text before a header is a sentence that quotes it.
pub const MAX_PREFIX_BYTES: usize = 300;

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Letter(char),
    /// A date or a time, which runs on from line to line.
    Clock,
}

/// White space does not count in it.
#[derive(Clone, Default, PartialEq)]
pub struct Prefix(Vec<Piece>);

/// The length of the digits and the marks between them that a text begins with.
fn number_length(text: &str) -> usize {
    if !text.starts_with(|letter: char| letter.is_ascii_digit()) {
        return 0;
    }
    let end = text.find(|letter: char| !letter.is_ascii_digit() && !":.,/-T".contains(letter)).unwrap_or(text.len());
    text[..end].trim_end_matches(|letter: char| !letter.is_ascii_digit()).len()
}

/// Such as `09:14:57,103`, `2026-03-02`, `03-02` or `12.345`, but no rank, process id or IP address.
fn is_clock(number: &str) -> bool {
    let is_date = number.split(['-', '/']).count() > 1 && number.split(['-', '/']).all(|field| field.len() >= 2);
    let is_seconds = number.split_once('.').is_some_and(|(_, fraction)| !fraction.contains('.'));
    number.contains(':') || is_date || is_seconds
}

impl Prefix {
    /// From what precedes a table's header on its line.
    pub fn new(mut text: &str) -> Self {
        let mut pieces = Vec::new();
        while let Some(first) = text.chars().next() {
            let (start, rest) = text.split_at(number_length(text).max(first.len_utf8()));
            if is_clock(start) && first.is_ascii_digit() {
                pieces.push(Piece::Clock);
            } else if !first.is_whitespace() {
                pieces.extend(start.chars().map(Piece::Letter));
            }
            text = rest;
        }
        Self(pieces)
    }

    /// The rest of a line, if the same process printed it.
    pub fn strip<'a>(&self, mut line: &'a str) -> Option<&'a str> {
        for &piece in &self.0 {
            line = line.trim_start();
            line = match piece {
                Piece::Letter(letter) => line.strip_prefix(letter)?,
                Piece::Clock => line.get(number_length(line)..).filter(|rest| rest.len() < line.len())?,
            };
        }
        let ends_in_digit = matches!(self.0.last(), Some(Piece::Letter('0'..='9')));
        let is_longer_number = ends_in_digit && line.starts_with(|letter: char| letter.is_ascii_digit());
        (!is_longer_number).then(|| line.trim_start())
    }

    /// Its digits outside clocks: the rank or the process that printed it, or nothing.
    pub fn process(&self) -> String {
        let digit = |piece: &Piece| match *piece {
            Piece::Letter(digit @ '0'..='9') => Some(digit),
            _ => None,
        };
        self.0.iter().filter_map(digit).collect()
    }
}

/// The tables of one tool. The latest under each prefix takes the lines that have that prefix.
pub struct Tables<T> {
    all: Vec<T>,
    open: Vec<(Prefix, usize)>,
}

impl<T> Default for Tables<T> {
    fn default() -> Self {
        Self { all: Vec::new(), open: Vec::new() }
    }
}

impl<T> Tables<T> {
    pub fn begin(&mut self, prefix: Prefix, table: T) {
        self.open.retain(|(other, _)| *other != prefix);
        if self.open.len() == MAX_OPEN_TABLES {
            self.open.remove(0);
        }
        self.open.push((prefix, self.all.len()));
        self.all.push(table);
    }

    /// The table whose prefix fits best, and the rest of the line. A Markdown fence ends all tables.
    pub fn continued_by<'a>(&mut self, line: &'a str) -> Option<(&mut T, &'a str)> {
        if line.trim_start_matches(['>', ' ']).starts_with("```") {
            self.open.clear();
        }
        let fitting = self.open.iter().filter_map(|(prefix, table)| Some((*table, prefix.strip(line)?)));
        let (table, rest) = fitting.min_by_key(|(_, rest)| rest.len())?;
        Some((&mut self.all[table], rest))
    }

    /// In the order of their headers.
    pub fn into_all(self) -> Vec<T> {
        self.all
    }
}
