//! A node's parameters, and the services through which `ros2 param` reaches them.

mod messages;
mod services;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub use tickwood_params::ParameterValue;

pub(crate) use self::services::serve;
use crate::lock;

type Check = Arc<dyn Fn(&ParameterValue) -> Result<(), String> + Send + Sync>;
type OnChange = Arc<dyn Fn(&ParameterValue) + Send + Sync>;
type Announce = Arc<dyn Fn(Vec<(String, ParameterValue)>) + Send + Sync>;

/// Why a parameter could not be declared or set.
#[derive(Debug, thiserror::Error)]
#[error("parameter `{name}`: {reason}")]
#[non_exhaustive]
pub struct ParameterError {
    /// The parameter's name.
    pub name: String,
    /// What is wrong.
    pub reason: String,
}

impl ParameterError {
    fn new(name: &str, reason: impl Into<String>) -> Self {
        Self { name: name.to_owned(), reason: reason.into() }
    }
}

/// The declaration of a parameter. Its default fixes its type.
#[derive(Clone)]
#[must_use]
pub struct Parameter {
    name: String,
    value: ParameterValue,
    description: String,
    read_only: bool,
    check: Option<Check>,
    on_change: Option<OnChange>,
}

impl Parameter {
    /// A parameter that anyone may set to any value of its type.
    pub fn new(name: impl Into<String>, default: impl Into<ParameterValue>) -> Self {
        Self {
            name: name.into(),
            value: default.into(),
            description: String::new(),
            read_only: false,
            check: None,
            on_change: None,
        }
    }

    /// Sets what `ros2 param describe` shows.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Lets only `--ros-args` give the parameter a value.
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    /// Judges every value, the first included. An `Err` is the reason that the caller gets.
    ///
    /// A value that passes may still be discarded, if it is set together with one that does not.
    pub fn check(
        self,
        check: impl Fn(&ParameterValue) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self { check: Some(Arc::new(check)), ..self }
    }

    /// Runs after each change, on the thread that made it. That is the network thread when a
    /// peer sets the parameter, so it must not block.
    pub fn on_change(self, on_change: impl Fn(&ParameterValue) + Send + Sync + 'static) -> Self {
        Self { on_change: Some(Arc::new(on_change)), ..self }
    }

    fn with_value(self, value: ParameterValue) -> Result<Self, ParameterError> {
        let refuse = |reason| ParameterError::new(&self.name, reason);
        let value = value.typed_like(&self.value).map_err(refuse)?;
        self.check.as_ref().map_or(Ok(()), |check| check(&value)).map_err(refuse)?;
        Ok(Self { value, ..self })
    }
}

/// A node's parameters. Clones share them.
///
/// ```
/// use tickwood_ros::{Parameter, Parameters};
///
/// let parameters = Parameters::new([("speed".to_owned(), 2.0.into())].into());
/// let speed = Parameter::new("speed", 1.0).check(|speed| match speed.as_f64() {
///     Some(0.0..) => Ok(()),
///     _ => Err("it must not be negative".to_owned()),
/// });
/// assert_eq!(parameters.declare(speed)?, 2.0.into());
/// assert!(parameters.set("speed", -1.0).is_err());
/// # Ok::<(), tickwood_ros::ParameterError>(())
/// ```
#[derive(Clone, Default)]
pub struct Parameters {
    given: Arc<BTreeMap<String, ParameterValue>>,
    declared: Arc<Mutex<BTreeMap<String, Parameter>>>,
    announce: Arc<Mutex<Option<Announce>>>,
}

impl Parameters {
    /// Parameters that start with the `given` values, as from
    /// [`RosArgs::parameters`](crate::RosArgs::parameters), once they are declared.
    pub fn new(given: BTreeMap<String, ParameterValue>) -> Self {
        Self { given: Arc::new(given), ..Self::default() }
    }

    /// The values given at start-up, whether or not they have been declared.
    pub fn given(&self) -> &BTreeMap<String, ParameterValue> {
        &self.given
    }

    /// The given values that have no parameter, and so no effect.
    pub fn undeclared(&self) -> impl Iterator<Item = (&String, &ParameterValue)> {
        self.given.iter().filter(|(name, _)| self.get(name).is_none())
    }

    /// Adds a parameter, and returns its first value: the given one, or else its default.
    pub fn declare(&self, parameter: Parameter) -> Result<ParameterValue, ParameterError> {
        let first = self.given.get(&parameter.name).unwrap_or(&parameter.value).clone();
        let parameter = parameter.with_value(first)?;
        let (name, value) = (parameter.name.clone(), parameter.value.clone());
        let mut declared = lock(&self.declared);
        if declared.contains_key(&name) {
            return Err(ParameterError::new(&name, "it is already declared"));
        }
        declared.insert(name, parameter);
        Ok(value)
    }

    /// The present value of a declared parameter.
    pub fn get(&self, name: &str) -> Option<ParameterValue> {
        lock(&self.declared).get(name).map(|parameter| parameter.value.clone())
    }

    /// Sets a declared parameter, as a peer would.
    pub fn set(&self, name: &str, value: impl Into<ParameterValue>) -> Result<(), ParameterError> {
        self.set_together(vec![(name.to_owned(), value.into())])
    }

    /// Sets all of the values, or none.
    fn set_together(&self, values: Vec<(String, ParameterValue)>) -> Result<(), ParameterError> {
        let accept = |(name, value): (String, ParameterValue)| match self.declaration(&name) {
            None => Err(ParameterError::new(&name, "it is not declared")),
            Some(parameter) if parameter.read_only => {
                Err(ParameterError::new(&name, "it is read-only"))
            }
            Some(parameter) => parameter.with_value(value),
        };
        let accepted = values.into_iter().map(accept).collect::<Result<Vec<_>, _>>()?;
        lock(&self.declared).extend(accepted.iter().map(|new| (new.name.clone(), new.clone())));
        for parameter in &accepted {
            parameter.on_change.iter().for_each(|on_change| on_change(&parameter.value));
        }
        let announce = lock(&self.announce).clone();
        if let Some(announce) = announce {
            announce(accepted.into_iter().map(|new| (new.name, new.value)).collect());
        }
        Ok(())
    }

    /// A copy, so that callbacks run without the lock.
    fn declaration(&self, name: &str) -> Option<Parameter> {
        lock(&self.declared).get(name).cloned()
    }
}
