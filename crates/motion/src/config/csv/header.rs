//! The lines above the data: at most one header, its units, and titles.

use super::Fault;
use super::cells::{SEPARATORS, cells, excerpt, number, split_comment};
use super::columns::{Columns, name_x_and_y};
use super::words::{Field, Unit, is_among, unit, words};
use crate::config::error::Problem;

/// The columns that the numbered `lines` declare for rows of `width` cells.
pub(super) fn read(lines: &[(u64, &str)], separator: u8, width: usize) -> Result<Columns, Fault> {
    let header = find(lines, separator, width);
    let mut columns = match &header {
        Some((line, cells)) => Columns::from_header(cells).map_err(|why| (*line, why))?,
        None => Columns::PLAIN,
    };
    let header = header.map(|(line, _)| line);
    let mut titles = Vec::new();
    for &(line, text) in lines {
        let (row, comment) = split_comment(text);
        let cells = cells(row, separator);
        let is_below = header.is_some_and(|header| line > header);
        if header == Some(line) {
            titles.push((line, if cells.is_empty() { "" } else { comment }));
        } else if !(is_below && columns.take_units(&cells).map_err(|why| (line, why))?) {
            // Skipping a damaged first row would bend the path.
            let is_row =
                (is_below && cells.len() >= width) || is_damaged_row(&cells, separator, width);
            if is_row && header.is_none_or(|header| line > header) {
                return Err((line, super::unreadable(&columns, &cells, row)));
            }
            titles.push((line, text));
        }
    }
    for (line, title) in titles {
        if let Some(unit) = other_unit(title, &columns, header.is_some()) {
            return Err((line, Problem::TitleNamesUnit(excerpt(title), unit)));
        }
    }
    Ok(columns)
}

/// The last line that names x and y, with or without `#`. Failing that, the last one that has a
/// name over each column, which is then refused for what it lacks.
fn find(lines: &[(u64, &str)], separator: u8, width: usize) -> Option<(u64, Vec<String>)> {
    let own_row = |text: &str| {
        let cells = cells(split_comment(text).0, separator);
        (name_x_and_y(&cells) && (separator != b' ' || cells.len() == width)).then_some(cells)
    };
    // A comment may have a label and a separator of its own: `# columns: y x yaw [deg]`.
    let remark = |text: &str| {
        let list = content(text).rsplit([':', '=']).next()?.replace(" (", "(").replace(" [", "[");
        let fits = |(own, cells): &(bool, Vec<String>)| match cells.len() == width {
            true => name_x_and_y(cells),
            false => *own && separator != b' ' && Columns::from_header(cells).is_ok(),
        };
        let splits = SEPARATORS.into_iter().map(|other| (other == separator, cells(&list, other)));
        splits.into_iter().find(fits).map(|(_, cells)| cells)
    };
    let unknown = |text: &str| {
        let cells = cells(content(text), separator);
        let is_value = |cell: &String| {
            cell.starts_with('#') || !(cell.is_empty() || cell.contains(char::is_alphabetic))
        };
        // A sentence has a space after each comma.
        let is_spaced =
            content(text).split(char::from(separator)).skip(1).all(|it| it.starts_with(' '));
        let is_sentence = (separator == b' ' || is_spaced)
            && words(text).iter().any(|word| is_among(word, "the to of for from and my"));
        let has_names = text.contains(char::is_alphabetic) && !cells.iter().any(is_value);
        (cells.len() == width && has_names && !is_sentence).then_some(cells)
    };
    let last = |test: &dyn Fn(&str) -> Option<Vec<String>>| {
        lines.iter().rev().find_map(|&(line, text)| Some((line, test(text)?)))
    };
    last(&own_row).or_else(|| last(&remark)).or_else(|| last(&unknown))
}

/// A line's row, or else its comment.
fn content(line: &str) -> &str {
    let (row, comment) = split_comment(line);
    if row.trim().is_empty() { comment.trim_start_matches('#') } else { row }
}

fn is_damaged_row(cells: &[String], separator: u8, width: usize) -> bool {
    let is_value = |cell: &String| number(cell).is_some() || cell.starts_with('#');
    let is_word = |cell: &String| cell.chars().filter(|c| c.is_alphabetic()).count() > 1;
    match separator {
        b' ' => cells.iter().any(is_value) && !cells.iter().any(is_word),
        _ => {
            cells.first().is_some_and(is_value)
                || (cells.len() == width && cells.iter().any(is_value))
        }
    }
}

/// A unit in `title` that the columns are not read in. `the 300 mm gate` and `dd/mm/yyyy`
/// name none.
fn other_unit(title: &str, columns: &Columns, has_header: bool) -> Option<String> {
    let is_open = |field| columns.scale(field).is_none();
    let is_other = |word: &str| match unit(word) {
        Some(Unit::Length(scale)) => scale != 1.0 && (is_open(Field::X) || is_open(Field::Y)),
        Some(Unit::Angle(scale)) => scale != 1.0 && is_open(Field::Theta),
        Some(Unit::Other) => is_open(Field::X),
        None => false,
    };
    let is_number = |word: &String| word.ends_with(|c: char| c.is_ascii_digit());
    let words = words(title);
    let is_geographic = !has_header
        && !words.iter().any(is_number)
        && words.iter().any(|word| is_among(word, "lat latitude"));
    if is_geographic {
        return Some("latitude".to_owned());
    }
    title
        .replace("hh:mm", "")
        .replace("HH:MM", "")
        .replace("HH:mm", "")
        .split([',', ';', ':', '(', '['])
        .find_map(|phrase| {
            let words = self::words(phrase);
            let is_named = |&at: &usize| {
                let is_date = words[at.saturating_sub(1)..]
                    .iter()
                    .take(3)
                    .any(|it| is_among(it, "dd yy yyyy"));
                is_other(&words[at]) && !is_date && !(at > 0 && is_number(&words[at - 1]))
            };
            (0..words.len()).find(is_named).map(|at| words[at].clone())
        })
}
