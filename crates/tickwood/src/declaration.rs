//! How a node declares a port.

use std::{fmt, sync::Arc};

use tickwood_xml::PortModel;

use crate::{Direction, PortValue, Type, Value};

/// What a port's attribute holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A literal, or `{key}`.
    Value,
    /// A script, or the `{key}` of an entry that holds one.
    Code,
    /// A key, or the `{key}` of an entry that holds one.
    EntryName,
    /// A key, with or without braces.
    EntryRef,
}

type Parser = Arc<dyn Fn(&str) -> Result<Value, String> + Send + Sync>;
type Example = Arc<dyn Fn() -> Value + Send + Sync>;
type Test = Arc<dyn Fn(&Value) -> bool + Send + Sync>;

/// The declaration of a port.
#[derive(Clone)]
pub struct Port {
    pub(crate) model: PortModel,
    pub(crate) role: Role,
    pub(crate) fixed: Option<Type>,
    pub(crate) parser: Option<Parser>,
    /// Leaving it out, without a default, earns a warning.
    pub(crate) required: bool,
    /// Known only from a `TreeNodesModel`, which may be stale: its faults are warnings.
    pub(crate) advisory: bool,
    pub(crate) is_failure_reason: bool,
    pub(crate) cleared: Option<crate::Json>,
    pub(crate) is_sometimes_written: bool,
    pub(crate) example: Option<Example>,
    pub(crate) test: Option<Test>,
    pub(crate) written_keys: Option<fn(&str) -> Vec<String>>,
    pub(crate) read_keys: Option<fn(&str) -> Vec<String>>,
    pub(crate) reserved_name: Option<String>,
}

impl Port {
    pub(crate) fn typed<T: PortValue>(name: &str, direction: Direction) -> Self {
        let mut model = PortModel::new(name, direction);
        let fixed = Type::fixed::<T>();
        model.type_name = fixed.map(Type::name);
        let required = direction != Direction::Output;
        Self {
            model,
            role: Role::Value,
            fixed,
            parser: None,
            required,
            advisory: false,
            is_failure_reason: false,
            cleared: None,
            is_sometimes_written: false,
            example: None,
            test: None,
            written_keys: None,
            read_keys: None,
            reserved_name: None,
        }
    }

    /// A port as a `TreeNodesModel` describes it. Types other than C++'s numbers, `bool` and
    /// `std::string` are not checked, and what is checked gives only warnings.
    pub fn from_model(model: &PortModel) -> Self {
        let fixed = model.type_name.as_deref().and_then(Type::named);
        Self {
            model: model.clone(),
            fixed,
            required: false,
            advisory: true,
            ..Self::typed::<Value>("", model.direction)
        }
    }

    /// Sets what stands in for a missing attribute: a literal, or `{key}`.
    #[must_use]
    pub fn with_default(mut self, text: impl Into<String>) -> Self {
        self.model.default = Some(text.into());
        self
    }

    /// Sets what Groot2 and `tickwood models` say of it.
    #[must_use]
    pub fn with_description(mut self, text: impl Into<String>) -> Self {
        self.model.description = text.into();
        self
    }

    /// Sets whether the node reads the entry, writes it or both, as checks and models see it.
    #[must_use]
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.model.direction = direction;
        self
    }

    /// Gives a [`DynamicPort`](crate::DynamicPort) its type, which its literals and its entry must then have.
    #[must_use]
    pub fn with_type(mut self, value_type: Type) -> Self {
        (self.model.type_name, self.fixed) = (Some(value_type.name()), Some(value_type));
        self
    }

    /// Checks the literals of a port of [`Value`]s, and leaves the type of its entry open. `parse`
    /// reads them at load, or says what it expected.
    #[must_use]
    pub fn parsed_by(
        mut self,
        type_name: impl Into<String>,
        parse: impl Fn(&str) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.model.type_name = Some(type_name.into());
        self.parser = Some(Arc::new(parse));
        self
    }

    /// Tells verification that the leaf writes an empty text to this output whenever it starts, a
    /// text whenever it fails, and nothing else.
    #[must_use]
    pub fn as_failure_reason(mut self) -> Self {
        self.is_failure_reason = true;
        self.cleared_to("")
    }

    /// Tells verification that this output gets `value` when its leaf starts, and when the tree
    /// [starts again](crate::Output::set_at_next_run).
    #[must_use]
    pub fn cleared_to(mut self, value: impl Into<crate::Json>) -> Self {
        self.cleared = Some(value.into());
        self
    }

    /// Tells verification that the leaf may succeed without writing this output, as with feedback.
    #[must_use]
    pub fn sometimes_written(mut self) -> Self {
        self.is_sometimes_written = true;
        self
    }

    /// Gives an output whose type is known only at run time a typical value. A port that reads the
    /// same entry, and cannot read that value, is a type clash.
    #[must_use]
    pub fn writing_like(mut self, example: impl Fn() -> Value + Send + Sync + 'static) -> Self {
        self.example = Some(Arc::new(example));
        self
    }

    /// Says which [typical values](Port::writing_like) an input of [`Value`]s can read.
    #[must_use]
    pub fn reading_only(mut self, test: impl Fn(&Value) -> bool + Send + Sync + 'static) -> Self {
        self.test = Some(Arc::new(test));
        self
    }

    /// Tells checks that the node writes the entries whose keys `keys` finds in this port's text.
    #[must_use]
    pub fn writing_keys(mut self, keys: fn(&str) -> Vec<String>) -> Self {
        self.written_keys = Some(keys);
        self
    }

    /// Tells checks that the node reads the entries whose keys `keys` finds in this port's literal.
    #[must_use]
    pub fn reading_keys(mut self, keys: fn(&str) -> Vec<String>) -> Self {
        self.read_keys = Some(keys);
        self
    }

    /// Says that users would call the port `name`, but that this attribute is reserved. Where a
    /// tree leaves the port out, the node's own `name` then gives it, and any other such attribute
    /// earns a warning.
    #[must_use]
    pub fn in_place_of(mut self, name: impl Into<String>) -> Self {
        self.reserved_name = Some(name.into());
        self
    }

    /// Its name, direction, type, default and description.
    pub fn model(&self) -> &PortModel {
        &self.model
    }
}

impl fmt::Debug for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.fmt(f)
    }
}
