//! Reads an event whose arguments are not valid JSON, so that a bad argument costs only itself.
//!
//! Kineto pastes values into its output unchecked. Some builds write `"key": ,`, bare words or bare quotes.

use super::event::FIELDS;
use super::token::{Cursor, Place, Stop};

/// A longer stretch without a key is damage of another kind.
const MAX_VALUE_BYTES: usize = 64 << 10;
const MAX_KEY_BYTES: usize = 100;

/// Reads one event, leaving out the arguments that cannot be read. The rest of the event must be valid.
pub fn read_event(
    cursor: &mut Cursor,
    fields: &mut [Place; FIELDS.len()],
    args: &mut Vec<(Place, Place)>,
) -> Result<(), Stop> {
    cursor.object(|cursor, key| {
        let key = cursor.token(key).bytes;
        if key == b"args" && cursor.peek()? == b'{' {
            return cursor.object(|cursor, key| read_argument(cursor, key, args));
        }
        let value = cursor.value()?;
        if let Some(field) = FIELDS.iter().position(|field| *field == key) {
            fields[field] = value;
        }
        Ok(())
    })
}

fn read_argument(cursor: &mut Cursor, key: Place, args: &mut Vec<(Place, Place)>) -> Result<(), Stop> {
    let start = *cursor;
    match cursor.value() {
        Ok(value) if ends_argument(*cursor)? => {
            args.push((key, value));
            return Ok(());
        }
        Err(Stop::Short) => return Err(Stop::Short),
        _ => *cursor = start,
    }
    while !ends_argument(*cursor)? {
        // The type of the next event shows that this one has lost its end.
        if cursor.at - start.at > MAX_VALUE_BYTES || cursor.ahead() == Some(b"\"ph\"") {
            return Err(Stop::Bad);
        }
        cursor.peek()?;
        cursor.at += 1;
    }
    Ok(())
}

/// Whether the next argument comes here, or the end of the arguments.
fn ends_argument(mut cursor: Cursor) -> Result<bool, Stop> {
    let mut next = cursor.peek()?;
    if next == b'}' {
        cursor.at += 1;
        next = cursor.peek()?;
        if next == b'}' {
            return Ok(true);
        }
    }
    if next != b',' {
        return Ok(false);
    }
    cursor.at += 1;
    match cursor.key() {
        Ok(key) => Ok(key.len() <= MAX_KEY_BYTES),
        Err(Stop::Bad) => Ok(false),
        Err(stop) => Err(stop),
    }
}
