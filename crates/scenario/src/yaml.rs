//! A YAML file whose faults show their line.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::{Location, Spanned};
use tickwood::xml::Span;
use tickwood::{Diagnostic, Diagnostics, Json};
use tickwood_source::Comments;

const MAX_FILE_BYTES: usize = 4 << 20;

/// The text of a scenario file, or of another format that follows the same rules.
#[derive(Debug)]
pub struct YamlFile {
    text: Span,
    code: &'static str,
}

/// Read first, so that a newer file is refused for its version and not for a new key.
#[derive(Deserialize)]
#[serde(expecting = "`key: value` pairs, starting with `version`")]
struct Header {
    version: Option<Spanned<u32>>,
}

impl YamlFile {
    /// Reads the file at `path`. Its faults will have the diagnostic `code`.
    ///
    /// # Errors
    /// It cannot be read as text, or has more than 4 MiB.
    pub fn read(path: &Path, code: &'static str) -> Result<Self, Diagnostic> {
        let text = tickwood_source::read(path, MAX_FILE_BYTES);
        let text = text.and_then(|text| text.strict(Comments::Hash)).map_err(|why| {
            Diagnostic::error("unreadable-file", format!("cannot read `{}`: {why}", path.display()))
        })?;
        Ok(Self::new(path, &text, code))
    }

    pub(crate) fn new(path: &Path, text: &str, code: &'static str) -> Self {
        Self { text: Span::new(path.display().to_string(), text), code }
    }

    pub(crate) fn name(&self) -> &str {
        self.text.file()
    }

    fn at(&self, location: Location) -> Span {
        // Syntax errors come with a line, but without a byte offset.
        let line_start = || {
            let lines = self.text.text().split_inclusive('\n');
            lines.take(location.line().saturating_sub(1) as usize).map(str::len).sum()
        };
        let start = location.span().byte_offset().map_or_else(line_start, |it| it as usize);
        self.text.narrow(start..start + location.span().byte_len().unwrap_or(0) as usize)
    }

    pub(crate) fn place<T>(&self, item: &Spanned<T>) -> Span {
        self.at(item.referenced)
    }

    fn refusal(&self, message: impl ToString) -> Diagnostic {
        Diagnostic::error(self.code, message.to_string())
    }

    /// An error in the way that `item` is written.
    pub fn fault<T>(&self, item: &Spanned<T>, message: impl ToString) -> Diagnostic {
        self.refusal(message).at(&self.place(item))
    }

    /// Points those of `faults` that have no place at `item`.
    pub(crate) fn blame<T>(&self, item: &Spanned<T>, faults: Diagnostics) -> Diagnostics {
        let place = |it: Diagnostic| if it.span.is_some() { it } else { it.at(&self.place(item)) };
        faults.into_iter().map(place).collect()
    }

    pub(crate) fn whole(&self, message: &str) -> Diagnostic {
        self.refusal(message).at(&self.text.narrow(0..0))
    }

    /// Parses a file that must state this `version`. Messages call it a `kind` file.
    ///
    /// # Errors
    /// It has another version or none, or is no `T`.
    pub fn versioned<T: DeserializeOwned>(
        &self,
        kind: &str,
        version: u32,
    ) -> Result<T, Diagnostic> {
        match self.parse::<Header>()?.version {
            Some(stated) if stated.value == version => {}
            Some(stated) => {
                let message = format!("this tickwood reads {kind} files of version {version}");
                return Err(self.fault(&stated, message));
            }
            None => return Err(self.whole(&format!("a {kind} file needs `version: {version}`"))),
        }
        self.refuse_joined_pairs()?;
        self.parse()
    }

    /// YAML takes `{score:3}` for a key without a value, an expectation that always holds.
    pub(crate) fn refuse_joined_pairs(&self) -> Result<(), Diagnostic> {
        let text = self.text.text();
        let whole = self.parse::<Json>().unwrap_or_default();
        let Some(pair) = joined_pair(&whole) else { return Ok(()) };
        let start = text.find(pair).unwrap_or(0);
        let message = format!("`{pair}` is one word to YAML; put a plain space after the colon");
        Err(self.refusal(message).at(&self.text.narrow(start..start + pair.len())))
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        // Otherwise a node or a text called `no` or `on` would be a truth value.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        serde_saphyr::from_str_with_options(self.text.text(), options).map_err(|error| {
            let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            let message = tickwood_source::yaml_cause(&message);
            self.refusal(message).at(&self.at(error.location().unwrap_or(Location::UNKNOWN)))
        })
    }
}

/// The first key that holds a colon and has no value.
fn joined_pair(json: &Json) -> Option<&str> {
    match json {
        Json::Array(items) => items.iter().find_map(joined_pair),
        Json::Object(pairs) => pairs.iter().find_map(|(key, value)| match value {
            Json::Null if key.contains(':') => Some(key.as_str()),
            value => joined_pair(value),
        }),
        _ => None,
    }
}
