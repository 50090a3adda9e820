//! What a scatter chart draws.

/// Which columns of a table are drawn.
#[derive(Debug, PartialEq)]
pub struct Plot {
    pub title: &'static str,
    pub x: &'static str,
    pub y: &'static str,
    /// Points take their colour from this column.
    pub series: &'static str,
    /// The names with the most of this get colours.
    pub weight: &'static str,
    /// Makes it a roofline, on logarithmic axes: the columns of each row's roof's name, height, and bytes a second.
    pub roof: Option<[&'static str; 3]>,
    /// Why a row has no point.
    pub absent: &'static str,
}
