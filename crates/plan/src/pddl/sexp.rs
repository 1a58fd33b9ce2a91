//! PDDL's surface syntax: nested lists of lower-cased words, each knowing its position.

use std::fmt;

use crate::source::{Flaw, Position, is_name};

/// Bounds the recursion of everything that walks a formula.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub(super) struct Sexp {
    position: Position,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Word(Box<str>),
    List(Vec<Sexp>),
}

impl Sexp {
    /// Parses a file that holds exactly one list.
    pub(super) fn parse(text: &str) -> Result<Self, Flaw> {
        let mut open: Vec<(Position, Vec<Self>)> = Vec::new();
        let mut root: Option<(Self, usize)> = None;
        for (position, token) in tokens(text) {
            if let Some((_, line)) = root {
                return Err(position.flaw(format!(
                    "`{token}` follows the `)` on line {line} that closes `(define`"
                )));
            }
            match (token, open.last_mut()) {
                ("(", _) => {
                    if open.len() == MAX_DEPTH {
                        return Err(position.flaw(format!("nested deeper than {MAX_DEPTH} levels")));
                    }
                    open.push((position, Vec::new()));
                }
                (_, None) => {
                    return Err(position.flaw(format!("expected `(define`, found `{token}`")));
                }
                (")", Some((start, items))) => {
                    let list = Self { position: *start, kind: Kind::List(std::mem::take(items)) };
                    open.pop();
                    match open.last_mut() {
                        Some((_, siblings)) => siblings.push(list),
                        None => root = Some((list, position.line)),
                    }
                }
                (word, Some((_, items))) => {
                    items.push(Self { position, kind: Kind::Word(word.to_lowercase().into()) });
                }
            }
        }
        match (root, open.last()) {
            (Some((root, _)), _) => Ok(root),
            (None, Some((position, items))) => Err(unclosed(*position, items)),
            (None, None) => Err(Position { line: 1, column: 1 }.flaw("the file holds no PDDL")),
        }
    }

    pub(super) fn position(&self) -> Position {
        self.position
    }

    /// As text, with what `rename` makes of each word.
    pub(super) fn renamed(&self, rename: &impl Fn(&str) -> String) -> String {
        match &self.kind {
            Kind::Word(word) => rename(word),
            Kind::List(items) => {
                format!(
                    "({})",
                    items.iter().map(|it| it.renamed(rename)).collect::<Vec<_>>().join(" ")
                )
            }
        }
    }

    pub(super) fn flaw(&self, message: impl Into<String>) -> Flaw {
        self.position.flaw(message)
    }

    pub(super) fn expected(&self, what: &str) -> Flaw {
        let text = self.to_string();
        let excerpt: String = text.chars().take(60).collect();
        let more = if excerpt.len() < text.len() { "…" } else { "" };
        self.flaw(format!("expected {what}, found `{excerpt}{more}`"))
    }

    pub(super) fn unsupported(&self, feature: &str) -> Flaw {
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

    pub(super) fn name(&self) -> Result<&str, Flaw> {
        self.word().filter(|word| is_name(word)).ok_or_else(|| self.expected("a name"))
    }

    pub(super) fn number(&self) -> Option<f64> {
        self.word()?.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// Blames the section that has swallowed the next one, since only `(define` stays open.
fn unclosed(position: Position, items: &[Sexp]) -> Flaw {
    fn holds_section(sexp: &Sexp) -> bool {
        sexp.list().unwrap_or_default().iter().any(|item| {
            item.form().is_some_and(|(head, _)| head.starts_with(':')) || holds_section(item)
        })
    }
    let culprit = items.iter().find(|item| holds_section(item));
    culprit.map_or(position, |section| section.position).flaw("this `(` is never closed")
}

fn tokens(text: &str) -> impl Iterator<Item = (Position, &str)> {
    text.lines().zip(1..).flat_map(|(text, line)| {
        let mut rest = text.split(';').next().unwrap_or_default();
        let mut column = 1;
        std::iter::from_fn(move || {
            column += rest.chars().take_while(|c| c.is_whitespace()).count();
            rest = rest.trim_start();
            let is_break = |c: char| c.is_whitespace() || c == '(' || c == ')';
            let length = rest.find(is_break).map_or(rest.len(), |end| end.max(1));
            let (token, after) = rest.split_at(length);
            let position = Position { line, column };
            column += token.chars().count();
            rest = after;
            (!token.is_empty()).then_some((position, token))
        })
    })
}

impl fmt::Display for Sexp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.renamed(&str::to_owned))
    }
}
