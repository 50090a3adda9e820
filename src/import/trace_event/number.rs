//! Numbers from their digits. Times never pass through a float, which would round them.

use super::token::Token;

/// Beyond this, about 146 years, the difference of two times could overflow.
const LONGEST_NS: i64 = 1 << 62;

impl Token<'_> {
    /// Microseconds, as a number or in a string, to the nearest nanosecond; halves go to even.
    #[inline]
    pub fn nanos(self) -> Option<i64> {
        let (mut value, mut point) = (0u64, None);
        // Nineteen digits fit, and the usual time has no more.
        for (at, &byte) in self.bytes.iter().enumerate() {
            match byte {
                b'0'..=b'9' if at < 19 => value = value * 10 + u64::from(byte - b'0'),
                b'.' if point.is_none() && at > 0 => point = Some(at + 1),
                _ => return scaled_decimal(self.bytes, 3),
            }
        }
        match point.map_or(0, |point| self.bytes.len() - point) {
            _ if self.bytes.is_empty() => None,
            decimals @ ..=3 => {
                i64::try_from(value).ok()?.checked_mul([1000, 100, 10, 1][decimals]).filter(|&ns| ns < LONGEST_NS)
            }
            _ => scaled_decimal(self.bytes, 3),
        }
    }

    #[inline]
    pub fn int(self) -> Option<i64> {
        if (1..19).contains(&self.bytes.len()) && self.bytes.iter().all(u8::is_ascii_digit) {
            return Some(self.bytes.iter().fold(0, |value, byte| value * 10 + i64::from(byte - b'0')));
        }
        scaled_decimal(self.bytes, 0)
    }

    /// Nothing for `inf`, `nan` and their kin.
    pub fn float(self) -> Option<f64> {
        str::from_utf8(self.bytes).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// Any JSON number times ten to the `shift`, rounded.
#[cold]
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
        assert_eq!(["-1.5", "0.0005", "0.0015", "1e-9", "5."].map(nanos), [-1500, 0, 2, 0, 5000].map(Some));
    }

    #[test]
    fn what_is_no_time_is_unknown() {
        assert_eq!(["", "inf", "-nan", "null", "1e999", "1.2.3", "18446744073709551615", "."].map(nanos), [None; 8]);
    }
}
