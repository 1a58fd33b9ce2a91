//! Reads `x,y,theta` rows as people and spreadsheets save them.
//!
//! Text above the first row is a title or a header. Below it, every line is a row, a comment or
//! blank: a row that cannot be read is an error, because skipping it would bend the path.

use std::f64::consts::PI;
use std::path::Path;

use super::error::{ConfigError, Place, Problem};
use crate::Pose;

const AXES: [&str; 3] = ["x", "y", "theta"];
/// In order of precedence: a comma is a decimal mark in files that use `;` or tabs.
const SEPARATORS: [char; 5] = [';', '\t', '|', ',', ' '];
/// Wide enough for UTM coordinates.
pub(super) const MAX_COORDINATE: f64 = 1e8;

pub(super) fn parse(text: &str, file: &Path) -> Result<Vec<Pose>, ConfigError> {
    let text = text.replace("\r\n", "\n");
    let lines = || (1..).zip(text.split(['\n', '\r']).map(split_comment));
    let separator = lines().find_map(|(_, (row, _))| separator_of(row)).unwrap_or(',');
    let error = |line, problem: Problem| Place::new(file, Some(line)).error(problem);
    let mut table =
        Table { separator, layout: Layout::PLAIN, has_header: false, doubt: None, points: vec![] };
    for (line, (row, comment)) in lines() {
        table.read(line, row, comment).map_err(|problem| error(line, problem))?;
    }
    match table.doubt {
        Some((line, problem)) => Err(error(line, problem)),
        None if table.points.is_empty() => match lines().find(|(_, (row, _))| is_numeric(row)) {
            Some((line, (row, _))) => Err(error(line, Problem::NotARow(excerpt(row)))),
            None => Ok(table.points),
        },
        None => Ok(table.points),
    }
}

struct Table {
    separator: char,
    layout: Layout,
    has_header: bool,
    /// A line above the data that says the columns are not plain, with no header after it.
    doubt: Option<(u64, Problem)>,
    points: Vec<Pose>,
}

impl Table {
    fn read(&mut self, line: u64, row: &str, comment: &str) -> Result<(), Problem> {
        let row_cells = cells(row, self.separator);
        if row_cells.is_empty() {
            // NumPy writes its header as a comment.
            if self.points.is_empty()
                && let Ok(Some(layout)) = Layout::from_header(&cells(comment, self.separator))
            {
                (self.layout, self.doubt) = (layout, None);
            }
        } else if self.is_data(&row_cells) {
            self.points.push(self.layout.read(&row_cells)?);
        } else if let Some(layout) = Layout::from_header(&row_cells)? {
            (self.layout, self.has_header) = (layout, true);
            self.doubt.take_if(|_| self.points.is_empty());
        } else if self.points.is_empty() && self.layout.take_units(&row_cells) {
            return Ok(());
        } else if !self.points.is_empty() || (self.has_header && row_cells.len() >= AXES.len()) {
            return Err(Problem::NotARow(excerpt(row)));
        } else if !self.has_header && contradicts_plain_layout(&row_cells) {
            self.doubt = Some((line, Problem::UnclearHeader(excerpt(row))));
        }
        Ok(())
    }

    /// Whether the cells are meant as a point, if a damaged one. A title may hold one number.
    fn is_data(&self, cells: &[&str]) -> bool {
        let numbers = cells.iter().filter(|cell| number(cell).is_some()).count();
        let has_x = cells.get(self.layout.columns[0].index).is_some_and(|x| number(x).is_some());
        has_x || numbers > 1
    }
}

#[derive(Clone, Copy)]
struct Column {
    index: usize,
    /// Converts to metres or radians.
    scale: f64,
}

struct Layout {
    columns: [Column; 3],
    width: usize,
}

impl Layout {
    const PLAIN: Self = Self {
        columns: [
            Column { index: 0, scale: 1.0 },
            Column { index: 1, scale: 1.0 },
            Column { index: 2, scale: 1.0 },
        ],
        width: 3,
    };

    /// The layout that the cells declare, if they name both x and y.
    fn from_header(cells: &[&str]) -> Result<Option<Self>, Problem> {
        let mut found: [Vec<Column>; 3] = Default::default();
        for (index, cell) in cells.iter().enumerate() {
            if let Some((Some(axis), scale)) = heading(cell) {
                found[axis].push(Column { index, scale: scale.unwrap_or(1.0) });
            }
        }
        if found[0].is_empty() || found[1].is_empty() {
            return Ok(None);
        }
        let column = |axis: usize| match found[axis][..] {
            [column] => Ok(column),
            [] => Err(Problem::MissingColumn(AXES[axis])),
            _ => Err(Problem::DuplicateColumn(AXES[axis])),
        };
        Ok(Some(Self { columns: [column(0)?, column(1)?, column(2)?], width: cells.len() }))
    }

    /// Applies a row such as `mm,mm,deg` under the header, and tells whether it is one.
    fn take_units(&mut self, cells: &[&str]) -> bool {
        let units = self.columns.map(|column| heading(cells.get(column.index).unwrap_or(&"")));
        let [Some((None, x)), Some((None, y)), Some((None, theta))] = units else { return false };
        for (column, scale) in self.columns.iter_mut().zip([x, y, theta]) {
            column.scale = scale.unwrap_or(column.scale);
        }
        true
    }

    fn read(&self, cells: &[&str]) -> Result<Pose, Problem> {
        if cells.len() > self.width {
            return Err(Problem::ExtraCells { found: cells.len(), expected: self.width });
        }
        let value = |axis: usize| {
            let (column, Column { index, scale }) = (AXES[axis], self.columns[axis]);
            let cell = cells.get(index).filter(|cell| !cell.is_empty());
            let cell = cell.ok_or(Problem::MissingCell(column))?;
            match number(cell).filter(|value| value.is_finite()) {
                Some(value) if value.abs() <= MAX_COORDINATE => Ok(value * scale),
                Some(value) => Err(Problem::OutOfRange { column, value, limit: MAX_COORDINATE }),
                None => Err(Problem::NotANumber { column, cell: excerpt(cell) }),
            }
        };
        Ok(Pose::new(value(0)?, value(1)?, value(2)?))
    }
}

/// The axis and scale named by a header cell such as `X`, `pos_y [mm]` or `yaw (deg)`.
fn heading(cell: &str) -> Option<(Option<usize>, Option<f64>)> {
    let (mut axis, mut scale) = (None, None);
    for word in words(cell) {
        match word.as_str() {
            "x" | "px" | "posx" => axis = Some(0),
            "y" | "py" | "posy" => axis = Some(1),
            "theta" | "θ" | "th" | "yaw" | "heading" | "angle" | "psi" | "phi" => axis = Some(2),
            "cm" => scale = Some(0.01),
            "mm" => scale = Some(0.001),
            "deg" | "degree" | "degrees" => scale = Some(PI / 180.0),
            "m" | "meters" | "metres" | "rad" | "radian" | "radians" => {}
            "pos" | "position" | "pose" | "map" | "ref" => {}
            _ => return None,
        }
    }
    Some((axis, scale))
}

fn words(cell: &str) -> Vec<String> {
    let cell = cell.to_lowercase().replace('°', " deg");
    cell.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(String::from).collect()
}

/// Whether three cells that are no known header name a unit, or an axis in another's column.
/// Taking them for a title would drive millimetres as metres.
fn contradicts_plain_layout(cells: &[&str]) -> bool {
    const OTHER_UNITS: [&str; 5] = ["in", "inch", "inches", "ft", "feet"];
    let contradicts = |(column, cell): (usize, &&str)| {
        let words = words(cell);
        words.last().is_some_and(|word| OTHER_UNITS.contains(&word.as_str()))
            || (words.iter().filter_map(|word| heading(word)))
                .any(|(axis, scale)| scale.is_some() || axis.is_some_and(|axis| axis != column))
    };
    cells.len() == AXES.len() && cells.iter().enumerate().any(contradicts)
}

/// Whether the row has digits, and no letter but an exponent's.
fn is_numeric(row: &str) -> bool {
    row.contains(|c: char| c.is_ascii_digit())
        && !row.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'))
}

fn split_comment(line: &str) -> (&str, &str) {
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
fn separator_of(row: &str) -> Option<char> {
    let numbers = |separator| cells(row, separator).into_iter().filter_map(number).count();
    let with_at_least = |count| SEPARATORS.into_iter().find(|&s| numbers(s) >= count);
    // Spaces also separate the words and numbers of a title.
    with_at_least(3).or_else(|| with_at_least(2)).filter(|&s| s != ' ' || is_numeric(row))
}

/// The trimmed, unquoted cells of a row, without the empty ones that spreadsheets pad it with.
fn cells(row: &str, separator: char) -> Vec<&str> {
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

fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse()).ok()
}

fn excerpt(text: &str) -> String {
    text.trim().chars().take(40).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
