//! Turns a file into text, for every format that tickwood reads.
//!
//! A file is UTF-8, or UTF-16 with a byte-order mark. Any other byte is a *stray*. A format takes
//! the text with [`Text::strict`], which allows strays only in comments, or with [`Text::lenient`]
//! if it checks the values that it uses.
//!
//! ```
//! use tickwood_source::{Comments, read};
//!
//! let manifest = read("Cargo.toml", 1 << 20)?.strict(Comments::Hash)?;
//! assert!(manifest.starts_with("[package]"));
//! # Ok::<(), tickwood_source::Error>(())
//! ```

mod yaml;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use yaml::yaml_cause;

/// Why a file gives no text. The caller names the file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be opened or read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The path names a folder.
    #[error("it is a folder; name a file in it")]
    Folder,
    /// The file has more bytes than this.
    #[error("the file is over the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    /// This line, counted from 1, has a stray byte outside a comment.
    #[error("line {0} is not UTF-8 text; save the file as UTF-8")]
    Encoding(usize),
}

impl Error {
    /// Whether there is no such file.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() == io::ErrorKind::NotFound)
    }
}

/// How a format starts a comment, which runs to the end of the line.
#[derive(Clone, Copy, Debug)]
pub enum Comments {
    /// It has none, like JSON.
    None,
    /// With a `#` that starts a word outside quotes, like YAML.
    Hash,
    /// With any `;`, like PDDL.
    Semicolon,
}

impl Comments {
    fn start_in(self, line: &str) -> bool {
        match self {
            Self::None => false,
            Self::Semicolon => line.contains(';'),
            Self::Hash => line.split_once('#').is_some_and(|(code, _)| {
                let is_closed = |quote| code.matches(quote).count() % 2 == 0;
                !code.ends_with(|c: char| !c.is_whitespace()) && is_closed('"') && is_closed('\'')
            }),
        }
    }
}

/// A decoded file, without its byte-order mark.
#[derive(Debug)]
pub struct Text {
    text: String,
    has_replacements: bool,
}

/// Reads a file of at most `limit` bytes, which is a whole number of MiB.
pub fn read(path: impl AsRef<Path>, limit: usize) -> Result<Text, Error> {
    if path.as_ref().is_dir() {
        return Err(Error::Folder);
    }
    let (file, most) = (File::open(path)?, limit as u64 + 1);
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
    if file.take(most).read_to_end(&mut bytes)? > limit {
        return Err(Error::TooLarge(limit));
    }
    let (text, _, has_replacements) = encoding_rs::UTF_8.decode(&bytes);
    Ok(Text { text: text.into_owned(), has_replacements })
}

impl Text {
    /// The offset in the text of its first stray. NUL counts as one, since no text holds it.
    pub fn first_stray(&self) -> Option<usize> {
        self.stray_in(&self.text)
    }

    /// The text, with U+FFFD for each byte that could not be decoded.
    pub fn lossy(self) -> String {
        self.text
    }

    /// Like [`Self::lossy`], but refuses NUL, which fills UTF-16 that has no byte-order mark.
    pub fn lenient(self) -> Result<String, Error> {
        Self { has_replacements: false, ..self }.strict(Comments::None)
    }

    /// The text, unless it has a stray outside its comments.
    pub fn strict(self, comments: Comments) -> Result<String, Error> {
        let mut lines = self.text.lines().flat_map(|line| line.split('\r'));
        let is_faulty =
            |line: &str| self.stray_in(line).is_some_and(|at| !comments.start_in(&line[..at]));
        match lines.position(is_faulty) {
            Some(index) => Err(Error::Encoding(index + 1)),
            None => Ok(self.text),
        }
    }

    fn stray_in(&self, part: &str) -> Option<usize> {
        if self.has_replacements {
            part.find(['\0', char::REPLACEMENT_CHARACTER])
        } else {
            part.find('\0')
        }
    }
}
