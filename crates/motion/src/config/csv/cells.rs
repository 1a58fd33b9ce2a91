//! Cuts text into comments, cells and numbers.

/// In order of precedence: a comma is a decimal mark in files that use another separator.
pub(super) const SEPARATORS: [u8; 5] = *b";\t|, ";
/// What a spreadsheet writes for a damaged cell. It starts no comment.
const CELL_ERRORS: [&str; 8] =
    ["N/A", "REF!", "DIV/0!", "VALUE!", "NUM!", "NAME?", "NULL!", "ERROR!"];

/// A line's row and its comment, either of which may be empty.
pub(super) fn split_comment(line: &str) -> (&str, &str) {
    let start = line.trim_start();
    if let Some(comment) = start.strip_prefix("//").or(start.strip_prefix('%')) {
        return ("", comment);
    }
    let is_cell = |before: &str, after: &str| {
        let rest = after.trim_start_matches('#');
        let is_overflow = rest.starts_with([',', ';', '\t'])
            && rest.contains(|c: char| c.is_ascii_digit())
            && !rest.contains(char::is_alphabetic);
        is_overflow
            || CELL_ERRORS.iter().any(|error| after.starts_with(error))
            || before.contains('"') && before.matches('"').count() % 2 == 1
    };
    line.split_once('#').filter(|(before, after)| !is_cell(before, after)).unwrap_or((line, ""))
}

/// Each row with its line, counted from 1. The cells are trimmed, and the empty ones that
/// spreadsheets pad a row with are left out.
pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = (u64, Vec<String>)> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(separator).has_headers(false).flexible(true);
    // A flexible reader of text in memory has no way to fail.
    reader.from_reader(text.as_bytes()).into_records().flatten().map(move |record| {
        let is_padding = |c: char| c.is_whitespace() || c == '"' || c == '\u{feff}';
        let mut cells: Vec<String> = (record.iter().map(|cell| cell.trim_matches(is_padding)))
            .filter(|cell| separator != b' ' || !cell.is_empty())
            .map(str::to_owned)
            .collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        (record.position().map_or(1, csv::Position::line), cells)
    })
}

/// The cells of one line.
pub(super) fn cells(line: &str, separator: u8) -> Vec<String> {
    rows(line, separator).next().map(|(_, cells)| cells).unwrap_or_default()
}

/// The separator of a row of data, which is a line with two numbers or more. Between spaces, they
/// must lead the line, or `Path 3 of 12` would be a row.
pub(super) fn separator_of(line: &str) -> Option<u8> {
    let numbers = |separator| {
        let numbers = cells(line, separator).into_iter().map(|cell| number(&cell));
        numbers.take_while(|number| separator != b' ' || number.is_some()).flatten().count()
    };
    let counts = SEPARATORS.map(|separator| (separator, numbers(separator)));
    let with_at_least = |least| counts.iter().find(|(_, count)| *count >= least);
    with_at_least(3).or(with_at_least(2)).map(|&(separator, _)| separator)
}

pub(super) fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse()).ok()
}

pub(super) fn excerpt(text: &str) -> String {
    text.trim().chars().take(40).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
