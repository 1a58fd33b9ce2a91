//! Cuts lines into comments, cells and numbers.

use super::SEPARATORS;

/// Whether the row has digits, and no letter but an exponent's.
pub(super) fn is_numeric(row: &str) -> bool {
    row.contains(|c: char| c.is_ascii_digit())
        && !row.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'))
}

pub(super) fn split_comment(line: &str) -> (&str, &str) {
    let start = line.trim_start();
    if let Some(comment) = start.strip_prefix("//").or(start.strip_prefix('%')) {
        return ("", comment);
    }
    // A spreadsheet's `#N/A`, `#REF!` or `####` is a damaged cell, not a comment.
    let is_cell_error = |rest: &str| {
        let is_overflow = rest.trim_start_matches('#').starts_with([',', ';']) && is_numeric(rest);
        let errors = ["N/A", "REF!", "DIV/0!", "VALUE!", "NUM!", "NAME?", "NULL!", "ERROR!"];
        is_overflow || errors.iter().any(|error| rest.starts_with(error))
    };
    line.split_once('#').filter(|(_, rest)| !is_cell_error(rest)).unwrap_or((line, ""))
}

/// The separator that cuts the most numbers out of `row`, if any finds two.
pub(super) fn separator_of(row: &str) -> Option<char> {
    let numbers = |separator| cells(row, separator).into_iter().filter_map(number).count();
    let with_at_least = |count| SEPARATORS.into_iter().find(|&s| numbers(s) >= count);
    // Spaces also separate the words and numbers of a title.
    with_at_least(3).or_else(|| with_at_least(2)).filter(|&s| s != ' ' || is_numeric(row))
}

/// The trimmed, unquoted cells of a row, without the empty ones that spreadsheets pad it with.
pub(super) fn cells(row: &str, separator: char) -> Vec<&str> {
    let mut quoted = false;
    let mut cells: Vec<&str> = row
        .split(|c| {
            quoted ^= c == '"';
            c == separator && !quoted
        })
        .map(|cell| cell.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '\u{feff}'))
        .filter(|cell| separator != ' ' || !cell.is_empty())
        .collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

pub(super) fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse()).ok()
}

pub(super) fn excerpt(text: &str) -> String {
    text.trim().chars().take(40).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
