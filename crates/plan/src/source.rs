//! Input files, and errors that point into them.

use std::fmt::Display;
use std::path::Path;

use tickwood_source::Comments;
use tickwood_xml::{MAX_FILE_BYTES, Span, suggest};

pub(crate) type Result<T, E = ReadError> = std::result::Result<T, E>;

/// The text of a domain, problem or plan, with the name that errors call it by.
#[derive(Clone, Debug)]
pub struct Source(pub(crate) Span);

impl Source {
    /// Wraps text that is already in memory.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self(Span::new(name, text))
    }

    /// Reads a file of at most 64 MiB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let name = path.as_ref().display().to_string();
        let text = tickwood_source::read(path, MAX_FILE_BYTES);
        let text = text.and_then(|text| text.strict(Comments::Semicolon));
        text.map(|text| Self::new(&name, &text)).map_err(|why| ReadError::at(&name, why))
    }

    /// The text, with Unix line endings.
    pub fn text(&self) -> &str {
        self.0.text()
    }
}

/// A domain, problem or plan that cannot be read. Displays as `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

impl ReadError {
    pub(crate) fn at(place: impl Display, cause: impl Display) -> Self {
        Self(format!("{place}: {cause}"))
    }
}

/// Whether a word can be a name. People use more letters than PDDL's grammar has.
pub(crate) fn is_name(word: &str) -> bool {
    // Text from macOS may hold an accent apart from its letter.
    let is_accent = |c| ('\u{300}'..='\u{36f}').contains(&c);
    word.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || is_accent(c) || "_-.".contains(c))
}

/// Says that `name` is not a known `kind`, and suggests a near miss.
pub(crate) fn unknown<'a, S: AsRef<str> + ?Sized + 'a>(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a S>,
) -> String {
    match suggest(name, known.into_iter().map(S::as_ref)) {
        Some(near) => format!("unknown {kind} `{name}`; did you mean `{near}`?"),
        None => format!("unknown {kind} `{name}`"),
    }
}
