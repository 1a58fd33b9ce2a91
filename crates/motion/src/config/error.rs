//! Faults in a mission's files, and where they are.

use std::fmt;
use std::path::{Path, PathBuf};

use super::ParameterError;

/// A file, and a line of it where one is to blame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) file: PathBuf,
    pub(crate) line: Option<u64>,
}

impl Place {
    pub(crate) fn new(file: &Path, line: Option<u64>) -> Self {
        Self { file: file.to_owned(), line }
    }

    pub(crate) fn error(&self, problem: impl Into<Problem>) -> ConfigError {
        ConfigError { place: self.clone(), problem: Box::new(problem.into()) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// A fault in a mission's configuration or path files. It displays as `file:line: cause`.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct ConfigError {
    place: Place,
    problem: Box<Problem>,
}

impl ConfigError {
    /// The file at fault.
    pub fn file(&self) -> &Path {
        &self.place.file
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.place.line
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Source(#[from] tickwood_source::Error),
    #[error("not a folder")]
    NotAFolder,
    #[error("no profile `{0}`: there is neither a `{0}.yaml` nor a `SECTION/{0}/config.yaml`")]
    NoSuchProfile(String),
    #[error("this and {} are both path {index}", other.display())]
    DuplicatePath { index: i32, other: PathBuf },
    #[error("this and {} are two spellings of one name; keep one", .0.display())]
    SameName(PathBuf),
    #[error(transparent)]
    Yaml(#[from] tickwood_params::Error),
    #[error("`{0}` {1}")]
    NoValue(String, tickwood_params::NoValue),
    #[error(
        "two namespaces give `{0}` different values; keep one robot's section, \
         or choose one with `pursuit --ros-args -r __ns:=/NAME`"
    )]
    TwoNamespaces(String),
    #[error("`{0}` is one word to YAML; put a plain space after the colon")]
    NoSpaceAfterColon(String),
    #[error(transparent)]
    Parameter(#[from] ParameterError),
    #[error("{column} is `{cell}`, which is not a finite number")]
    NotANumber { column: &'static str, cell: String },
    #[error("{column} is {value:e}, beyond the limit of ±{limit:e}")]
    OutOfRange { column: &'static str, value: f64, limit: f64 },
    #[error("{0} is missing; each row needs x, y and theta")]
    MissingCell(&'static str),
    #[error("expected a row of x, y and theta, found `{0}`; start a comment with `#`")]
    NotARow(String),
    #[error(
        "{found} values where {expected} are expected; name the columns in a header, \
         and separate numbers that have decimal commas with `;`"
    )]
    ExtraCells { found: usize, expected: usize },
    #[error("a quote that opens in this row is not closed before the next row")]
    OpenQuote,
    #[error("no row of numbers within the limit of {0} lines of titles and comments")]
    TooManyTitles(usize),
    #[error(
        "the unit of `{0}` is not one that is converted: m, cm or mm, and rad or deg for theta"
    )]
    UnknownUnit(String),
    #[error(
        "the unit of `{0}` is not UTF-8 text; write `deg` for degrees, or save the file as UTF-8"
    )]
    UndecodedUnit(String),
    #[error(
        "`{0}` names `{1}`, but the rows would be read in metres and radians; give the units \
         in a header, such as `x [m],y [m],theta [rad]` or `x [mm],y [mm],theta [deg]`"
    )]
    TitleNamesUnit(String, String),
    #[error(
        "theta is {0}, which looks like degrees, but the file gives no unit; \
         write the header `x,y,theta [deg]` or `x,y,theta [rad]`"
    )]
    Degrees(f64),
    #[error("`{0}` may be a fraction or thousands; remove the mark, or add a fourth decimal")]
    Thousands(String),
    #[error("the quaternion's length is {0:.3}, not 1")]
    NotAQuaternion(f64),
    #[error(
        "the header has no {0} column: `{1}`; name the columns, as in `x,y,theta` or \
         `x [mm],y [mm],yaw [deg]`"
    )]
    MissingColumn(String, String),
    #[error("the header has two {0} columns")]
    DuplicateColumn(&'static str),
}
