//! Faults in a parameter file.

/// Why a parameter file cannot be read. The caller names the file and the [line](Self::line).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file gives no text.
    #[error(transparent)]
    Source(#[from] tickwood_source::Error),
    /// The text is not YAML, or not the YAML that was meant.
    #[error("{message}")]
    Syntax {
        /// The line at fault, counted from 1.
        line: Option<u64>,
        /// What is wrong.
        message: String,
    },
}

impl Error {
    /// The line at fault, unless the whole file is.
    pub fn line(&self) -> Option<u64> {
        if let Self::Syntax { line, .. } = self { *line } else { None }
    }
}

/// Why a key has no value that a parameter can hold. It displays as the end of a sentence that
/// starts with the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoValue {
    /// A bare `key:`, which is a forgotten value or an empty section.
    #[error("has no value; give one, or remove the line for the default")]
    Blank,
    /// A list of several types, of lists or of maps.
    #[error("must hold only booleans, only numbers or only strings")]
    MixedList,
    /// Text with bytes that could not be decoded.
    #[error("is not UTF-8 text; save the file as UTF-8")]
    Encoding,
}
