//! Reads `x,y,theta` rows as people and spreadsheets save them.
//!
//! Text above the first row is a title or a header. Below it, every line is a row, a comment or
//! blank: a row that cannot be read is an error, because skipping it would bend the path.

mod cells;
mod doubts;
mod layout;
mod words;

use std::path::Path;

use self::cells::{cells, excerpt, is_numeric, number, separator_of, split_comment};
use self::layout::{AXES, Layout};
use self::words::THETA;
use super::error::{ConfigError, Place, Problem};
use crate::Pose;

/// In order of precedence: a comma is a decimal mark in files that use `;` or tabs.
const SEPARATORS: [char; 5] = [';', '\t', '|', ',', ' '];
/// Wide enough for UTM coordinates.
pub(super) const MAX_COORDINATE: f64 = 1e8;

pub(super) fn parse(
    text: &str,
    file: &Path,
    warnings: &mut Vec<String>,
) -> Result<Vec<Pose>, ConfigError> {
    let text = text.replace("\r\n", "\n");
    let lines = || (1..).zip(text.split(['\n', '\r']).map(split_comment));
    let sample = lines().find_map(|(_, (row, _))| Some((row, separator_of(row)?)));
    let (sample, separator) = sample.unwrap_or(("", ','));
    let error = |line, problem: Problem| Place::new(file, Some(line)).error(problem);
    let mut table = Table::new(separator, cells(sample, separator).len());
    for (line, (row, comment)) in lines() {
        table.read(line, row, comment).map_err(|problem| error(line, problem))?;
    }
    if let Some((line, problem)) = table.unclear {
        return Err(error(line, problem));
    }
    let Some(first_row) = table.first_row else {
        return match lines().find(|(_, (row, _))| is_numeric(row)) {
            Some((line, (row, _))) => Err(error(line, Problem::NotARow(excerpt(row)))),
            None => Ok(Vec::new()),
        };
    };
    for (line, (row, comment)) in lines().take_while(|&(line, _)| line <= first_row) {
        let is_title = line != first_row && table.header != Some(line);
        let comment = if row.trim().is_empty() && !is_title { "" } else { comment };
        for remark in [if is_title { row } else { "" }, comment] {
            let doubt = doubts::check_remark(remark, &table.layout, table.has_header_row);
            let doubt = doubt.map_err(|problem| error(line, problem))?;
            table.doubt = table.doubt.or(doubt.map(|problem| (line, problem)));
        }
    }
    let doubts = table.doubt.into_iter().chain(table.degrees).chain(table.grouped);
    warnings.extend(doubts.map(|(line, problem)| error(line, problem).to_string()));
    Ok(table.points)
}

struct Table {
    separator: char,
    /// How many cells the first line of numbers has.
    width: usize,
    layout: Layout,
    /// The line above the data from which the layout comes.
    header: Option<u64>,
    has_header_row: bool,
    first_row: Option<u64>,
    /// A line above the data that says the columns are not plain, with no header after it.
    unclear: Option<(u64, Problem)>,
    /// The first title or comment that may be more than that.
    doubt: Option<(u64, Problem)>,
    /// The first yaw that looks like degrees.
    degrees: Option<(u64, Problem)>,
    /// The first number that may have its thousands grouped.
    grouped: Option<(u64, Problem)>,
    points: Vec<Pose>,
}

impl Table {
    fn new(separator: char, width: usize) -> Self {
        Self {
            separator,
            width,
            layout: Layout::PLAIN,
            header: None,
            has_header_row: false,
            first_row: None,
            unclear: None,
            doubt: None,
            degrees: None,
            grouped: None,
            points: Vec::new(),
        }
    }

    fn read(&mut self, line: u64, row: &str, comment: &str) -> Result<(), Problem> {
        let cells = cells(row, self.separator);
        let is_above_data = self.points.is_empty();
        if cells.is_empty() {
            if is_above_data && !comment.is_empty() {
                self.read_comment(line, comment)?;
            }
        } else if self.is_data(&cells) {
            self.push(line, self.layout.read(&cells)?);
            if let Some(cell) = doubts::grouped_cell(&cells, &self.layout, self.separator) {
                self.grouped.get_or_insert_with(|| (line, Problem::LikeThousands(excerpt(cell))));
            }
        } else if let Some(layout) = Layout::from_header(&cells)? {
            self.adopt(line, layout);
            self.has_header_row = true;
        } else if is_above_data && self.layout.take_units(&cells)? {
            return Ok(());
        } else if !is_above_data || (self.has_header_row && cells.len() >= AXES.len()) {
            return Err(Problem::NotARow(excerpt(row)));
        } else {
            self.read_title(line, row, &cells)?;
        }
        Ok(())
    }

    /// NumPy writes its header as a comment, and people describe the columns in one.
    fn read_comment(&mut self, line: u64, comment: &str) -> Result<(), Problem> {
        // Words between spaces are as likely prose, unless there is one for each column.
        let listed = Layout::from_header(&cells(comment, self.separator)).ok().flatten();
        let layout = match listed.filter(|_| self.separator != ' ') {
            _ if self.has_header_row => None,
            None => Layout::from_remark(comment, self.width)?,
            listed => listed,
        };
        if let Some(layout) = layout {
            self.adopt(line, layout);
        }
        Ok(())
    }

    fn read_title(&mut self, line: u64, row: &str, cells: &[&str]) -> Result<(), Problem> {
        if doubts::is_damaged_row(cells) {
            let problem = self.layout.read(cells).err();
            self.unclear.get_or_insert((line, problem.unwrap_or(Problem::NotARow(excerpt(row)))));
        } else if self.has_header_row {
            return Ok(());
        } else if let Some(layout) = Layout::from_remark(row, self.width)? {
            self.adopt(line, layout);
        } else if doubts::is_unclear_header(cells) {
            self.unclear = Some((line, Problem::UnclearHeader(excerpt(row))));
        } else if self.separator != ' ' && matches!(cells, [_, _, theta] if number(theta).is_some())
        {
            self.doubt.get_or_insert((line, Problem::RowLikeTitle(excerpt(row))));
        }
        Ok(())
    }

    /// Whatever stands above a header is a title.
    fn adopt(&mut self, line: u64, layout: Layout) {
        self.layout = layout;
        if self.points.is_empty() {
            (self.header, self.unclear, self.doubt) = (Some(line), None, None);
        }
    }

    fn push(&mut self, line: u64, point: Pose) {
        let previous = self.points.last().map(|previous| previous.theta);
        if self.layout.columns[THETA].scale.is_none()
            && doubts::looks_like_degrees(previous, point.theta)
        {
            self.degrees.get_or_insert((line, Problem::LikeDegrees(point.theta)));
        }
        self.first_row.get_or_insert(line);
        self.points.push(point);
    }

    /// Whether the cells are meant as a point, if a damaged one. A title may hold one number.
    fn is_data(&self, cells: &[&str]) -> bool {
        let numbers = cells.iter().filter(|cell| number(cell).is_some()).count();
        let has_x = cells.get(self.layout.columns[0].index).is_some_and(|x| number(x).is_some());
        has_x || numbers > 1
    }
}
