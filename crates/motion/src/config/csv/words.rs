//! The words by which path files name axes and units.

use std::f64::consts::PI;

pub(super) const THETA: usize = 2;

/// A unit, with the factor that converts it to metres or radians.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Length(f64),
    Angle(f64),
    /// One that is not converted, mostly because its name has other meanings.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Word {
    Axis(usize),
    Unit(Unit),
    /// Says nothing, like the `pos` of `pos_x`.
    Filler,
    /// `in`: inches, unless a unit follows.
    In,
    /// Announces units.
    Units,
    /// Announces columns.
    Columns,
    Unknown,
}

impl Word {
    fn of(word: &str) -> Self {
        let spelling = word.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(word);
        match spelling.replace("metre", "meter").as_str() {
            "x" | "px" => Self::Axis(0),
            "y" | "py" => Self::Axis(1),
            "theta" | "θ" | "th" | "yaw" | "heading" | "angle" | "psi" | "phi" => {
                Self::Axis(THETA)
            }
            "m" | "meter" => Self::Unit(Unit::Length(1.0)),
            "cm" | "centimeter" => Self::Unit(Unit::Length(0.01)),
            "mm" | "millimeter" => Self::Unit(Unit::Length(0.001)),
            "rad" | "radian" => Self::Unit(Unit::Angle(1.0)),
            "deg" | "degree" => Self::Unit(Unit::Angle(PI / 180.0)),
            "inch" | "inche" | "ft" | "feet" | "km" | "kilometer" | "dm" | "um" | "µm" | "μm"
            | "pixel" | "mrad" | "grad" | "gon" => Self::Unit(Unit::Other),
            "pos" | "position" | "pose" | "map" | "ref" | "coord" | "coordinate" => Self::Filler,
            "in" => Self::In,
            "unit" => Self::Units,
            "column" | "col" | "format" | "field" | "header" | "order" | "layout" => Self::Columns,
            _ => Self::Unknown,
        }
    }

    /// The two words of `ypos`, `posy` or `yawdeg`.
    fn glued(word: &str) -> Option<[Self; 2]> {
        const LONGEST_FIRST_WORD: usize = 10;
        word.char_indices().skip(1).take(LONGEST_FIRST_WORD).find_map(|(at, _)| {
            let pair = [Self::of(&word[..at]), Self::of(&word[at..])];
            let is_name = matches!(
                pair,
                [Self::Axis(_), Self::Unit(_) | Self::Filler] | [Self::Filler, Self::Axis(_)]
            );
            is_name.then_some(pair)
        })
    }
}

/// The words of `text`, without measurements such as `300 mm`, which say nothing of the columns.
pub(super) fn words(text: &str) -> Vec<Word> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in text.chars() {
        if c == '°' || (c.is_uppercase() && previous.is_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(c);
        previous = c;
    }
    let spaced = spaced.to_lowercase().replace('°', "deg ");
    let mut words = Vec::new();
    let mut follows_number = false;
    for piece in spaced.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        match Word::of(word) {
            _ if word.is_empty() => {}
            Word::Unit(_) if follows_number => words.push(Word::Unknown),
            Word::Unknown if let Some(pair) = Word::glued(word) => words.extend(pair),
            known => words.push(known),
        }
        follows_number = piece.ends_with([' ', '-'])
            && word.chars().last().map_or(follows_number, |c| c.is_ascii_digit());
    }
    words
}
