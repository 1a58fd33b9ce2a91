//! The fields of a message.

use std::sync::Arc;

use crate::Value;

/// The messages of one type share this, as a path can have half a million of them. It is a thin
/// pointer, so that [`Fields`] makes a [`Value`] no larger.
pub(crate) type Names = Arc<Vec<Arc<str>>>;

/// Named values, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Fields {
    names: Names,
    pub(crate) values: Box<[Value]>,
}

impl Fields {
    /// There must be as many `values` as `names`.
    pub(crate) fn new(names: &Names, values: Vec<Value>) -> Self {
        Self { names: names.clone(), values: values.into() }
    }

    /// The values, without their names.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Each name, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> + Clone {
        self.names.iter().map(|name| &**name).zip(&self.values)
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| **known == *name)
    }
}

impl<Name: Into<Arc<str>>> FromIterator<(Name, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(fields: I) -> Self {
        let (names, values) = fields.into_iter().map(|(name, value)| (name.into(), value)).unzip();
        Self::new(&Arc::new(names), values)
    }
}
