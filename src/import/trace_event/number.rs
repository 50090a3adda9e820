//! Numbers from their digits. Times never pass through a float, which would round them.

use super::token::Token;

/// Beyond this, about 146 years, the difference of two times could overflow.
const LONGEST_NS: i64 = 1 << 62;

impl Token<'_> {
    /// Microseconds, as a number or in a string, to the nearest nanosecond; halves go to even.
    #[inline(always)]
    pub fn nanos(self) -> Option<i64> {
        // A writer that went through a float drops trailing zeros.
        let usual = match self.bytes {
            [whole @ .., b'.', a, b, c] => digits(whole).zip(few_digits(&[*a, *b, *c])),
            [whole @ .., b'.', a, b] => digits(whole).zip(few_digits(&[*a, *b, b'0'])),
            [whole @ .., b'.', a] => digits(whole).zip(few_digits(&[*a, b'0', b'0'])),
            whole => digits(whole).map(|whole| (whole, 0)),
        };
        match usual {
            Some((whole, thousandths)) if whole < LONGEST_NS / 1000 => Some(whole * 1000 + thousandths),
            _ => scaled_decimal(self.bytes, 3),
        }
    }

    #[inline]
    pub fn int(self) -> Option<i64> {
        if self.bytes.is_empty() {
            return None;
        }
        digits(self.bytes).or_else(|| scaled_decimal(self.bytes, 0))
    }

    /// Nothing for `inf`, `nan` and their kin.
    #[inline]
    pub fn float(self) -> Option<f64> {
        let any = || str::from_utf8(self.bytes).ok()?.parse().ok().filter(|number: &f64| number.is_finite());
        short_decimal(self.bytes).or_else(any)
    }
}

/// Up to fifteen bytes of digits and a point. Both the digits and the power of ten are exact as floats, so their
/// quotient is rounded as a full parser would round it.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<f64> {
    if !(1..=15).contains(&text.len()) {
        return None;
    }
    let Some(point) = text.iter().position(|&byte| byte == b'.') else {
        return few_digits(text).map(|whole| whole as f64);
    };
    let fraction = Some(&text[point + 1..]).filter(|fraction| !fraction.is_empty())?;
    let scale = 10_i64.pow(fraction.len() as u32);
    Some((few_digits(&text[..point])? * scale + few_digits(fraction)?) as f64 / scale as f64)
}

#[inline(always)]
fn few_digits(text: &[u8]) -> Option<i64> {
    let mut value = 0;
    for byte in text {
        let digit @ ..10 = byte.wrapping_sub(b'0') else { return None };
        value = value * 10 + i64::from(digit);
    }
    Some(value)
}

/// Takes eight bytes less `0` each, the first in the lowest byte.
#[inline(always)]
fn eight_digits(ones: u64) -> Option<i64> {
    if (ones | ones.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0 != 0 {
        return None;
    }
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
}

/// Up to eighteen digits and nothing else.
#[inline(always)]
fn digits(text: &[u8]) -> Option<i64> {
    let ones = |eight: &[u8; 8]| u64::from_le_bytes(*eight) ^ 0x3030_3030_3030_3030;
    match (text.len(), text.first_chunk(), text.last_chunk()) {
        (9..=16, Some(first), Some(last)) => {
            // The two loads overlap. The shift drops the shared bytes from the first, and leaves zeros before the rest.
            let leading = eight_digits(ones(first) << (8 * (16 - text.len())))?;
            Some(leading * 100_000_000 + eight_digits(ones(last))?)
        }
        (1..=18, ..) => few_digits(text),
        _ => None,
    }
}

/// Any JSON number times ten to the `shift`, rounded.
#[inline(never)]
fn scaled_decimal(text: &[u8], shift: i64) -> Option<i64> {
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
    fn the_short_ways_equal_the_standard_parsers() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (1..20).cycle().take(5000) {
            let mut text: String = (0..length).map(|_| random.digit(10)).collect();
            let token = |text: &str| {
                let token = Token { bytes: text.as_bytes(), kind: Kind::Word };
                (token.int(), token.float(), token.nanos())
            };
            assert_eq!(token(&text).0, text.parse().ok().filter(|&whole| whole < super::LONGEST_NS), "{text}");
            text.insert(random.usize(..=length), '.');
            assert_eq!(
                (token(&text).1, token(&text).2),
                (text.parse().ok(), super::scaled_decimal(text.as_bytes(), 3)),
                "{text}"
            );
        }
    }

    #[test]
    fn what_is_no_time_is_unknown() {
        assert_eq!(["", "inf", "-nan", "null", "1e999", "1.2.3", "18446744073709551615", "."].map(nanos), [None; 8]);
    }
}
