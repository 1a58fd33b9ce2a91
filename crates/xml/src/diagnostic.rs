//! Errors and warnings that point at their cause.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::ops::{Deref, Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::Span;

/// How much of a source line is shown on each side of the place at fault.
const CONTEXT_BYTES: usize = 200;
/// Messages quote the user's text, which can be of any length.
const MESSAGE_BYTES: usize = 2000;

/// Whether a [`Diagnostic`] stops a tree from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The tree can run, but probably not as its author meant.
    Warning,
    /// The tree cannot run.
    Error,
}

/// One finding. It displays as rustc's do, and serializes to a flat object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the tree can still run.
    pub severity: Severity,
    /// The kind of finding, in kebab case, such as `unknown-port`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// Where it is wrong.
    pub span: Option<Span>,
    /// The path of the node concerned.
    pub node: Option<String>,
    /// How to put it right.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A finding that stops the tree from running.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, code, message, span: None, node: None, help: None }
    }

    /// A finding that lets the tree run.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// Adds the place.
    #[must_use]
    pub fn at(self, span: &Span) -> Self {
        Self { span: Some(span.clone()), ..self }
    }

    /// Adds the path of the node concerned.
    #[must_use]
    pub fn in_node(self, path: impl Into<String>) -> Self {
        Self { node: Some(path.into()), ..self }
    }

    /// Adds the remedy.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds "did you mean …?" as the remedy, if one of `candidates` is close to `word`.
    #[must_use]
    pub fn suggesting<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match suggest(word, candidates) {
            Some(close) => self.with_help(format!("did you mean `{close}`?")),
            None => self,
        }
    }

    /// Whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(clip(&self.message)).id(self.code));
        if let Some(span) = &self.span {
            group = with_source_line(group, span);
        }
        if let Some(node) = &self.node {
            group = group.element(Level::NOTE.message(printable(&format!("in node `{node}`"))));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

fn clip(text: &str) -> Cow<'_, str> {
    if text.len() <= MESSAGE_BYTES {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(MESSAGE_BYTES / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - MESSAGE_BYTES / 2)..];
    format!("{head} ... {tail}").into()
}

/// The renderer passes notes through as they are, terminal escapes included.
fn printable(text: &str) -> String {
    clip(text).replace(|c: char| c.is_control() && c != '\n', "\u{FFFD}")
}

fn with_source_line<'a>(group: Group<'a>, span: &'a Span) -> Group<'a> {
    let (text, line, Range { start, end }) = (span.file_text(), span.line_range(), span.range());
    let from = text.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES)).max(line.start);
    let to = text.floor_char_boundary(start + CONTEXT_BYTES).min(line.end);
    let shown = text[from..to].trim_end_matches(['\r', '\n']);
    let marked = (start - from).min(shown.len())..(end - from).min(shown.len());
    let snippet = Snippet::source(shown)
        .line_start(span.line())
        .annotation(AnnotationKind::Primary.span(marked));
    if from == line.start {
        return group.element(snippet.path(span.file()));
    }
    // The renderer would count the column from the start of the clipped line.
    let origin = Origin::path(span.file()).line(span.line()).char_column(span.column());
    group.element(origin).element(snippet)
}

impl std::error::Error for Diagnostic {}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let span = self.span.as_ref();
        let mut object = serializer.serialize_struct("Diagnostic", 8)?;
        object.serialize_field("severity", &self.severity)?;
        object.serialize_field("code", self.code)?;
        object.serialize_field("message", &clip(&self.message))?;
        object.serialize_field("file", &span.map(Span::file))?;
        object.serialize_field("line", &span.map(Span::line))?;
        object.serialize_field("column", &span.map(Span::column))?;
        object.serialize_field("node", &self.node)?;
        object.serialize_field("help", &self.help)?;
        object.end()
    }
}

/// A list of findings.
#[derive(Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Adds a finding.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// The same, with each finding once, as when several files include the one at fault.
    #[must_use]
    pub fn without_repeats(self) -> Self {
        let mut seen = HashSet::new();
        self.into_iter().filter(|finding| seen.insert(finding.clone())).collect()
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Diagnostic::is_error)
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(diagnostics.into_iter().collect())
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n\n" })?;
        }
        Ok(())
    }
}

/// `unwrap` and a failing `main` print this form, so it is the readable one.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Diagnostics {}

/// The candidate that `word` is most likely a misspelling of, letter case aside.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_WORD: usize = 128;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let lowercase = word.to_lowercase();
    let tolerance = (word.chars().count() / 3).min(3);
    candidates
        .into_iter()
        .filter(|&candidate| candidate != word && candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&lowercase, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}
