//! Reads path files, by the rules in `docs/missions.md`.
//!
//! The data begins at the first line of numbers. From there on, every line is a row, a comment or
//! blank: a row that cannot be read is an error, because skipping it would bend the path.

mod cells;
mod columns;
mod header;
mod words;

use std::f64::consts::{PI, TAU};
use std::path::Path;

use self::cells::{cells, excerpt, number, rows, separator_of, split_comment};
use self::columns::{Columns, name_x_and_y};
use self::words::Field;
use super::error::{ConfigError, Place, Problem};
use crate::Pose;

/// Wide enough for UTM coordinates.
pub(super) const MAX_COORDINATE: f64 = 1e8;
const MAX_TITLE_LINES: usize = 10_000;

/// A problem, and its line.
type Fault = (u64, Problem);

pub(super) fn parse(text: &str, file: &Path) -> Result<Vec<Pose>, ConfigError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    read(&text).map_err(|(line, problem)| Place::new(file, Some(line)).error(problem))
}

fn read(text: &str) -> Result<Vec<Pose>, Fault> {
    let mut above = Vec::new();
    for (line, text_line) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let row = split_comment(text_line).0;
        if let Some(separator) = separator_of(row) {
            let columns = header::read(&above, separator, cells(row, separator).len())?;
            return read_data(text, line, separator, columns);
        }
        if above.len() == MAX_TITLE_LINES {
            return Err((line, Problem::TooManyTitles(MAX_TITLE_LINES)));
        }
        above.push((line, text_line));
    }
    let is_like_row = |row: &str| {
        row.trim_start_matches([' ', '"', '-', '(', '[']).starts_with(|c: char| c.is_ascii_digit())
            || row.split_whitespace().filter_map(number).count() > 2
    };
    match above.iter().find(|(_, text)| is_like_row(split_comment(text).0)) {
        Some(&(line, text)) => Err((line, Problem::NotARow(excerpt(text)))),
        None => Ok(Vec::new()),
    }
}

fn read_data(
    text: &str,
    first: u64,
    separator: u8,
    mut columns: Columns,
) -> Result<Vec<Pose>, Fault> {
    // The reader would skip an empty line without counting it.
    let lines = text.lines().skip(first as usize - 1).map(|line| split_comment(line).0);
    let data: String =
        lines.flat_map(|row| [if row.is_empty() { " " } else { row }, "\n"]).collect();
    let (mut points, mut yaws, mut marks) = (Vec::new(), Vec::new(), Marks::default());
    for (line, cells) in rows(&data, separator).filter(|(_, cells)| !cells.is_empty()) {
        let line = line + first - 1;
        let mut later_lines = cells.iter().flat_map(|cell| cell.lines().skip(1));
        if later_lines.any(|text| separator_of(text).is_some()) {
            return Err((line, Problem::OpenQuote));
        }
        let point = match columns.read(&cells) {
            Ok(point) => point,
            // Files that were joined repeat their header.
            Err(_) if name_x_and_y(&cells) => {
                columns = Columns::from_header(&cells).map_err(|why| (line, why))?;
                continue;
            }
            Err(_) => {
                let row = cells.join(&char::from(separator).to_string());
                return Err((line, unreadable(&columns, &cells, &row)));
            }
        };
        if columns.scale(Field::Theta).is_none() {
            yaws.push((line, point.theta));
        }
        for field in [Field::X, Field::Y].into_iter().filter(|&f| columns.scale(f) == Some(0.001)) {
            marks.note(line, columns.cell(field, &cells), separator);
        }
        points.push(point);
    }
    degrees(&yaws).or(marks.ambiguous()).map_or(Ok(points), Err)
}

/// Why `cells`, which are the text `row`, are no point.
fn unreadable(columns: &Columns, cells: &[String], row: &str) -> Problem {
    let has_value = cells.iter().any(|cell| number(cell).is_some() || cell.starts_with('#'));
    columns
        .read(cells)
        .err()
        .filter(|_| has_value)
        .unwrap_or_else(|| Problem::NotARow(excerpt(row)))
}

/// The first yaw that cannot be in radians. Those pass a full turn only by adding up steps of at
/// most half a turn, and are then not all whole numbers.
fn degrees(yaws: &[(u64, f64)]) -> Option<Fault> {
    const SLACK: f64 = 0.1;
    const MOST_TURNS: f64 = 7.0;
    let are_whole = yaws.iter().all(|(_, yaw)| yaw.fract() == 0.0);
    let mut previous = yaws.first()?.1.clamp(-TAU, TAU);
    yaws.iter().find_map(|&(line, yaw)| {
        let step = (yaw - std::mem::replace(&mut previous, yaw)).abs();
        let is_degrees = are_whole || step > PI + SLACK || yaw.abs() > MOST_TURNS * TAU;
        (is_degrees && yaw.abs() > TAU + SLACK).then_some((line, Problem::Degrees(yaw)))
    })
}

/// What the commas and the points in columns of millimetres may mean.
#[derive(Default)]
struct Marks {
    /// The first number like `1,250`, whose mark may group thousands.
    grouped: [Option<Fault>; 2],
    /// Whether a number like `0,000` or `2,5` shows that the mark is decimal.
    is_decimal: [bool; 2],
}

impl Marks {
    fn note(&mut self, line: u64, cell: &str, separator: u8) {
        // A point groups thousands only in the locales that separate with `;`.
        let marks = if separator == b';' { ",." } else { "," };
        for (at, mark) in marks.chars().enumerate() {
            match cell.trim_start_matches(['-', '+', '−']).split_once(mark) {
                Some((high, low))
                    if (1..=3).contains(&high.len()) && high != "0" && low.len() == 3 =>
                {
                    self.grouped[at]
                        .get_or_insert_with(|| (line, Problem::Thousands(excerpt(cell))));
                }
                parts => self.is_decimal[at] |= parts.is_some(),
            }
        }
    }

    fn ambiguous(self) -> Option<Fault> {
        self.grouped.into_iter().zip(self.is_decimal).find_map(|(it, sure)| it.filter(|_| !sure))
    }
}
