//! The first eight bytes of a trace, which tell the GPU's generation and the traced compute unit.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// Bits `low` to `high`, both included.
#[inline(always)]
pub fn bits(word: u64, low: u32, high: u32) -> u64 {
    word >> low & u64::MAX >> (63 - (high - low))
}

#[inline(always)]
pub fn bit(word: u64, at: u32) -> bool {
    word >> at & 1 == 1
}

pub const HEADER_BYTES: usize = 8;

/// Gives the generation with the header's bits, or the reason why these bytes are no trace that can be read.
pub fn parse(start: &[u8]) -> Result<(Generation, u64), String> {
    let Some(&bytes) = start.first_chunk::<HEADER_BYTES>() else {
        return Err("This thread trace ends before its header does. Record or copy it again.".into());
    };
    let header = u64::from_le_bytes(bytes);
    if matches!((bits(header, 0, 12), bits(header, 13, 15)), (0 | 0x11, 4..=6)) {
        return Ok((Generation::Gfx9, header));
    }
    match (bits(header, 0, 6), bits(header, 7, 12)) {
        (0x11, 1 | 2) => Ok((Generation::Gfx10, header)),
        (0x11, 3) => Ok((Generation::Gfx11, header)),
        (0x11, 4) => Ok((Generation::Gfx12, header)),
        (0x11, version) => Err(format!(
            "This thread trace has format version {version}, and tracedrop reads gfx9 to gfx12. \
             Give the `ui_output` folder that rocprofv3 decoded from it."
        )),
        _ => {
            Err("It does not start as an AMD thread trace does. Record it with `rocprofv3 --att`, or copy it again."
                .into())
        }
    }
}
