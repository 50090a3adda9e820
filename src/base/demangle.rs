//! C++ symbols as their authors wrote them.

use cpp_demangle::Symbol;
use foldhash::HashMap;
use msvc_demangler::DemangleFlags;
use std::cell::RefCell;
use std::fmt::{self, Write};

/// Back references let a short symbol stand for gigabytes of text.
const LONGEST_NAME_BYTES: usize = 256 << 10;
/// Microsoft's nest without limit, so a long one could exhaust the stack.
const LONGEST_MICROSOFT_BYTES: usize = 4 << 10;
/// The ranks of a job and the units of a build repeat the same names.
const MAX_REMEMBERED_BYTES: usize = 16 << 20;

thread_local! {
    static REMEMBERED: RefCell<(HashMap<String, Option<String>>, usize)> = RefCell::default();
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > LONGEST_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// A function's name in Itanium's or Microsoft's mangling. Any other name stays as it is.
pub fn demangled(symbol: &str) -> String {
    let name = match symbol.as_bytes() {
        [b'_', b'Z', ..] | [b'_', b'_', b'Z', ..] => demangled_type(symbol),
        [b'?', ..] if symbol.len() <= LONGEST_MICROSOFT_BYTES => {
            msvc_demangler::demangle(symbol, DemangleFlags::llvm() | DemangleFlags::NO_ACCESS_SPECIFIERS).ok()
        }
        _ => None,
    };
    name.unwrap_or_else(|| symbol.into())
}

/// What `typeid(T).name()` gave, if all of it parses.
pub fn demangled_type(mangled: &str) -> Option<String> {
    REMEMBERED.with_borrow_mut(|(names, bytes)| {
        if let Some(name) = names.get(mangled) {
            return name.clone();
        }
        let mut text = Bounded(String::new());
        let written =
            Symbol::new(mangled).ok().and_then(|it| it.structured_demangle(&mut text, &Default::default()).ok());
        let name = written.map(|()| text.0);
        if *bytes > MAX_REMEMBERED_BYTES {
            (*names, *bytes) = Default::default();
        }
        *bytes += mangled.len() + name.as_ref().map_or(0, String::len);
        names.insert(mangled.into(), name.clone());
        name
    })
}
