//! Reads protobuf fields straight from their bytes.
//!
//! prost decodes a whole message into owned values, or fails. Traces need neither: they are larger than memory, most
//! of their fields are skipped, and a file that was cut off must keep what came before the cut.

use foldhash::HashMap;
use std::borrow::Cow;

/// A field's value. Read as the wrong type, it gives zero or nothing, as an absent field does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    Varint(u64),
    Fixed64(u64),
    Fixed32(u32),
    Bytes(&'a [u8]),
}

impl<'a> Field<'a> {
    #[inline]
    pub fn uint(self) -> u64 {
        match self {
            Self::Varint(value) | Self::Fixed64(value) => value,
            Self::Fixed32(value) => value.into(),
            Self::Bytes(_) => 0,
        }
    }

    /// An `int32` or `int64`.
    #[inline]
    pub fn int(self) -> i64 {
        self.uint() as i64
    }

    /// A `double` or `float`; not a number for any other type.
    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Self::Fixed64(bits) => f64::from_bits(bits),
            Self::Fixed32(bits) => f32::from_bits(bits).into(),
            _ => f64::NAN,
        }
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    pub fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// The fields of a nested message.
    #[inline]
    pub fn fields(self) -> Fields<'a> {
        Fields::new(self.bytes())
    }

    /// The numbers of a repeated varint field, whether they are packed or this is one of them.
    pub fn varints(self) -> impl Iterator<Item = u64> + 'a {
        let (single, mut packed) = (if let Self::Varint(value) = self { Some(value) } else { None }, self.bytes());
        single.into_iter().chain(std::iter::from_fn(move || varint(&mut packed).ok()))
    }
}

/// Why no field could be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The bytes end inside it.
    Short,
    Invalid,
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Result<u64, Fault> {
    let value;
    (value, *bytes) = match *bytes {
        [first @ ..0x80, rest @ ..] => ((*first).into(), rest),
        // By value, so that the caller's slice can stay in registers.
        long => long_varint(long)?,
    };
    Ok(value)
}

#[inline(never)]
fn long_varint(bytes: &[u8]) -> Result<(u64, &[u8]), Fault> {
    let mut value = 0;
    for (place, &byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * place);
        if byte < 0x80 {
            return Ok((value, &bytes[place + 1..]));
        }
    }
    Err(if bytes.len() < 10 { Fault::Short } else { Fault::Invalid })
}

#[inline]
fn fixed<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Fault> {
    let (value, rest) = bytes.split_first_chunk().ok_or(Fault::Short)?;
    *bytes = rest;
    Ok(*value)
}

/// The fields of a message with their numbers, up to the first that is damaged.
#[derive(Clone, Copy, Debug)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn new(message: &'a [u8]) -> Self {
        Self(message)
    }

    /// What has not been read. After the last field it is empty, unless the message is damaged.
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// The last field with this number, which is the one that counts.
    #[inline(never)]
    pub fn get(self, number: u32) -> Option<Field<'a>> {
        self.repeated(number).last()
    }

    pub fn repeated(self, number: u32) -> impl Iterator<Item = Field<'a>> {
        self.filter_map(move |(found, field)| (found == number).then_some(field))
    }

    /// The next field. After a fault nothing has been consumed.
    #[inline(always)]
    pub fn try_next(&mut self) -> Result<(u32, Field<'a>), Fault> {
        let mut rest = self.0;
        let tag = varint(&mut rest)?;
        let number = u32::try_from(tag >> 3).ok().filter(|&number| number > 0).ok_or(Fault::Invalid)?;
        let field = match tag & 7 {
            0 => Field::Varint(varint(&mut rest)?),
            1 => Field::Fixed64(u64::from_le_bytes(fixed(&mut rest)?)),
            5 => Field::Fixed32(u32::from_le_bytes(fixed(&mut rest)?)),
            2 => {
                // No protobuf message reaches 2 GiB.
                let length = i32::try_from(varint(&mut rest)?).map_err(|_| Fault::Invalid)?;
                Field::Bytes(rest.split_off(..length as usize).ok_or(Fault::Short)?)
            }
            _ => return Err(Fault::Invalid),
        };
        self.0 = rest;
        Ok((number, field))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (u32, Field<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().ok()
    }
}

/// What a file's ids stand for. Writers count them up from zero, so most need no hashing.
pub struct ById<T> {
    low: Vec<Option<T>>,
    high: HashMap<u64, T>,
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { low: Vec::new(), high: HashMap::default() }
    }
}

impl<T> ById<T> {
    /// An id that leaps further than this is hashed, so that memory follows the number of ids and not their size.
    const LONGEST_LEAP: u64 = 16;

    pub fn insert(&mut self, id: u64, value: T) {
        if id >= self.low.len() as u64 + Self::LONGEST_LEAP {
            self.high.insert(id, value);
        } else {
            self.low.resize_with(self.low.len().max(id as usize + 1), || None);
            self.low[id as usize] = Some(value);
        }
    }

    #[inline(always)]
    pub fn get(&self, id: u64) -> Option<&T> {
        usize::try_from(id).ok().and_then(|at| self.low.get(at)?.as_ref()).or_else(|| self.high.get(&id))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: u64) -> Option<&mut T> {
        usize::try_from(id).ok().and_then(|at| self.low.get_mut(at)?.as_mut()).or_else(|| self.high.get_mut(&id))
    }
}

/// The top-level fields of a message that arrives in chunks. It holds only bytes that came, whatever a length claims.
#[derive(Default)]
pub struct FieldStream {
    /// The start of a field whose end has not come yet.
    partial: Vec<u8>,
    whole_bytes: u64,
    size: Option<u64>,
    stopped: Option<Fault>,
}

impl FieldStream {
    /// Where the size of the whole is known, a field that claims to reach past it is not gathered at all.
    pub fn of_size(size: Option<u64>) -> Self {
        Self { size, ..Self::default() }
    }

    fn overshoots(&self, mut field: &[u8]) -> bool {
        let length = varint(&mut field).ok().filter(|tag| tag & 7 == 2).and_then(|_| varint(&mut field).ok());
        length.zip(self.size).is_some_and(|(length, size)| length > size.saturating_sub(self.whole_bytes))
    }

    /// Takes the next bytes, cut anywhere, and visits each field that they complete.
    pub fn push(&mut self, mut chunk: &[u8], mut visit: impl FnMut(u32, Field)) {
        // A field that straddles chunks is completed in growing steps, so that the rest of the chunk is not copied.
        while !self.partial.is_empty() && !chunk.is_empty() && self.stopped.is_none() {
            let (held, step) = (self.partial.len(), self.partial.len().max(256).min(chunk.len()));
            self.partial.extend_from_slice(&chunk[..step]);
            let mut fields = Fields(&self.partial);
            match fields.try_next() {
                Ok((number, field)) => {
                    visit(number, field);
                    let length = self.partial.len() - fields.0.len();
                    self.whole_bytes += length as u64;
                    chunk = &chunk[length - held..];
                    self.partial.clear();
                }
                Err(Fault::Short) if !self.overshoots(&self.partial) => chunk = &chunk[step..],
                Err(fault) => self.stopped = Some(fault),
            }
        }
        if self.stopped.is_some() {
            return;
        }
        let mut fields = Fields(chunk);
        let fault = loop {
            match fields.try_next() {
                Ok((number, field)) => visit(number, field),
                Err(fault) => break fault,
            }
        };
        self.whole_bytes += (chunk.len() - fields.0.len()) as u64;
        match fault {
            Fault::Short if !self.overshoots(fields.0) => self.partial.extend_from_slice(fields.0),
            _ => self.stopped = Some(fault),
        }
    }

    /// Once all has been pushed: why and at which byte reading stopped, if before the end.
    pub fn fault(&self) -> Option<(Fault, u64)> {
        Some((self.stopped.or((!self.partial.is_empty()).then_some(Fault::Short))?, self.whole_bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Field 1 is 300, field 2 is 600 letters, field 3 is the double 1.5, and field 1000 is 7.
    fn message() -> Vec<u8> {
        [&b"\x08\xac\x02\x12\xd8\x04"[..], &[b'a'; 600], b"\x19", &1.5f64.to_le_bytes(), b"\xc0\x3e\x07"].concat()
    }

    fn streamed(bytes: &[u8], chunk: usize) -> (Vec<String>, FieldStream) {
        let (mut seen, mut stream) = (Vec::new(), FieldStream::of_size(Some(bytes.len() as u64)));
        for chunk in bytes.chunks(chunk) {
            stream.push(chunk, |number, field| seen.push(format!("{number} {field:?}")));
        }
        (seen, stream)
    }

    #[test]
    fn reads_each_type() {
        let message = message();
        let field = |number| Fields::new(&message).get(number).unwrap();
        assert_eq!((field(1).uint(), field(2).text().len(), field(3).float(), field(1000).int()), (300, 600, 1.5, 7));
        assert_eq!(
            Field::Bytes(b"\x01\xac\x02").varints().chain(field(1).varints()).collect::<Vec<_>>(),
            [1, 300, 300]
        );
    }

    #[test]
    fn the_latest_meaning_of_an_id_holds_however_it_is_kept() {
        let mut ids = ById::default();
        [40, u64::MAX].into_iter().chain(0..39).for_each(|id| ids.insert(id, 'a'));
        ids.insert(41, 'b');
        assert_eq!([39, 40, 41, u64::MAX].map(|id| ids.get(id).copied()), [None, Some('a'), Some('b'), Some('a')]);
        ids.insert(40, 'c');
        assert_eq!(ids.get(40), Some(&'c'));
    }

    #[test]
    fn chunks_may_be_cut_anywhere() {
        let message = message().repeat(3);
        let whole: Vec<_> = Fields::new(&message).map(|(number, field)| format!("{number} {field:?}")).collect();
        for chunk in 1..700 {
            let (seen, stream) = streamed(&message, chunk);
            assert_eq!((&seen, stream.fault()), (&whole, None));
        }
    }

    #[test]
    fn a_length_beyond_the_end_allocates_nothing() {
        let (seen, stream) = streamed(&[&b"\x08\x01\x12\xff\xff\xff\xff\x07"[..], &[b'a'; 5000]].concat(), 4);
        assert_eq!((seen.len(), stream.fault()), (1, Some((Fault::Short, 2))));
        assert!(stream.partial.capacity() < 64);
        assert_eq!(streamed(b"\x08\x01\x0f\x08\x01", 1).1.fault(), Some((Fault::Invalid, 2)));
    }
}
