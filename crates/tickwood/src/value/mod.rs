//! What blackboard entries hold, and how it converts.

pub(crate) mod number;
mod port_value;
mod query;
mod standard;
mod types;

use std::{
    any::{Any, TypeId},
    fmt,
    fmt::Write,
};

pub use port_value::PortValue;
pub use query::Query;
pub use types::{ForeignType, Opaque, Type};

use crate::{Json, error::excerpt};

/// A value of any type. As a port's type, it accepts everything.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Value {
    /// A real number. Scripts compute with these.
    Real(f64),
    /// A whole number.
    Int(i64),
    /// A truth value. Scripts see 0 or 1.
    Bool(bool),
    /// A text. Typed ports parse it when they read it.
    Text(String),
    /// A list, a user's own type, or an [`Opaque`].
    Object(Object),
}

#[inline(always)]
fn is_number<T: Any>() -> bool {
    let id = TypeId::of::<T>();
    id == TypeId::of::<f64>() || id == TypeId::of::<i64>() || id == TypeId::of::<bool>()
}

impl Value {
    /// The value as `T`: texts are parsed, and numbers convert where nothing is lost.
    ///
    /// # Errors
    /// Says why the value is no `T`.
    pub fn to<T: PortValue>(&self) -> Result<T, String> {
        match (T::from_value(self), self) {
            (Some(value), _) => Ok(value),
            (None, Self::Text(text)) => {
                T::parse(text).map_err(|why| unreadable(text, &T::type_name(), &why))
            }
            (None, Self::Object(_))
                if let Some(json @ (Json::Array(_) | Json::Object(_))) = self.downcast_ref() =>
            {
                T::from_json(json)
            }
            (None, _) => Err(format!("cannot read {} as {}", self.describe(), T::type_name())),
        }
    }

    /// Borrows the value if it is stored as exactly `T`.
    #[inline]
    pub fn downcast_ref<T: Any>(&self) -> Option<&T> {
        match self {
            Self::Real(value) => (value as &dyn Any).downcast_ref(),
            Self::Int(value) => (value as &dyn Any).downcast_ref(),
            Self::Bool(value) => (value as &dyn Any).downcast_ref(),
            Self::Text(value) => (value as &dyn Any).downcast_ref(),
            // A number has a variant of its own, so finding one needs no look into an object.
            Self::Object(_) if is_number::<T>() => None,
            Self::Object(object) => (&*object.0 as &dyn Any).downcast_ref(),
        }
    }

    #[inline]
    pub(crate) fn downcast_mut<T: Any>(&mut self) -> Option<&mut T> {
        match self {
            Self::Real(value) => (value as &mut dyn Any).downcast_mut(),
            Self::Int(value) => (value as &mut dyn Any).downcast_mut(),
            Self::Bool(value) => (value as &mut dyn Any).downcast_mut(),
            Self::Text(value) => (value as &mut dyn Any).downcast_mut(),
            Self::Object(_) if is_number::<T>() => None,
            Self::Object(object) => (&mut *object.0 as &mut dyn Any).downcast_mut(),
        }
    }

    /// The value of a number or a truth value.
    #[inline]
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Real(real) => Some(real),
            Self::Int(int) => Some(int as f64),
            Self::Bool(truth) => Some(f64::from(u8::from(truth))),
            _ => None,
        }
    }

    /// The value of a whole number, a truth value, or a real number without a fraction.
    pub(crate) fn as_integer(&self) -> Option<i64> {
        match *self {
            Self::Real(real) => number::exact_integer(real),
            Self::Int(int) => Some(int),
            Self::Bool(truth) => Some(truth.into()),
            _ => None,
        }
    }

    /// This number, stored the way `model` is, if nothing is lost by that.
    pub(crate) fn stored_like(&self, model: &Self) -> Option<Self> {
        match model {
            Self::Real(_) => self.as_number().map(Self::Real),
            Self::Int(_) => self.as_integer().map(Self::Int),
            Self::Bool(_) => self.as_integer().map(|int| match int {
                0 | 1 => Self::Bool(int == 1),
                _ => Self::Int(int),
            }),
            _ => None,
        }
    }

    /// Appends a text or a number as BehaviorTree.CPP spells it, reals with six decimals.
    pub(crate) fn append_to(&self, text: &mut String) -> Option<()> {
        match self {
            Self::Real(real) if real.is_nan() => text.write_str("nan").ok(),
            Self::Real(real) => write!(text, "{real:.6}").ok(),
            Self::Int(int) => write!(text, "{int}").ok(),
            Self::Bool(truth) => write!(text, "{}", u8::from(*truth)).ok(),
            Self::Text(own) => text.write_str(own).ok(),
            Self::Object(_) => None,
        }
    }

    /// A phrase for messages, such as "the text 'dock'".
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Text(text) => format!("the text '{}'", excerpt(text)),
            Self::Object(object) => format!("a {}", object.0.name()),
            Self::Bool(truth) => truth.to_string(),
            number => format!("the number {number}"),
        }
    }
}

pub(crate) fn unreadable(text: &str, type_name: &str, why: &str) -> String {
    format!("cannot read `{}` as {type_name}: {why}", excerpt(text))
}

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Real(real) => Self::Real(*real),
            Self::Int(int) => Self::Int(*int),
            Self::Bool(truth) => Self::Bool(*truth),
            Self::Text(text) => Self::Text(text.clone()),
            Self::Object(object) => Self::Object(object.clone()),
        }
    }

    fn clone_from(&mut self, source: &Self) {
        match (self, source) {
            (Self::Text(own), Self::Text(text)) => own.clone_from(text),
            (Self::Object(own), Self::Object(object)) => object.0.copy_into(own),
            (own, source) => *own = source.clone(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(real) => real.fmt(f),
            Self::Int(int) => int.fmt(f),
            Self::Bool(truth) => truth.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Object(object) => object.0.json().fmt(f),
        }
    }
}

/// A boxed [`PortValue`]. Two are equal if their types and their JSON forms are; an [`Opaque`]
/// equals only its copies.
#[derive(Debug)]
pub struct Object(Box<dyn Erased>);

impl Object {
    /// Boxes `value`.
    pub fn new(value: impl PortValue) -> Self {
        Self(Box::new(value))
    }
}

impl Clone for Object {
    fn clone(&self) -> Self {
        self.0.copy()
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        match (self.0.identity(), other.0.identity()) {
            (None, None) => self.0.name() == other.0.name() && self.0.json() == other.0.json(),
            (own, other) => own == other,
        }
    }
}

trait Erased: Any + fmt::Debug + Send + Sync {
    fn name(&self) -> String;
    fn json(&self) -> Json;
    fn answer(&self, query: Query<'_>) -> Result<Value, String>;
    fn copy(&self) -> Object;
    fn copy_into(&self, target: &mut Object);

    fn identity(&self) -> Option<*const ()> {
        None
    }
}

impl<T: PortValue> Erased for T {
    fn name(&self) -> String {
        T::type_name()
    }

    fn json(&self) -> Json {
        self.to_json()
    }

    fn answer(&self, query: Query<'_>) -> Result<Value, String> {
        self.query(query)
    }

    fn copy(&self) -> Object {
        Object::new(self.clone())
    }

    fn copy_into(&self, target: &mut Object) {
        match (&mut *target.0 as &mut dyn Any).downcast_mut::<T>() {
            Some(same_type) => same_type.clone_from(self),
            None => *target = self.copy(),
        }
    }
}
