//! Which column holds what, and in which unit.

use tickwood_transport::msgs::Quaternion;

use super::MAX_COORDINATE;
use super::cells::{excerpt, number};
use super::words::{Field, Name, Unit, is_undecoded, unit, words};
use crate::Pose;
use crate::config::error::Problem;

/// By [`Field`].
const LABELS: [&str; 7] = ["x", "y", "theta", "qx", "qy", "qz", "qw"];

pub(super) struct Columns {
    /// By [`Field`]: its column, and the factor to metres or radians if the header gives a unit.
    fields: [Option<(usize, Option<f64>)>; 7],
    width: usize,
}

impl Columns {
    pub(super) const PLAIN: Self = Self {
        fields: [Some((0, None)), Some((1, None)), Some((2, None)), None, None, None, None],
        width: 3,
    };

    pub(super) fn from_header(cells: &[String]) -> Result<Self, Problem> {
        let mut columns = Self { fields: [None; 7], width: cells.len() };
        let mut names: Vec<_> = names(cells).collect();
        names.sort_by_key(|(_, name)| (name.is_qualified, name.field as usize));
        let mut is_plain = [false; 7];
        for (index, Name { field, unit, is_qualified }) in names {
            let at = field as usize;
            let yields = is_plain[at] || (field == Field::Theta && is_plain[Field::Qw as usize]);
            if (is_qualified && yields) || (at > Field::Theta as usize && columns.has(Field::Theta))
            {
                continue;
            }
            if columns.fields[at].replace((index, scale(field, unit, &cells[index])?)).is_some() {
                return Err(Problem::DuplicateColumn(LABELS[at]));
            }
            is_plain[at] = !is_qualified;
        }
        let has_yaw =
            columns.has(Field::Theta) || (columns.has(Field::Qz) && columns.has(Field::Qw));
        let found = [columns.has(Field::X), columns.has(Field::Y), has_yaw];
        let lacking: Vec<_> = (0..3).filter(|&at| !found[at]).map(|at| LABELS[at]).collect();
        match lacking[..] {
            [] => Ok(columns),
            _ => Err(Problem::MissingColumn(lacking.join(" or "), excerpt(&cells.join(", ")))),
        }
    }

    fn has(&self, field: Field) -> bool {
        self.fields[field as usize].is_some()
    }

    /// The factor of the unit that the header gives `field`. A quaternion needs none.
    pub(super) fn scale(&self, field: Field) -> Option<f64> {
        self.fields[field as usize].map_or(Some(1.0), |(_, scale)| scale)
    }

    pub(super) fn cell<'a>(&self, field: Field, cells: &'a [String]) -> &'a str {
        self.fields[field as usize].and_then(|(index, _)| cells.get(index)).map_or("", |cell| cell)
    }

    /// Applies a row such as `mm,mm,deg` under the header, and tells whether it is one.
    pub(super) fn take_units(&mut self, cells: &[String]) -> Result<bool, Problem> {
        let given =
            [Field::X, Field::Y, Field::Theta].map(|field| (field, self.cell(field, cells)));
        let units = given.map(|(_, cell)| words(cell).iter().map(|w| unit(w)).collect::<Vec<_>>());
        if !units.iter().all(|units| matches!(units[..], [] | [Some(_)])) {
            return Ok(false);
        }
        for ((field, cell), unit) in given.into_iter().zip(&units) {
            let unit = if is_undecoded(cell) {
                Some(Unit::Other)
            } else {
                unit.first().copied().flatten()
            };
            let scale = scale(field, unit, cell)?;
            if let Some((_, known)) = &mut self.fields[field as usize] {
                *known = scale.or(*known);
            }
        }
        Ok(units.iter().any(|units| !units.is_empty()) || given[0].1 == "-")
    }

    pub(super) fn read(&self, cells: &[String]) -> Result<Pose, Problem> {
        if cells.len() > self.width {
            return Err(Problem::ExtraCells { found: cells.len(), expected: self.width });
        }
        let value = |field: Field| {
            let (column, cell) = (LABELS[field as usize], self.cell(field, cells));
            match number(cell).filter(|value| value.is_finite()) {
                Some(value) if value.abs() <= MAX_COORDINATE => {
                    Ok(value * self.scale(field).unwrap_or(1.0))
                }
                Some(value) => Err(Problem::OutOfRange { column, value, limit: MAX_COORDINATE }),
                None if !self.has(field) => Ok(0.0),
                None if cell.is_empty() => Err(Problem::MissingCell(column)),
                None => Err(Problem::NotANumber { column, cell: excerpt(cell) }),
            }
        };
        let (x, y) = (value(Field::X)?, value(Field::Y)?);
        let theta = match self.has(Field::Theta) {
            true => value(Field::Theta)?,
            false => {
                yaw([value(Field::Qx)?, value(Field::Qy)?, value(Field::Qz)?, value(Field::Qw)?])?
            }
        };
        Ok(Pose::new(x, y, theta))
    }
}

fn names(cells: &[String]) -> impl Iterator<Item = (usize, Name)> {
    cells.iter().enumerate().filter_map(|(index, cell)| Some((index, Name::of(index, cell)?)))
}

pub(super) fn name_x_and_y(cells: &[String]) -> bool {
    [Field::X, Field::Y].iter().all(|&field| names(cells).any(|(_, name)| name.field == field))
}

fn scale(field: Field, unit: Option<Unit>, cell: &str) -> Result<Option<f64>, Problem> {
    match (field, unit) {
        (_, None) => Ok(None),
        (Field::X | Field::Y, Some(Unit::Length(scale)))
        | (Field::Theta, Some(Unit::Angle(scale))) => Ok(Some(scale)),
        _ if is_undecoded(cell) => Err(Problem::UndecodedUnit(excerpt(cell))),
        _ => Err(Problem::UnknownUnit(excerpt(cell))),
    }
}

fn yaw([x, y, z, w]: [f64; 4]) -> Result<f64, Problem> {
    let length = (x * x + y * y + z * z + w * w).sqrt();
    if (length - 1.0).abs() > 0.1 {
        return Err(Problem::NotAQuaternion(length));
    }
    Ok(Quaternion { x, y, z, w }.yaw())
}
