//! Interned text: each distinct string is stored once and passed as a small handle.

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, Hasher};

/// Joins the names of a path into one string.
pub const PATH_SEPARATOR: char = '\u{1f}';

/// The path of `name` under `parent`, which is empty at a root.
pub fn child_path(parent: &str, name: &str) -> String {
    let name = if name.is_empty() { "(unnamed)".into() } else { name.replace(PATH_SEPARATOR, "\u{fffd}") };
    if parent.is_empty() { name } else { format!("{parent}{PATH_SEPARATOR}{name}") }
}

/// Valid only in the [`Strings`] that issued it. Compare two runs by text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StringId(u32);

impl StringId {
    /// Stands for no string, in half the space of an `Option`.
    pub const NONE: Self = Self(u32::MAX);

    /// A position below [`Strings::len`], for arrays that are indexed by string.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_some(self) -> bool {
        self != Self::NONE
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Strings {
    text: String,
    ends: Vec<usize>,
    /// Hashes are kept so that growing the index does not read a million strings again.
    #[serde(skip)]
    index: HashTable<(u32, StringId)>,
}

#[inline(always)]
fn hash(bytes: &[u8]) -> u32 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(bytes);
    hasher.finish() as u32
}

/// By words, since WebAssembly's `memcmp` goes byte by byte.
#[inline(always)]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    let (Some(last), true) = (a.last_chunk::<8>(), a.len() == b.len()) else { return a == b };
    let (words, others) = (a.as_chunks::<8>().0, b.as_chunks::<8>().0);
    Some(last) == b.last_chunk() && words.iter().zip(others).all(|(a, b)| a == b)
}

fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// FNV-1a, for what must be the same in every worker and release, such as a row's key in an address.
pub fn fingerprint(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Tables and trees copy names many times over.
const LONGEST_NAME_BYTES: usize = 1 << 20;

/// Each name of a path by itself. A cut name ends with a checksum of the whole, so that different names stay apart.
#[cold]
fn with_names_cut(path: &str) -> String {
    let mut cut = String::new();
    for name in path.split(PATH_SEPARATOR) {
        if name.len() <= LONGEST_NAME_BYTES {
            cut += name;
        } else {
            let sum = name.bytes().fold(0u64, |sum, byte| sum.wrapping_mul(0x100_0000_01b3) ^ u64::from(byte));
            let start = &name[..name.floor_char_boundary(LONGEST_NAME_BYTES - 64)];
            cut += &format!("{start}… (cut at the limit of 1 MiB, {sum})");
        }
        cut.push(PATH_SEPARATOR);
    }
    cut.pop();
    cut
}

impl Strings {
    pub fn intern(&mut self, text: &str) -> StringId {
        match text.len() > LONGEST_NAME_BYTES {
            true => self.intern_whole(&with_names_cut(text)),
            false => self.intern_whole(text),
        }
    }

    fn intern_whole(&mut self, text: &str) -> StringId {
        // A pool that was deserialised has no index yet.
        for id in (self.index.len()..self.len()).map(|id| StringId(id as u32)) {
            self.remember(hash(self.text(id).as_bytes()), id);
        }
        let hash = hash(text.as_bytes());
        self.lookup(hash, text.as_bytes()).unwrap_or_else(|| {
            let id = StringId(self.len() as u32);
            self.text.push_str(text);
            self.ends.push(self.text.len());
            self.remember(hash, id);
            id
        })
    }

    /// Finds what was interned before. Takes bytes, so that a reader validates only new names.
    #[inline(always)]
    pub fn find(&self, bytes: &[u8]) -> Option<StringId> {
        self.lookup(hash(bytes), bytes)
    }

    #[inline(always)]
    fn lookup(&self, hash: u32, bytes: &[u8]) -> Option<StringId> {
        let same =
            |&(known, id): &(u32, StringId)| known == hash && are_equal(&self.text.as_bytes()[self.range(id)], bytes);
        self.index.find(widen(hash), same).map(|&(_, id)| id)
    }

    fn remember(&mut self, hash: u32, id: StringId) {
        self.index.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
    }

    #[inline(always)]
    fn range(&self, id: StringId) -> std::ops::Range<usize> {
        id.index().checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[id.index()]
    }

    pub fn get(&self, id: StringId) -> Option<&str> {
        id.is_some().then(|| &self.text[self.range(id)])
    }

    /// The text, or an empty one for [`StringId::NONE`].
    pub fn text(&self, id: StringId) -> &str {
        self.get(id).unwrap_or_default()
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (StringId, &str)> {
        (0..self.len() as u32).map(|id| (StringId(id), self.text(StringId(id))))
    }

    pub fn memory_bytes(&self) -> usize {
        self.text.capacity() + self.len() * 24
    }
}
