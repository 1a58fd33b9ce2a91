//! Signs that a file means something other than what was read from it.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::cells::{excerpt, number};
use super::layout::{AXES, Layout};
use super::words::{THETA, Unit, Word, words};
use crate::config::error::Problem;

/// Whether three cells that are no known header name a unit, or an axis in another's column.
/// Taking them for a title would drive millimetres as metres.
pub(super) fn is_unclear_header(cells: &[&str]) -> bool {
    let contradicts = |(column, cell): (usize, &&str)| {
        let (name, bracketed) = cell.split_once(['[', '(']).unwrap_or((cell, ""));
        let has_unknown_unit =
            words(name).contains(&Word::Axis(column)) && words(bracketed) == [Word::Unknown];
        let words = words(cell);
        has_unknown_unit
            || words.last() == Some(&Word::In)
            || words.iter().any(|&word| match word {
                Word::Axis(axis) => axis != column,
                Word::Unit(unit) => unit != Unit::Length(1.0) && unit != Unit::Angle(1.0),
                _ => false,
            })
    };
    cells.len() == AXES.len()
        && cells.iter().all(|cell| number(cell).is_none())
        && cells.iter().enumerate().any(contradicts)
}

/// Whether the cells are numbers with slips such as `O` for `0`, and have no word, as a title would.
pub(super) fn is_damaged_row(cells: &[&str]) -> bool {
    let mended = |cell: &&str| cell.replace(['O', 'o'], "0").replace(['l', 'I'], "1");
    let cells: Vec<String> = cells.iter().map(mended).collect();
    let has_word = |cell: &String| {
        let mut pairs = cell.chars().zip(cell.chars().skip(1));
        !cell.starts_with('#') && pairs.any(|(a, b)| a.is_alphabetic() && b.is_alphabetic())
    };
    cells.len() > 1
        && !cells.iter().any(has_word)
        && cells.iter().any(|cell| cell.starts_with('#') || number(cell).is_some())
}

/// What a title or comment says against `layout`: an error if it declares other units, and a
/// warning if it only mentions them, or another order. What a header states is beyond doubt.
pub(super) fn check_remark(
    text: &str,
    layout: &Layout,
    has_header: bool,
) -> Result<Option<Problem>, Problem> {
    let mut words = words(text);
    let is_open = |axis: usize| layout.columns[axis].scale.is_none();
    let is_other_unit = |word: &Word| match *word {
        Word::Unit(Unit::Length(scale)) => scale != 1.0 && (is_open(0) || is_open(1)),
        Word::Unit(Unit::Angle(scale)) => scale != 1.0 && is_open(THETA),
        Word::Unit(Unit::Other) => is_open(0),
        _ => false,
    };
    let mut declared = (words.iter().skip_while(|&&word| word != Word::Units))
        .take_while(|&&word| word != Word::Unknown);
    if declared.any(is_other_unit) {
        return Err(Problem::UnclearHeader(excerpt(text)));
    }
    let names_other_unit = words.iter().any(is_other_unit);
    words.retain(|word| matches!(word, Word::Axis(_) | Word::Unknown));
    let names_other_order = words.windows(2).any(|pair| match *pair {
        [Word::Axis(a), Word::Axis(b)] => layout.columns[a].index > layout.columns[b].index,
        _ => false,
    });
    let is_at_odds = names_other_unit || (names_other_order && !has_header);
    Ok(is_at_odds.then(|| Problem::IgnoredRemark(excerpt(text))))
}

/// Whether a yaw is unlikely as radians. Those pass a full turn only by adding up small steps.
pub(super) fn looks_like_degrees(previous: Option<f64>, yaw: f64) -> bool {
    const SLACK: f64 = 0.1;
    const MANY_TURNS: f64 = 7.0 * TAU;
    let previous = previous.unwrap_or(yaw.clamp(-2.0 * TAU, 2.0 * TAU));
    yaw.abs() > MANY_TURNS
        || (yaw.abs() > TAU + SLACK && (yaw - previous).abs() > FRAC_PI_2 + SLACK)
}

/// A cell in millimetres such as `1,250`, whose mark may group thousands. A point is taken to be
/// decimal unless the separator is that of locales with decimal commas.
pub(super) fn grouped_cell<'a>(
    cells: &[&'a str],
    layout: &Layout,
    separator: char,
) -> Option<&'a str> {
    let is_grouped = |cell: &&str| {
        let parts = cell
            .trim_start_matches(['-', '+', '−'])
            .split_once(|c| c == ',' || (c == '.' && separator == ';'));
        parts.is_some_and(|(high, low)| {
            (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
        })
    };
    let in_millimetres = layout.columns.iter().filter(|column| column.scale == Some(0.001));
    in_millimetres.filter_map(|column| cells.get(column.index).copied()).find(is_grouped)
}
