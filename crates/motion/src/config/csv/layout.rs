//! Which column holds what, and in which unit.

use super::cells::{cells, excerpt, number};
use super::words::{THETA, Unit, Word, words};
use super::{MAX_COORDINATE, SEPARATORS};
use crate::Pose;
use crate::config::error::Problem;

pub(super) const AXES: [&str; 3] = ["x", "y", "theta"];

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub(super) index: usize,
    /// Converts to metres or radians, if the file names a unit.
    pub(super) scale: Option<f64>,
}

pub(super) struct Layout {
    pub(super) columns: [Column; 3],
    width: usize,
}

impl Layout {
    pub(super) const PLAIN: Self = Self {
        columns: [
            Column { index: 0, scale: None },
            Column { index: 1, scale: None },
            Column { index: 2, scale: None },
        ],
        width: 3,
    };

    /// The layout that the cells declare, if they name both x and y.
    pub(super) fn from_header(cells: &[&str]) -> Result<Option<Self>, Problem> {
        let mut found: [Vec<(usize, Option<Unit>)>; 3] = Default::default();
        for (index, cell) in cells.iter().enumerate() {
            if let Some((Some(axis), unit)) = heading(cell) {
                found[axis].push((index, unit));
            }
        }
        if found[0].is_empty() || found[1].is_empty() {
            return Ok(None);
        }
        let column = |axis: usize| match found[axis][..] {
            [(index, unit)] => Ok(Column { index, scale: scale(axis, unit, cells[index])? }),
            [] => Err(Problem::MissingColumn(AXES[axis])),
            _ => Err(Problem::DuplicateColumn(AXES[axis])),
        };
        Ok(Some(Self { columns: [column(0)?, column(1)?, column(2)?], width: cells.len() }))
    }

    /// The layout that a comment or title such as `Format: y x yaw` declares for rows of `width`
    /// cells. It has a separator of its own, so only its width tells it from prose.
    pub(super) fn from_remark(text: &str, width: usize) -> Result<Option<Self>, Problem> {
        let is_label = |label| words(label).last() == Some(&Word::Columns);
        let list = match text.split_once([':', '=']) {
            Some((label, list)) if is_label(label) => list,
            Some(_) => return Ok(None),
            None => text,
        };
        let attached = list.replace(" (", "(").replace(" [", "[");
        let splits = SEPARATORS.iter().map(|&separator| cells(&attached, separator));
        for cells in splits.filter(|cells| cells.len() == width) {
            match Self::from_header(&cells) {
                Ok(None) | Err(Problem::MissingColumn(_) | Problem::DuplicateColumn(_)) => {}
                declared => return declared,
            }
        }
        Ok(None)
    }

    /// Applies a row such as `mm,mm,deg` under the header, and tells whether it is one.
    pub(super) fn take_units(&mut self, cells: &[&str]) -> Result<bool, Problem> {
        let cells = self.columns.map(|column| *cells.get(column.index).unwrap_or(&""));
        let [Some((None, x)), Some((None, y)), Some((None, theta))] = cells.map(heading) else {
            return Ok(false);
        };
        if y.is_none() && theta.is_none() && cells != ["-"; 3] {
            return Ok(false);
        }
        for (axis, (column, unit)) in self.columns.iter_mut().zip([x, y, theta]).enumerate() {
            column.scale = scale(axis, unit, cells[axis])?.or(column.scale);
        }
        Ok(true)
    }

    pub(super) fn read(&self, cells: &[&str]) -> Result<Pose, Problem> {
        if cells.len() > self.width {
            return Err(Problem::ExtraCells { found: cells.len(), expected: self.width });
        }
        let value = |axis: usize| {
            let (column, Column { index, scale }) = (AXES[axis], self.columns[axis]);
            let cell = cells.get(index).filter(|cell| !cell.is_empty());
            let cell = cell.ok_or(Problem::MissingCell(column))?;
            match number(cell).filter(|value| value.is_finite()) {
                Some(value) if value.abs() <= MAX_COORDINATE => Ok(value * scale.unwrap_or(1.0)),
                Some(value) => Err(Problem::OutOfRange { column, value, limit: MAX_COORDINATE }),
                None => Err(Problem::NotANumber { column, cell: excerpt(cell) }),
            }
        };
        Ok(Pose::new(value(0)?, value(1)?, value(2)?))
    }
}

/// The axis and unit named by a header cell such as `X`, `pos_y [mm]` or `yawDeg`.
fn heading(cell: &str) -> Option<(Option<usize>, Option<Unit>)> {
    let (mut axis, mut unit) = (None, None);
    for word in words(cell) {
        match word {
            Word::Axis(named) => axis = Some(named),
            Word::Unit(named) => unit = Some(named),
            Word::In => unit = unit.or(Some(Unit::Other)),
            Word::Filler | Word::Units => {}
            Word::Columns | Word::Unknown => return None,
        }
    }
    Some((axis, unit))
}

fn scale(axis: usize, unit: Option<Unit>, cell: &str) -> Result<Option<f64>, Problem> {
    match unit {
        None => Ok(None),
        Some(Unit::Length(scale)) if axis != THETA => Ok(Some(scale)),
        Some(Unit::Angle(scale)) if axis == THETA => Ok(Some(scale)),
        Some(_) => Err(Problem::UnclearHeader(excerpt(cell))),
    }
}
