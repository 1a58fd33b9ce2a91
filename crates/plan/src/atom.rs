//! Facts and numeric fluents.

use std::fmt::{self, Display};
use std::sync::Arc;

/// A fact or a numeric fluent, identified by its text, such as `(at r2d2 kitchen)`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Atom(Arc<str>);

impl Atom {
    pub(crate) fn new(name: &str, objects: &[&str]) -> Self {
        Self(Form(name, objects).to_string().into())
    }

    /// The predicate or function.
    pub(crate) fn name(&self) -> &str {
        self.words().next().unwrap_or_default()
    }

    pub(crate) fn arguments(&self) -> impl Iterator<Item = &str> {
        self.words().skip(1)
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.0.trim_matches(['(', ')']).split(' ')
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for Atom {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Displays as `(head item item…)`.
pub(crate) struct Form<'a, T>(pub(crate) &'a str, pub(crate) &'a [T]);

impl<T: Display> Display for Form<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}", self.0)?;
        self.1.iter().try_for_each(|item| write!(f, " {item}"))?;
        f.write_str(")")
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
