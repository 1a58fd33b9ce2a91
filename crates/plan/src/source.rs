//! Input files, and errors that point into them.

use std::fmt;
use std::path::Path;

use tickwood_source::Comments;

const MAX_FILE_BYTES: usize = 64 << 20;

/// The text of a domain, problem or plan, with the name that errors call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Wraps text that is already in memory.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { name: name.into(), text }
    }

    /// Reads a file of at most 64 MiB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let name = path.as_ref().display().to_string();
        match tickwood_source::read(path, MAX_FILE_BYTES)
            .and_then(|text| text.strict(Comments::Semicolon))
        {
            Ok(text) => Ok(Self::new(name, &text)),
            Err(why) => Err(ReadError { file: name, position: None, message: why.to_string() }),
        }
    }

    /// The text, with Unix line endings.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn locate(&self, flaw: Flaw) -> ReadError {
        ReadError { file: self.name.clone(), position: Some(flaw.position), message: flaw.message }
    }
}

/// A line and column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Position {
    pub(crate) fn flaw(self, message: impl Into<String>) -> Flaw {
        Flaw { position: self, message: message.into() }
    }
}

/// A [`ReadError`] that does not know its file yet.
#[derive(Debug)]
pub(crate) struct Flaw {
    pub(crate) position: Position,
    pub(crate) message: String,
}

/// A domain, problem or plan that cannot be read. Displays as `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ReadError {
    file: String,
    position: Option<Position>,
    message: String,
}

impl ReadError {
    /// The line at fault, unless the whole file is.
    pub fn line(&self) -> Option<usize> {
        self.position.map(|position| position.line)
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        if let Some(Position { line, column }) = self.position {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", self.message)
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
pub(crate) fn unknown<S: AsRef<str>>(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = S>,
) -> String {
    let nearest = known
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= 2 && name.len() < 200)
        .map(|candidate| (strsim::osa_distance(name, candidate.as_ref()), candidate))
        .filter(|(distance, _)| *distance <= 2 && distance * 2 < name.len())
        .min_by_key(|(distance, _)| *distance);
    match nearest {
        Some((_, near)) => format!("unknown {kind} `{name}`; did you mean `{}`?", near.as_ref()),
        None => format!("unknown {kind} `{name}`"),
    }
}
