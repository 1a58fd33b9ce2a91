//! Errors while a tree runs. They are not FAILURE: they halt the tree.

use std::{any::Any, fmt, ops::Range};

use tickwood_xml::{Diagnostic, Span};

use crate::{NodeId, Outcome, Status, limits};

/// The result of ticking or halting.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and in which node.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    place: Option<Place>,
    means_failure: bool,
}

struct Place {
    node: NodeId,
    path: String,
    span: Span,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ErrorKind {
    #[error("port `{port}` is not given and has no default")]
    #[non_exhaustive]
    MissingPort { port: String },
    #[error("port `{port}`: {cause}")]
    #[non_exhaustive]
    Port { port: String, cause: Box<ErrorKind> },
    #[error("entry `{key}` has no value")]
    #[non_exhaustive]
    Unset { key: String },
    #[error("entry `{key}` does not exist; create it with `:=`")]
    #[non_exhaustive]
    Undeclared { key: String },
    #[error("entry `{key}`: {reason}")]
    #[non_exhaustive]
    Type { key: String, reason: String },
    #[error("{0}")]
    Invalid(String),
    #[error("operator `{operator}` cannot be applied to {operands}")]
    #[non_exhaustive]
    Operator { operator: &'static str, operands: String },
    #[error("a text grew past the limit of {} bytes", limits::TEXT_BYTES)]
    TextTooLong,
    #[error(
        "the blackboard's texts grew past the limit of {} bytes",
        limits::BLACKBOARD_TEXT_BYTES
    )]
    BlackboardFull,
    #[error("this thread holds the shared blackboard already, and has not lent it")]
    BlackboardHeld,
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("{cause}, in the script `{script}`")]
    #[non_exhaustive]
    Script { script: String, cause: Box<ErrorKind> },
    #[error("a synchronous node returned {0}")]
    NotSynchronous(Status),
    #[error("a node returned IDLE")]
    ReturnedIdle,
    #[error("`{0}` is not registered")]
    UnknownNode(String),
    #[error("a leaf has paused the tick")]
    Paused,
    /// [`Handle::interrupt`](crate::Handle::interrupt) cut the tick short. Only observers see it.
    #[error("the tick was interrupted")]
    Interrupted,
    #[error("panicked: {0}")]
    Panic(String),
    #[error("the tree cannot be ticked again after a panic")]
    Poisoned,
    #[error("{0}")]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

/// A script that does not parse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub(crate) range: Range<usize>,
    pub(crate) message: String,
}

impl SyntaxError {
    /// The bytes of the script that are at fault.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }
}

impl Error {
    /// An error of a user's node, from a message or from another error.
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        ErrorKind::Other(cause.into()).into()
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The node in which it arose.
    pub fn node(&self) -> Option<NodeId> {
        self.0.place.as_ref().map(|place| place.node)
    }

    /// The path of the node in which it arose.
    pub fn path(&self) -> Option<&str> {
        self.0.place.as_ref().map(|place| place.path.as_str())
    }

    /// The same error for display with its source line.
    pub fn to_diagnostic(&self) -> Diagnostic {
        let diagnostic = Diagnostic::error("run-time", self.0.kind.to_string());
        match &self.0.place {
            Some(place) => diagnostic.at(&place.span).in_node(&place.path),
            None => diagnostic,
        }
    }

    pub(crate) fn panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        ErrorKind::Panic(text.unwrap_or("no message").to_owned()).into()
    }

    /// Names the node, unless one deeper in the tree is named already.
    #[cold]
    pub(crate) fn at(mut self, node: NodeId, span: &Span, path: impl FnOnce() -> String) -> Self {
        self.0.place.get_or_insert_with(|| Place { node, path: path(), span: span.clone() });
        self
    }

    #[cold]
    pub(crate) fn in_port(self, port: &str) -> Self {
        ErrorKind::Port { port: port.to_owned(), cause: Box::new(self.0.kind) }.into()
    }

    #[cold]
    pub(crate) fn in_script(self, script: &str) -> Self {
        ErrorKind::Script { script: excerpt(script), cause: Box::new(self.0.kind) }.into()
    }

    /// Whether it went through [`OrFail`], and so ends its node in FAILURE and halts nothing.
    pub fn means_failure(&self) -> bool {
        self.0.means_failure
    }
}

/// The start of a user's text, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details { kind, place: None, means_failure: false }))
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::other(cause)
    }
}

/// For a synchronous action whose status arrives at run time: anything but SUCCESS or FAILURE is
/// a logic error, to which the tree adds the node's path.
impl TryFrom<Status> for Outcome {
    type Error = Error;

    fn try_from(status: Status) -> Result<Self, Error> {
        match status {
            Status::Success => Ok(Self::Success),
            Status::Failure => Ok(Self::Failure),
            other => Err(ErrorKind::NotSynchronous(other).into()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{}: in `{}`: ", place.span, place.path)?;
        }
        self.0.kind.fmt(f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Turns a problem into FAILURE in one expression: `self.speed.get(cx).or_fail()?`.
pub trait OrFail<T> {
    /// Makes the node that returns this error end in FAILURE, and the tree carry on. The cause is
    /// logged at the `info` level.
    fn or_fail(self) -> Result<T>;
}

impl<T> OrFail<T> for Result<T> {
    #[inline]
    fn or_fail(self) -> Result<T> {
        self.map_err(|mut error| {
            error.0.means_failure = true;
            error
        })
    }
}
