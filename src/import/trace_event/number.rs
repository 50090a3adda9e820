//! Numbers from their digits. Times never pass through a float, which would round them.

use super::token::Token;

/// Beyond this, about 146 years, the difference of two times could overflow.
const LONGEST_NS: i64 = 1 << 62;

impl Token<'_> {
    /// Microseconds, as a number or in a string, to the nearest nanosecond; halves go to even.
    #[inline]
    pub fn nanos(self) -> Option<i64> {
        let usual = match self.bytes {
            [whole @ .., b'.', a, b, c] => digits(whole).zip(digits(&[*a, *b, *c])),
            whole => digits(whole).map(|whole| (whole, 0)),
        };
        match usual {
            Some((whole, thousandths)) if whole < LONGEST_NS / 1000 => Some(whole * 1000 + thousandths),
            _ => scaled_decimal(self.bytes, 3),
        }
    }

    #[inline]
    pub fn int(self) -> Option<i64> {
        digits(self.bytes).or_else(|| scaled_decimal(self.bytes, 0))
    }

    /// Nothing for `inf`, `nan` and their kin.
    pub fn float(self) -> Option<f64> {
        let any = || str::from_utf8(self.bytes).ok()?.parse().ok().filter(|number: &f64| number.is_finite());
        digits(self.bytes).map(|whole| whole as f64).or_else(any)
    }
}

/// Up to eighteen digits and nothing else, eight at a time.
#[inline(always)]
fn digits(text: &[u8]) -> Option<i64> {
    if !(1..=18).contains(&text.len()) {
        return None;
    }
    let ((eights, rest), mut value) = (text.as_chunks::<8>(), 0);
    for &eight in eights {
        let ones = u64::from_le_bytes(eight) ^ 0x3030_3030_3030_3030;
        if (ones | ones.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0 != 0 {
            return None;
        }
        let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        value = value * 100_000_000 + ((fours & 0xffff) * 10_000 + (fours >> 32)) as i64;
    }
    for byte in rest {
        let digit @ ..10 = byte.wrapping_sub(b'0') else { return None };
        value = value * 10 + i64::from(digit);
    }
    Some(value)
}

/// Any JSON number times ten to the `shift`, rounded.
#[inline(never)]
fn scaled_decimal(text: &[u8], shift: i64) -> Option<i64> {
    // A writer that went through a float drops trailing zeros.
    if let (3, Some(point)) = (shift, text.iter().position(|&byte| byte == b'.'))
        && let (Some(whole), fraction @ ([_] | [_, _])) = (digits(&text[..point]), &text[point + 1..])
        && let Some(decimals) = digits(fraction).filter(|_| whole < LONGEST_NS / 1000)
    {
        return Some(whole * 1000 + decimals * if fraction.len() == 1 { 100 } else { 10 });
    }
    let text = str::from_utf8(text).ok()?.trim();
    let (sign, text) = text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if digits().next().is_none() || !digits().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let kept = whole.len() as i64 + i64::from(exponent.parse::<i16>().ok()?) + shift;
    let Ok(kept) = usize::try_from(kept) else { return Some(0) };
    let mut padded = digits().chain(std::iter::repeat(b'0')).take(kept);
    let value = padded.try_fold(0i64, |value, byte| value.checked_mul(10)?.checked_add(i64::from(byte - b'0')))?;
    let mut dropped = digits().skip(kept);
    let rounds_up = match dropped.next() {
        Some(b'5') => dropped.any(|byte| byte != b'0') || value % 2 == 1,
        first => first > Some(b'5'),
    };
    (value < LONGEST_NS).then(|| sign * (value + i64::from(rounds_up)))
}

#[cfg(test)]
mod tests {
    use super::super::token::{Kind, Token};

    fn nanos(text: &str) -> Option<i64> {
        Token { bytes: text.as_bytes(), kind: Kind::Word }.nanos()
    }

    #[test]
    fn times_are_exact_where_a_float_would_round() {
        assert_eq!(nanos("4458676522690.655"), Some(4_458_676_522_690_655));
        assert_eq!(nanos("1712867402348667.001"), Some(1_712_867_402_348_667_001));
        assert_eq!(nanos("1623142623460111"), Some(1_623_142_623_460_111_000));
    }

    #[test]
    fn every_spelling_of_a_number_is_read() {
        let spellings = ["23.373000000000005", "2.3373e1", "23373E-3", "+23.373", "23.3725001", "0.023373e+3"];
        assert_eq!(spellings.map(nanos), [Some(23_373); 6]);
        assert_eq!(
            ["-1.5", "0.0005", "0.0015", "1e-9", "5.", "1.5", "1.05"].map(nanos),
            [-1500, 0, 2, 0, 5000, 1500, 1050].map(Some)
        );
    }

    #[test]
    fn what_is_no_time_is_unknown() {
        assert_eq!(["", "inf", "-nan", "null", "1e999", "1.2.3", "18446744073709551615", "."].map(nanos), [None; 8]);
    }
}
