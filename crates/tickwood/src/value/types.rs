//! Types that are known at run time: Rust's own, and those of other languages.

use std::{
    any::{Any, TypeId},
    fmt,
    sync::Arc,
};

use super::{Erased, Object, PortValue, Query, Value, unreadable};
use crate::Json;

/// The type of a port or an entry. Two ports of different types cannot share an entry.
#[derive(Clone, Copy)]
pub struct Type(&'static Descriptor);

enum Descriptor {
    Rust {
        id: TypeId,
        name: fn() -> String,
        parse: fn(&str) -> Result<Value, String>,
        convert: fn(&Value) -> Result<Value, String>,
        from_json: fn(&Json) -> Result<Value, String>,
    },
    Foreign(&'static dyn ForeignType),
}

/// Describes a type of another language to [`Type::foreign`], whose result the methods get as `own`.
///
/// Its values are usually [`Opaque`]. An enum or the like should use numbers or texts instead, so
/// that scripts can work with it.
#[allow(unused_variables, reason = "the default methods decline")]
pub trait ForeignType: Send + Sync + 'static {
    /// The name shown in a `TreeNodesModel` and in messages.
    fn name(&self) -> String;

    /// Reads the form used in XML attributes and in text entries.
    ///
    /// # Errors
    /// Says what was expected.
    fn parse(&self, text: &str, own: Type) -> Result<Value, String>;

    /// Takes a number, or an object of another type, if nothing is lost by that.
    fn convert(&self, value: &Value, own: Type) -> Option<Value> {
        None
    }

    /// The form shown by monitors and written by exports. Without one, they show the type's name.
    /// It may be asked for on any thread.
    fn to_json(&self, object: &Opaque) -> Option<Json> {
        None
    }

    /// As [`PortValue::query`], which is never [`Query::Whole`] here. With `None`, the object's JSON answers.
    fn query(&self, object: &Opaque, query: Query<'_>) -> Option<Result<Value, String>> {
        None
    }

    /// Reads a list or a structure that [`ForeignType::to_json`] wrote.
    fn read_json(&self, json: &Json, own: Type) -> Option<Value> {
        None
    }
}

impl Type {
    /// A Rust type.
    #[inline]
    pub fn of<T: PortValue>() -> Self {
        Self(
            const {
                &Descriptor::Rust {
                    id: TypeId::of::<T>(),
                    name: T::type_name,
                    parse: |text| T::parse(text).map(T::into_value),
                    convert: |value| value.to().map(T::into_value),
                    from_json: |json| T::from_json(json).map(T::into_value),
                }
            },
        )
    }

    /// A new type, unequal to every other. Like a Rust type it lasts as long as the process, so
    /// make one for each foreign class, and keep it.
    pub fn foreign(descriptor: impl ForeignType) -> Self {
        Self(Box::leak(Box::new(Descriptor::Foreign(Box::leak(Box::new(descriptor))))))
    }

    /// `None` for [`Value`], which fixes no type.
    #[inline]
    pub(crate) fn fixed<T: PortValue>() -> Option<Self> {
        (TypeId::of::<T>() != TypeId::of::<Value>()).then(Self::of::<T>)
    }

    /// The type that a `TreeNodesModel` means by `name`, for those that need no registration.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.trim().trim_start_matches("std::") {
            "bool" => Self::of::<bool>(),
            "short" | "int16_t" => Self::of::<i16>(),
            "unsigned short" | "uint16_t" => Self::of::<u16>(),
            "int" | "int32_t" => Self::of::<i32>(),
            "unsigned" | "unsigned int" | "uint32_t" => Self::of::<u32>(),
            "long" | "int64_t" => Self::of::<i64>(),
            "unsigned long" | "uint64_t" | "size_t" => Self::of::<u64>(),
            "float" => Self::of::<f32>(),
            "double" => Self::of::<f64>(),
            "string" => Self::of::<String>(),
            _ => return None,
        })
    }

    pub(crate) fn is_text(self) -> bool {
        matches!(self.0, Descriptor::Rust { id, .. } if *id == TypeId::of::<String>())
    }

    pub(crate) fn is_number(self) -> bool {
        let signed = [Self::of::<i8>(), Self::of::<i16>(), Self::of::<i32>(), Self::of::<i64>()];
        let unsigned = [Self::of::<u8>(), Self::of::<u16>(), Self::of::<u32>(), Self::of::<u64>()];
        signed.contains(&self)
            || unsigned.contains(&self)
            || [Self::of::<f32>(), Self::of::<f64>()].contains(&self)
    }

    /// Its name in a `TreeNodesModel` and in messages.
    pub fn name(self) -> String {
        match self.0 {
            Descriptor::Rust { name, .. } => name(),
            Descriptor::Foreign(foreign) => foreign.name(),
        }
    }

    /// Reads the form used in XML attributes and in text entries.
    ///
    /// # Errors
    /// Says what was expected.
    pub fn parse(self, text: &str) -> Result<Value, String> {
        match self.0 {
            Descriptor::Rust { parse, .. } => parse(text),
            Descriptor::Foreign(foreign) => foreign.parse(text, self),
        }
    }

    /// `value` as this type. A text is parsed.
    ///
    /// # Errors
    /// Says why the value is not of this type.
    #[inline]
    pub fn convert(self, value: &Value) -> Result<Value, String> {
        match self.0 {
            Descriptor::Rust { convert, .. } => convert(value),
            Descriptor::Foreign(foreign) => self.convert_foreign(*foreign, value),
        }
    }

    fn convert_foreign(self, foreign: &dyn ForeignType, value: &Value) -> Result<Value, String> {
        if let Value::Text(text) = value {
            return foreign.parse(text, self).map_err(|why| unreadable(text, &self.name(), &why));
        }
        if value.downcast_ref().is_some_and(|object: &Opaque| object.value_type == self) {
            return Ok(value.clone());
        }
        let json = value.downcast_ref().and_then(|json| foreign.read_json(json, self));
        json.or_else(|| foreign.convert(value, self))
            .ok_or_else(|| format!("cannot read {} as {}", value.describe(), self.name()))
    }

    pub(crate) fn read_json(self, json: &Json) -> Result<Value, String> {
        match self.0 {
            Descriptor::Rust { from_json, .. } => from_json(json),
            Descriptor::Foreign(_) => self.convert(&Value::from_json(json)?),
        }
    }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // A Rust type may have a descriptor in each crate that names it.
        std::ptr::eq(self.0, other.0)
            || matches!((self.0, other.0), (Descriptor::Rust { id, .. }, Descriptor::Rust { id: other, .. }) if id == other)
    }
}

impl Eq for Type {}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

/// An object of a [foreign type](ForeignType). Copies share it, and are equal only if they do.
///
/// [`Value::downcast_ref`] finds it in a value. After changing it in place, call
/// [`Blackboard::mark_written`](crate::Blackboard::mark_written).
#[derive(Clone, Debug)]
pub struct Opaque {
    value_type: Type,
    object: Arc<dyn Any + Send + Sync>,
}

impl Opaque {
    /// `object` is dropped with the last copy, on any thread.
    pub fn new(value_type: Type, object: impl Any + Send + Sync) -> Self {
        Self { value_type, object: Arc::new(object) }
    }

    /// Its type.
    pub fn value_type(&self) -> Type {
        self.value_type
    }

    /// What it was made from, if that is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.object.downcast_ref()
    }
}

impl From<Opaque> for Value {
    fn from(object: Opaque) -> Self {
        Self::Object(Object(Box::new(object)))
    }
}

impl Erased for Opaque {
    fn name(&self) -> String {
        self.value_type.name()
    }

    fn json(&self) -> Json {
        let own = match self.value_type.0 {
            Descriptor::Foreign(foreign) => foreign.to_json(self),
            Descriptor::Rust { .. } => None,
        };
        own.unwrap_or_else(|| format!("<{}>", self.name()).into())
    }

    fn answer(&self, query: Query<'_>) -> Result<Value, String> {
        let own = match (query, self.value_type.0) {
            (Query::Whole, _) => Some(Ok(self.clone().into())),
            (_, Descriptor::Foreign(foreign)) => foreign.query(self, query),
            (_, Descriptor::Rust { .. }) => None,
        };
        own.unwrap_or_else(|| query.of_json(&self.json()))
    }

    fn identity(&self) -> Option<*const ()> {
        Some(Arc::as_ptr(&self.object).cast())
    }

    fn copy(&self) -> Object {
        Object(Box::new(self.clone()))
    }

    fn copy_into(&self, target: &mut Object) {
        match (&mut *target.0 as &mut dyn Any).downcast_mut::<Self>() {
            Some(opaque) => opaque.clone_from(self),
            None => *target = self.copy(),
        }
    }
}
