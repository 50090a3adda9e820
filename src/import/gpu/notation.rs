//! Numbers as profilers print them in any locale, and as spreadsheets save them again.

/// The marks that begin a fraction where they stand alone before three digits, as in `1.024`.
/// Everywhere else the digits themselves tell a decimal mark from a separator of thousands.
pub type DecimalMarks = &'static [char];

pub const NO_MARKS: DecimalMarks = &[];
pub const EITHER_MARK: DecimalMarks = &['.', ','];

/// `digits` times ten to the `exponent`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decimal {
    digits: i128,
    exponent: i32,
}

const SPACES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// How profilers and spreadsheets say that there is no value.
pub fn is_missing(text: &str) -> bool {
    ["", "nan", "-nan", "n/a", "none", "inf", "-inf"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

impl Decimal {
    /// Nothing for text, and for `nan` and `n/a`.
    pub fn parse(text: &str, marks: DecimalMarks) -> Option<Self> {
        if let Ok(digits) = text.parse::<i64>() {
            return Some(Self { digits: digits.into(), exponent: 0 });
        }
        let text = text.trim_end_matches('%').trim().trim_start_matches(['+', '\'']);
        let (sign, text) = text.strip_prefix(['-', '−']).map_or((1, text), |size| (-1, size));
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = match mantissa.rfind(['.', ',']).map(|at| mantissa.split_at(at)) {
            Some((whole, rest)) if mantissa != text || is_fraction(whole, rest, marks) => (whole, &rest[1..]),
            _ => (mantissa, ""),
        };
        let mut groups = whole.split(|letter| matches!(letter, '.' | ',') || SPACES.contains(&letter));
        // India groups by twos.
        if groups.clone().skip(1).any(|group| !matches!(group.len(), 2 | 3)) || whole.len() + fraction.len() == 0 {
            return None;
        }
        let append = |number: i128, digits: &str| {
            digits.chars().try_fold(number, |sum, digit| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()))
        };
        let digits = append(groups.try_fold(0, append)?, fraction)?;
        let exponent = i32::from(exponent.parse::<i16>().ok()?) - i32::from(u16::try_from(fraction.len()).ok()?);
        Some(Self { digits: sign * digits, exponent })
    }

    /// It was written as `1.41155E+15`, without its last digits.
    pub fn is_rounded(self) -> bool {
        self.exponent > 0 && self.digits != 0
    }

    pub fn times_ten_to(self, power: i32) -> Self {
        Self { exponent: self.exponent + power, ..self }
    }

    pub fn float(self) -> f64 {
        let power = 10f64.powi(self.exponent.abs());
        if self.exponent < 0 { self.digits as f64 / power } else { self.digits as f64 * power }
    }

    /// To the nearest integer, without passing through a float, which timestamps would not survive.
    pub fn int(self) -> Option<i64> {
        let power = 10i128.checked_pow(self.exponent.unsigned_abs())?;
        let whole = match self.exponent {
            0.. => self.digits.checked_mul(power)?,
            _ => self.digits.checked_add(power / 2)?.div_euclid(power),
        };
        whole.try_into().ok()
    }
}

/// Whether `rest`, a mark and what follows it, is a fraction.
fn is_fraction(whole: &str, rest: &str, marks: DecimalMarks) -> bool {
    let could_be_a_group = rest.len() == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    !whole.contains(&rest[..1]) && (!could_be_a_group || rest.starts_with(marks))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_locale_gives_the_same_number() {
        let read = |text| Decimal::parse(text, NO_MARKS).map(Decimal::float);
        for text in ["1234.50", "1,234.50", "1.234,50", "1 234,50", "1\u{202f}234,5", "1'234.500", "1,2345E+03"] {
            assert_eq!(read(text), Some(1234.5), "{text}");
        }
        assert_eq!(["1.024", "1,024", "1 024"].map(read), [Some(1024.0); 3]);
        assert_eq!(["10.783.168", "10.783168", "0,091"].map(read), [10_783_168.0, 10.783168, 0.091].map(Some));
        assert_eq!(Decimal::parse("1,024", EITHER_MARK).map(Decimal::float), Some(1.024));
        assert_eq!(["", "nan", "-nan", "n/a", "0x7f", "127.0.0.1", "0-63", ".", "e5"].map(read), [None; 9]);
    }

    #[test]
    fn timestamps_keep_every_digit() {
        let read = |text| Decimal::parse(text, NO_MARKS).unwrap();
        assert_eq!(read("13386742234691895.4").int(), Some(13_386_742_234_691_895));
        assert_eq!(read("1074732,935").times_ten_to(3).int(), Some(1_074_732_935));
        assert!(read("1.41155E+15").is_rounded() && !read("0.00000000e+00").is_rounded());
    }
}
