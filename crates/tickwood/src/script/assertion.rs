//! Scripts that only look at a tree.

use super::{Script, SyntaxError};
use crate::{Blackboard, EntryId, ErrorKind, Result};

/// A script over the main tree's entries that assigns nothing, so testing it cannot change a run.
#[derive(Clone, Debug)]
pub struct Assertion(Script);

/// Why a text is no [`Assertion`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AssertionError {
    /// It does not parse.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// It would change an entry.
    #[error("it assigns; to compare, write `==`")]
    Assigns,
}

/// What testing an [`Assertion`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    /// It holds.
    True,
    /// It does not.
    False,
    /// It needs this entry, which has no value.
    Lacks(EntryId),
}

impl Assertion {
    /// Compiles `text` for the main tree of `blackboard`.
    ///
    /// # Errors
    /// The text does not parse, or assigns.
    pub fn compile(text: &str, blackboard: &mut Blackboard) -> Result<Self, AssertionError> {
        let script = Script::compile(text, blackboard, blackboard.scope())?;
        if script.writes().is_empty() { Ok(Self(script)) } else { Err(AssertionError::Assigns) }
    }

    /// Its script.
    pub fn script(&self) -> &Script {
        &self.0
    }

    /// Tests it on the entries as they are.
    ///
    /// # Errors
    /// An operator does not fit its operands, or the result is neither true nor false.
    pub fn test(&self, blackboard: &mut Blackboard) -> Result<Truth> {
        match self.0.holds(blackboard) {
            Ok(holds) => Ok(if holds { Truth::True } else { Truth::False }),
            Err(error) => match error.kind() {
                ErrorKind::Script { cause, .. } if let ErrorKind::Unset { key } = &**cause => {
                    Ok(Truth::Lacks(blackboard.entry_id(blackboard.scope(), key)))
                }
                _ => Err(error),
            },
        }
    }
}
