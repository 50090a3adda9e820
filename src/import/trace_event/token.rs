//! JSON tokens as ranges of a buffer.
//!
//! No JSON crate serves here: PyTorch writes lone backslashes, control bytes and bare `inf`, which they all refuse,
//! and serde_json takes several times as long as reading the file does.

use std::borrow::Cow;
use wide::bytemuck::cast;
use wide::i8x16;

/// Arrays and objects inside one value.
pub const MAX_NESTING: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// The buffer ends first.
    Short,
    Bad,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Absent,
    /// A string of plain ASCII.
    Plain,
    /// A string with escapes or other bytes.
    Escaped,
    /// A number, or any other word.
    Word,
    Nested,
}

/// Where a value lies; a string's range leaves out its quotes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    start: u32,
    end: u32,
    kind: Kind,
}

impl Place {
    pub fn is_present(self) -> bool {
        self.kind != Kind::Absent
    }

    /// All the bytes of the value.
    pub fn with_quotes(self) -> std::ops::Range<usize> {
        let quote = usize::from(matches!(self.kind, Kind::Plain | Kind::Escaped));
        self.start as usize - quote..self.end as usize + quote
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.end.wrapping_sub(self.start) as usize
    }

    #[inline(always)]
    pub fn moved(self, by: usize) -> Self {
        Self { start: self.start.wrapping_add(by as u32), end: self.end.wrapping_add(by as u32), ..self }
    }

    #[inline(always)]
    pub fn of(self, buffer: &[u8]) -> Token<'_> {
        Token { bytes: &buffer[self.start as usize..self.end as usize], kind: self.kind }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Token<'a> {
    pub bytes: &'a [u8],
    pub kind: Kind,
}

impl<'a> Token<'a> {
    pub fn is_absent(self) -> bool {
        self.kind == Kind::Absent
    }

    /// Equality that mostly spares the call to `memcmp`, which in WebAssembly goes byte by byte.
    #[inline(always)]
    pub fn is(self, text: &[u8]) -> bool {
        let bytes = self.bytes;
        bytes.len() == text.len()
            && match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
                (Some(first), Some(last)) if bytes.len() <= 8 => {
                    Some(first) == text.first_chunk() && Some(last) == text.last_chunk()
                }
                _ => bytes.first() == text.first() && (bytes.len() < 2 || bytes == text),
            }
    }

    pub fn text(self) -> Cow<'a, str> {
        let raw = String::from_utf8_lossy(self.bytes);
        if self.kind != Kind::Escaped || !raw.contains('\\') {
            return raw;
        }
        // One bad escape means that nothing was escaped, as in `C:\proj\net`, so the text stands as written.
        serde_json::from_str::<String>(&format!("\"{raw}\"")).map_or(raw, Cow::Owned)
    }

    /// The members of an object, as far as they are well formed.
    pub fn members(self) -> Vec<(Token<'a>, Token<'a>)> {
        let (mut cursor, mut members) = (Cursor::new(self.bytes, 0), Vec::new());
        _ = cursor.object(|cursor, key| {
            members.push((key.of(self.bytes), cursor.value()?.of(self.bytes)));
            Ok(())
        });
        members
    }

    pub fn member(self, key: &str) -> Token<'a> {
        self.members()
            .into_iter()
            .find(|(name, _)| name.bytes == key.as_bytes())
            .map(|(_, value)| value)
            .unwrap_or_default()
    }

    /// The items of an array, as far as they are well formed.
    pub fn items(self) -> impl Iterator<Item = Token<'a>> {
        let mut cursor = Cursor::new(self.bytes, 0);
        std::iter::from_fn(move || {
            cursor.expect(if cursor.at == 0 { b'[' } else { b',' }).ok()?;
            Some(cursor.value().ok()?.of(self.bytes))
        })
    }
}

/// The bytes of numbers, and of the words that C libraries print for what is not one, such as `-nan(ind)`.
const IS_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.' | b'(' | b')' | b'#');
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
    /// A string held what JSON forbids.
    pub irregular: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at, irregular: false }
    }

    #[inline(always)]
    pub fn ahead<const N: usize>(&self) -> Option<&'a [u8; N]> {
        self.bytes.get(self.at..)?.first_chunk()
    }

    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.bytes[start..self.at]
    }

    pub fn token(&self, place: Place) -> Token<'a> {
        place.of(self.bytes)
    }

    /// Runs what is not inlined on a copy, so that this cursor can stay in registers.
    #[inline(always)]
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = *self;
        let result = work(&mut copy);
        *self = copy;
        result
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match *self.bytes.get(self.at).ok_or(Stop::Short)? {
                ..=b' ' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<(), Stop> {
        if self.peek()? != byte {
            return Err(Stop::Bad);
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn place(&self, start: usize, kind: Kind) -> Place {
        Place { start: start as u32, end: self.at as u32, kind }
    }

    /// Reads a key and its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Place, Stop> {
        self.expect(b'"')?;
        let key = self.string()?;
        self.expect(b':')?;
        Ok(key)
    }

    /// Calls `member` after each key, to read its value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, Place) -> Result<(), Stop>) -> Result<(), Stop> {
        self.expect(b'{')?;
        while self.peek()? != b'}' {
            let key = self.key()?;
            member(self, key)?;
            match self.peek()? {
                b',' => self.at += 1,
                b'}' => {}
                _ => return Err(Stop::Bad),
            }
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<Place, Stop> {
        match self.peek()? {
            b'"' => {
                self.at += 1;
                self.string()
            }
            b'{' | b'[' => {
                let start = self.at;
                self.apart(|cursor| cursor.skip_nested(0))?;
                Ok(self.place(start, Kind::Nested))
            }
            _ => self.word(),
        }
    }

    #[inline(always)]
    fn word(&mut self) -> Result<Place, Stop> {
        let start = self.at;
        while let Some(block) = self.block() {
            let digits = block.simd_gt(i8x16::splat(b'-' as i8)) & block.simd_lt(i8x16::splat(b':' as i8));
            let run = digits.to_bitmask().trailing_ones() as usize;
            self.at += run;
            if run < 16 {
                break;
            }
        }
        while IS_WORD[*self.bytes.get(self.at).ok_or(Stop::Short)? as usize] {
            self.at += 1;
        }
        if self.at == start { Err(Stop::Bad) } else { Ok(self.place(start, Kind::Word)) }
    }

    /// Reads up to 32 digits, points and minus signs. The caller must check what follows, which could go on with the word.
    #[inline(always)]
    pub fn plain_number(&mut self) -> Option<Place> {
        let [first, second]: [i8x16; 2] = cast(*self.ahead::<32>()?);
        let number_bytes = |block: i8x16| {
            let in_range = block.simd_gt(i8x16::splat(b',' as i8)) & block.simd_lt(i8x16::splat(b':' as i8));
            (in_range & !block.simd_eq(i8x16::splat(b'/' as i8))).to_bitmask()
        };
        let mut length = number_bytes(first).trailing_ones();
        if length == 16 {
            length += number_bytes(second).trailing_ones();
        }
        let start = self.at;
        self.at += length as usize;
        (length > 0).then(|| self.place(start, Kind::Word))
    }

    #[inline(always)]
    fn block(&self) -> Option<i8x16> {
        Some(cast(*self.ahead::<16>()?))
    }

    /// Moves to the next quote, backslash, control byte or byte outside ASCII.
    #[inline(always)]
    fn next_special(&mut self) -> Result<u8, Stop> {
        while let Some(block) = self.block() {
            let is = |byte: u8| block.simd_eq(i8x16::splat(byte as i8));
            let special = (is(b'"') | is(b'\\') | block.simd_lt(i8x16::splat(b' ' as i8))).to_bitmask();
            if special != 0 {
                self.at += special.trailing_zeros() as usize;
                return Ok(self.bytes[self.at]);
            }
            self.at += 16;
        }
        loop {
            match *self.bytes.get(self.at).ok_or(Stop::Short)? {
                byte @ (b'"' | b'\\' | ..b' ' | 0x80..) => return Ok(byte),
                _ => self.at += 1,
            }
        }
    }

    /// Reads a string whose opening quote is behind.
    #[inline(always)]
    fn string(&mut self) -> Result<Place, Stop> {
        let start = self.at;
        let kind = if self.next_special()? == b'"' {
            Kind::Plain
        } else {
            self.apart(|cursor| cursor.rest_of_odd_string(start))?
        };
        let place = self.place(start, kind);
        self.at += 1;
        Ok(place)
    }

    #[cold]
    fn rest_of_odd_string(&mut self, start: usize) -> Result<Kind, Stop> {
        loop {
            match self.next_special()? {
                b'"' => break,
                b'\\' => {
                    let escape = self.bytes.get(self.at + 1..).unwrap_or_default();
                    self.irregular |= match escape {
                        [b'u', digits @ ..] => !digits.iter().take(4).all(u8::is_ascii_hexdigit),
                        [letter, ..] => !b"\"\\/bfnrt".contains(letter),
                        [] => false,
                    };
                    self.at += 2;
                }
                byte => {
                    self.irregular |= byte < b' ';
                    self.at += 1;
                }
            }
        }
        self.irregular |= str::from_utf8(&self.bytes[start..self.at]).is_err();
        Ok(Kind::Escaped)
    }

    fn skip_nested(&mut self, depth: usize) -> Result<(), Stop> {
        let skip = |cursor: &mut Self| match cursor.peek()? {
            b'{' | b'[' => cursor.skip_nested(depth + 1),
            b'"' => {
                cursor.at += 1;
                cursor.string().map(drop)
            }
            _ => cursor.word().map(drop),
        };
        if depth >= MAX_NESTING {
            return Err(Stop::Bad);
        }
        if self.peek()? == b'{' {
            return self.object(|cursor, _| skip(cursor));
        }
        self.at += 1;
        while self.peek()? != b']' {
            skip(self)?;
            match self.peek()? {
                b',' => self.at += 1,
                b']' => {}
                _ => return Err(Stop::Bad),
            }
        }
        self.at += 1;
        Ok(())
    }
}
