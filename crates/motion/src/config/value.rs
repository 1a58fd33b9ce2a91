//! Parameter values, and the tables that check and store them by name.

use std::fmt;

/// No speed, distance, gain or time comes near this; the bound keeps all arithmetic finite.
const MAX_MAGNITUDE: f64 = super::csv::MAX_COORDINATE;

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ParameterValue {
    /// `true` or `false`.
    Bool(bool),
    /// An integer or a real number.
    Number(f64),
    /// Text. It is accepted for a number or a flag that it spells.
    Text(String),
    /// A list of texts.
    List(Vec<String>),
}

impl fmt::Display for ParameterValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
            Self::List(items) => write!(f, "[{}]", items.join(", ")),
        }
    }
}

/// Why a parameter was not set.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParameterError {
    /// No parameter has this name.
    #[error("unknown parameter `{name}`{}", similar.map_or(String::new(), |s| format!("; did you mean `{s}`?")))]
    #[non_exhaustive]
    Unknown {
        /// The name given.
        name: String,
        /// A known name that is spelt much like it.
        similar: Option<&'static str>,
    },
    /// The value has the wrong type or is out of range.
    #[error("`{name}` must be {expected}, not `{found}`")]
    #[non_exhaustive]
    Invalid {
        /// The parameter.
        name: String,
        /// The values that it takes.
        expected: String,
        /// The value given.
        found: ParameterValue,
    },
    /// The parameter cannot change while the server runs.
    #[error("`{0}` is read once, at start-up; only the velocity limits and latency can change")]
    Fixed(String),
}

/// The numbers that a parameter takes.
#[derive(Clone, Copy)]
pub(super) enum Range {
    Any,
    NonNegative,
    Positive,
    Between(f64, f64),
}

impl Range {
    fn check(self, number: Option<f64>) -> Result<f64, String> {
        let number = number.unwrap_or(f64::NAN);
        let (fits, expected) = match self {
            _ if number.abs() > MAX_MAGNITUDE => (false, format!("within ±{MAX_MAGNITUDE:e}")),
            Self::Any => (number.is_finite(), "a number".to_owned()),
            Self::NonNegative => (number >= 0.0, "a number, zero or more".to_owned()),
            Self::Positive => (number > 0.0, "a positive number".to_owned()),
            Self::Between(low, high) => {
                ((low..=high).contains(&number), format!("a number from {low} to {high}"))
            }
        };
        if fits { Ok(number) } else { Err(expected) }
    }
}

/// Where a parameter is stored.
pub(super) enum Slot<'a> {
    Number(&'a mut f64, Range),
    Integer(&'a mut i32),
    Flag(&'a mut bool),
    Text(&'a mut String),
    List(&'a mut Option<Vec<String>>),
    Mode(&'a mut super::StopMode),
}

impl Slot<'_> {
    pub(super) fn get(&self) -> ParameterValue {
        match self {
            Self::Number(number, _) => ParameterValue::Number(**number),
            Self::Integer(number) => ParameterValue::Number(f64::from(**number)),
            Self::Flag(flag) => ParameterValue::Bool(**flag),
            Self::Text(text) => ParameterValue::Text((*text).clone()),
            Self::List(items) => ParameterValue::List((*items).clone().unwrap_or_default()),
            Self::Mode(mode) => ParameterValue::Text(mode.name().to_owned()),
        }
    }

    /// Stores `value`, or describes the values that would fit.
    fn store(self, value: &ParameterValue) -> Result<(), String> {
        let text = value.to_string();
        let word = text.trim().to_lowercase();
        match (self, value) {
            (Self::Number(slot, range), _) => *slot = range.check(word.parse().ok())?,
            (Self::Integer(slot), _) => *slot = word.parse().or(Err("a whole number"))?,
            (Self::Flag(slot), _) => *slot = word.parse().or(Err("true or false"))?,
            (Self::Mode(slot), _) => *slot = super::StopMode::from_name(&word)?,
            (Self::List(slot), ParameterValue::List(items)) => *slot = Some(items.clone()),
            (Self::List(_), _) => return Err("a list".into()),
            (Self::Text(_), ParameterValue::List(_)) => return Err("text".into()),
            (Self::Text(slot), _) => *slot = text,
        }
        Ok(())
    }
}

/// Settings that files and ROS 2 address by name.
pub(super) trait Table {
    fn slots(&mut self) -> Vec<(&'static str, Slot<'_>)>;

    fn store(&mut self, name: &str, value: &ParameterValue) -> Result<(), ParameterError> {
        let mut slots = self.slots();
        let Some(at) = slots.iter().position(|(known, _)| *known == name) else {
            let similar = most_similar(name, slots.iter().map(|(known, _)| *known));
            return Err(ParameterError::Unknown { name: name.to_owned(), similar });
        };
        slots.swap_remove(at).1.store(value).map_err(|expected| ParameterError::Invalid {
            name: name.to_owned(),
            expected,
            found: value.clone(),
        })
    }
}

/// The known name within a typo of `name`, or the one that ends alike at another depth.
fn most_similar(name: &str, known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let distance = |known: &str| {
        let same_end = known.rsplit('.').next() == name.rsplit('.').next();
        strsim::osa_distance(name, known).min(if same_end { 3 } else { usize::MAX })
    };
    known.map(|known| (distance(known), known)).min().filter(|&(d, _)| d <= 3).map(|(_, k)| k)
}
