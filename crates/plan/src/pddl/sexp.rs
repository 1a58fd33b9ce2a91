//! PDDL's surface syntax: nested lists of lower-cased words, each knowing its position.

use std::fmt;

use tickwood_xml::Span;

use crate::source::{ReadError, Result, Source, is_name};

/// Bounds the recursion of everything that walks a formula.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub(super) struct Sexp {
    /// The word, or the list's `(`.
    pub(super) span: Span,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Word(Box<str>),
    List(Vec<Sexp>),
}

impl Sexp {
    /// Parses a file that holds exactly one list.
    pub(super) fn parse(Source(file): &Source) -> Result<Self> {
        let mut open: Vec<(Span, Vec<Self>)> = Vec::new();
        let mut tokens = tokens(file);
        while let Some(span) = tokens.next() {
            let item = match span.text() {
                "(" if open.len() == MAX_DEPTH => {
                    return Err(ReadError::at(
                        span,
                        format!("nested deeper than {MAX_DEPTH} levels"),
                    ));
                }
                "(" => {
                    open.push((span, Vec::new()));
                    continue;
                }
                ")" if let Some((span, items)) = open.pop() => {
                    Self { span, kind: Kind::List(items) }
                }
                word if open.is_empty() => {
                    return Err(ReadError::at(
                        &span,
                        format!("expected `(define`, found `{word}`"),
                    ));
                }
                word => Self { kind: Kind::Word(word.to_lowercase().into()), span: span.clone() },
            };
            let Some((_, siblings)) = open.last_mut() else {
                let Some(extra) = tokens.next() else { return Ok(item) };
                let (token, line) = (extra.text(), span.line());
                let cause =
                    format!("`{token}` follows the `)` on line {line} that closes `(define`");
                return Err(ReadError::at(&extra, cause));
            };
            siblings.push(item);
        }
        let (span, items) =
            open.last().ok_or_else(|| ReadError::at(file, "the file holds no PDDL"))?;
        // Only `(define` stays open, so blame the section that has swallowed the next one.
        let culprit = items.iter().find(|item| item.holds_section());
        Err(ReadError::at(culprit.map_or(span, |it| &it.span), "this `(` is never closed"))
    }

    fn holds_section(&self) -> bool {
        self.list().unwrap_or_default().iter().any(|item| {
            item.form().is_some_and(|(head, _)| head.starts_with(':')) || item.holds_section()
        })
    }

    /// As text, with what `rename` makes of each word.
    pub(super) fn renamed(&self, rename: &impl Fn(&str) -> String) -> String {
        match &self.kind {
            Kind::Word(word) => rename(word),
            Kind::List(items) => {
                let items: Vec<_> = items.iter().map(|it| it.renamed(rename)).collect();
                format!("({})", items.join(" "))
            }
        }
    }

    pub(super) fn flaw(&self, message: impl fmt::Display) -> ReadError {
        ReadError::at(&self.span, message)
    }

    pub(super) fn expected(&self, what: &str) -> ReadError {
        let text = self.to_string();
        let excerpt: String = text.chars().take(60).collect();
        let more = if excerpt.len() < text.len() { "…" } else { "" };
        self.flaw(format!("expected {what}, found `{excerpt}{more}`"))
    }

    pub(super) fn unsupported(&self, feature: &str) -> ReadError {
        self.flaw(format!("{feature} are not supported"))
    }

    pub(super) fn word(&self) -> Option<&str> {
        match &self.kind {
            Kind::Word(word) => Some(word),
            Kind::List(_) => None,
        }
    }

    pub(super) fn list(&self) -> Option<&[Self]> {
        match &self.kind {
            Kind::Word(_) => None,
            Kind::List(items) => Some(items),
        }
    }

    /// Splits `(head rest…)`. PDDL's empty list means an empty `and`.
    pub(super) fn form(&self) -> Option<(&str, &[Self])> {
        match self.list()? {
            [] => Some(("and", &[])),
            [head, rest @ ..] => Some((head.word()?, rest)),
        }
    }

    pub(super) fn name(&self) -> Result<&str> {
        self.word().filter(|word| is_name(word)).ok_or_else(|| self.expected("a name"))
    }

    pub(super) fn number(&self) -> Option<f64> {
        self.word()?.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// The parentheses and the words, without the comments.
fn tokens(file: &Span) -> impl Iterator<Item = Span> {
    let (text, mut end) = (file.text(), 0);
    std::iter::from_fn(move || {
        let mut rest = text[end..].trim_start();
        while rest.starts_with(';') {
            rest = rest.split_once('\n')?.1.trim_start();
        }
        let (start, is_break) =
            (text.len() - rest.len(), |c: char| c.is_whitespace() || "();".contains(c));
        end = start + rest.find(is_break).map_or(rest.len(), |length| length.max(1));
        (end > start).then(|| file.narrow(start..end))
    })
}

impl fmt::Display for Sexp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.renamed(&str::to_owned))
    }
}
