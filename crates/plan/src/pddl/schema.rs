//! Reads an action.

use super::sexp::Sexp;
use super::vocabulary::{Typed, Vocabulary};
use crate::source::Result;

/// An action as written, before objects replace its parameters.
#[derive(Debug)]
pub(super) struct Schema {
    pub(super) name: Sexp,
    pub(super) parameters: Vec<Typed>,
    /// Absent for an instantaneous action.
    pub(super) duration: Option<Sexp>,
    pub(super) condition: Option<Sexp>,
    pub(super) effect: Option<Sexp>,
}

impl Schema {
    pub(super) fn parse(
        name: &Sexp,
        fields: &[Sexp],
        durative: bool,
        vocabulary: &Vocabulary,
    ) -> Result<Self> {
        let known: &[&str] = if durative {
            &[":parameters", ":condition", ":effect", ":duration"]
        } else {
            &[":parameters", ":precondition", ":effect"]
        };
        let mut values = [None; 4];
        for field in fields.chunks(2) {
            let key = &field[0];
            let word = key.word().ok_or_else(|| key.expected("a field such as `:effect`"))?;
            let Some(slot) = known.iter().position(|known| *known == word) else {
                return Err(key.expected(&format!("one of {}", known.join(", "))));
            };
            let value = field.get(1).ok_or_else(|| key.flaw(format!("`{word}` has no value")))?;
            if values[slot].replace(value).is_some() {
                return Err(key.flaw(format!("`{name}` has `{word}` twice")));
            }
        }
        let [parameters, condition, effect, duration] = values.map(Option::<&Sexp>::cloned);
        let parameters = match parameters {
            Some(list) => {
                vocabulary.variables(list.list().ok_or_else(|| list.expected("a list"))?)?
            }
            None => Vec::new(),
        };
        match &duration {
            Some(duration) => check_duration(duration)?,
            None if durative => return Err(name.flaw(format!("`{name}` has no `:duration`"))),
            None => {}
        }
        Ok(Self { name: name.clone(), parameters, duration, condition, effect })
    }
}

fn check_duration(sexp: &Sexp) -> Result<()> {
    match sexp.form() {
        Some(("and", bounds)) => bounds.iter().try_for_each(check_duration),
        Some(("=" | "<=" | ">=" | "<" | ">", [left, _])) if left.word() == Some("?duration") => {
            Ok(())
        }
        Some(("at", _)) => Err(sexp.unsupported("duration bounds under `at start` or `at end`")),
        _ => Err(sexp.expected("a bound like `(= ?duration 5)`")),
    }
}
