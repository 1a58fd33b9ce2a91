//! The words by which path files name columns and units.

use std::f64::consts::PI;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    X,
    Y,
    Theta,
    Qx,
    Qy,
    Qz,
    Qw,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    /// This many metres.
    Length(f64),
    /// This many radians.
    Angle(f64),
    /// A unit that is not converted.
    Other,
}

/// Words that may stand anywhere in a name, and say nothing.
const FILLERS: &str = "pos position pose coord coordinate ref map in the frame forward left ccw";
/// Prefixes that may also follow the name.
const FRAMES: &str = "odom world global local robot base";
/// Prefixes that make `x` or `yaw` another quantity.
const NOT_A_POSE: &str = "v vel velocity speed a acc accel acceleration twist linear angular rate \
    d delta err error std sigma var cov cmd gyro steer steering wheel lat lon";
const QUATERNION: &str = "q quat quaternion ori orientation rot rotation";

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn field(word: &str) -> Option<Field> {
    Some(match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "x" | "px" => Field::X,
        "y" | "py" => Field::Y,
        "theta" | "θ" | "th" | "yaw" | "heading" | "angle" | "psi" | "phi" => Field::Theta,
        "qx" => Field::Qx,
        "qy" => Field::Qy,
        "qz" => Field::Qz,
        "qw" => Field::Qw,
        _ => return None,
    })
}

pub(super) fn unit(word: &str) -> Option<Unit> {
    let singular = word.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(word);
    Some(match singular.replace("metre", "meter").as_str() {
        "m" | "meter" => Unit::Length(1.0),
        "cm" | "centimeter" => Unit::Length(0.01),
        "mm" | "millimeter" => Unit::Length(0.001),
        "rad" | "radian" => Unit::Angle(1.0),
        "deg" | "degree" => Unit::Angle(PI / 180.0),
        "inch" | "inche" | "ft" | "feet" | "km" | "kilometer" | "dm" | "µm" | "μm" | "pixel"
        | "mrad" | "grad" | "gon" => Unit::Other,
        _ => return None,
    })
}

/// The lower-case words of `text`, parted at signs and capitals: `PosY [°]` is `pos y deg`.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, c) in std::iter::once(' ').chain(text.chars()).zip(text.chars()) {
        spaced.extend((c.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.push(c);
    }
    let spaced = spaced.to_lowercase().replace('°', " deg ");
    spaced.split(|c: char| !c.is_alphanumeric()).flat_map(unglue).map(str::to_owned).collect()
}

/// The two words of `ypos`, `posy` or `yawdeg`, or else the word itself.
fn unglue(word: &str) -> impl Iterator<Item = &str> {
    let cuts = (1..word.len().min(11)).filter_map(|at| word.split_at_checked(at));
    let is_name = |&(head, tail): &(&str, &str)| match field(head) {
        Some(_) => unit(tail).is_some() || is_among(tail, FILLERS),
        None => is_among(head, FILLERS) && field(tail).is_some(),
    };
    let (head, tail) = cuts.into_iter().find(is_name).unwrap_or((word, ""));
    [head, tail].into_iter().filter(|word| !word.is_empty())
}

/// Whether `text` has a byte that is not UTF-8, as `°` and `µ` are in a spreadsheet's own encoding.
pub(super) fn is_undecoded(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// A header's cell that is known.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub(super) field: Field,
    pub(super) unit: Option<Unit>,
    /// Whether it yields to a plainer name: beside `x`, a `goal_x` is just another column.
    pub(super) is_qualified: bool,
}

impl Name {
    /// Reads `[prefix] name [unit]`, such as `X`, `pose.position.y`, `tool_x [mm]` or `yawDeg`.
    pub(super) fn of(column: usize, cell: &str) -> Option<Self> {
        let mut words = words(cell);
        let is_inches = words.last()? == "in";
        // Alone, or after a prefix, `px` is a name of x.
        if let [.., name, last] = &mut words[..]
            && last == "px"
            && field(name).is_some()
        {
            *last = "pixel".into();
        }
        words.retain(|word| !is_among(word, FILLERS));
        let suffix = words.pop_if(|word| unit(word).is_some());
        let prefix = words.first().filter(|word| *word != "m");
        let unit = suffix.as_ref().or(prefix).and_then(|word| unit(word));
        let unit = if is_inches || is_undecoded(cell) { Some(Unit::Other) } else { unit };
        let frame = words.pop_if(|word| is_among(word, FRAMES));
        let name = words.pop()?;
        let field = match (words.last(), column, name.as_str()) {
            (Some(last), _, "x" | "y" | "z" | "w") if is_among(last, QUATERNION) => {
                words.pop();
                field(&format!("q{name}"))?
            }
            // Only in this order is it clear which way the yaw turns.
            (None, 0, "east" | "easting") => Field::X,
            (None, 1, "north" | "northing") => Field::Y,
            (None, 2, "rotation") => Field::Theta,
            _ => field(&name)?,
        };
        words.retain(|word| self::field(word) != Some(field));
        // `pitch_angle` is no yaw.
        let is_other = |word: &String| name == "angle" || is_among(word, NOT_A_POSE);
        let is_qualified = !words.is_empty()
            || frame.is_some()
            || name.ends_with(char::is_numeric)
            || is_among(&name, "east easting north northing rotation");
        (!words.iter().any(is_other)).then_some(Self { field, unit, is_qualified })
    }
}
