use std::path::Path;

use tickwood_source::Comments;

use crate::limits;

/// Why a type or a declaration cannot be used. It starts with the file and line, if there is one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default())]
pub struct Error {
    place: Option<String>,
    message: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { place: None, message: message.into() }
    }

    /// Names the place, unless a nearer one is named already.
    pub(crate) fn at(mut self, place: impl std::fmt::Display) -> Self {
        self.place.get_or_insert_with(|| place.to_string());
        self
    }
}

/// The end of a message about the unknown `word`.
pub(crate) fn hint<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let close = tickwood::xml::suggest(word, known);
    close.map(|close| format!("; did you mean `{close}`?")).unwrap_or_default()
}

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    tickwood_source::read(path, limits::FILE_BYTES as usize)
        .and_then(|text| text.strict(Comments::Hash))
        .map_err(|why| Error::new(why.to_string()).at(path.display()))
}
