use std::io::Read;
use std::path::Path;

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
    let refuse = |why: String| Error::new(why).at(path.display());
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(error.to_string()))?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(refuse(format!("the file is over the limit of {} bytes", limits::FILE_BYTES)));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| refuse("the file is not UTF-8 text; save it as UTF-8".into()))
}
