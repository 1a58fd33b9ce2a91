//! Tables that check and store parameters by name.

use tickwood_params::ParameterValue;

/// No speed, distance, gain or time comes near this; the bound keeps all arithmetic finite.
const MAX_MAGNITUDE: f64 = super::csv::MAX_COORDINATE;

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
        found: String,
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
            Self::Number(number, _) => (**number).into(),
            Self::Integer(number) => i64::from(**number).into(),
            Self::Flag(flag) => (**flag).into(),
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => (*items).clone().unwrap_or_default().into(),
            Self::Mode(mode) => mode.name().into(),
        }
    }

    /// Stores `value`, or describes the values that would fit. Text serves for what it spells.
    fn store(self, value: &ParameterValue) -> Result<(), String> {
        let text = spell(value);
        let word = text.trim().to_lowercase();
        match self {
            Self::Number(slot, range) => *slot = range.check(word.parse().ok())?,
            Self::Integer(slot) => *slot = word.parse().or(Err("a whole number"))?,
            Self::Flag(slot) => *slot = word.parse().or(Err("true or false"))?,
            Self::Mode(slot) => *slot = super::StopMode::from_name(&word)?,
            Self::List(slot) => *slot = Some(value.as_strings().ok_or("a list of texts")?.to_vec()),
            Self::Text(_) if is_list(value) => return Err("text".into()),
            Self::Text(slot) => *slot = text,
        }
        Ok(())
    }
}

fn is_list(value: &ParameterValue) -> bool {
    value.type_name().ends_with("array")
}

/// The value as a file has it, but for `2.0`, which is `2`.
fn spell(value: &ParameterValue) -> String {
    match value {
        ParameterValue::Double(number) => number.to_string(),
        list if is_list(list) => format!("[{list}]"),
        _ => value.to_string(),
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
            found: spell(value),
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
