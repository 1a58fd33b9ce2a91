//! What performers find out about the world while a plan runs.

#[cfg(feature = "performers")]
mod nodes;
#[cfg(feature = "performers")]
mod services;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[cfg(feature = "performers")]
pub use self::nodes::register;
use crate::atom::Atom;
use crate::pddl::{Symbol, Task, Vocabulary};
use crate::source::is_name;

/// The truth of one fact, or the value of one function. Displays as PDDL.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub(crate) atom: Atom,
    pub(crate) is: Is,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Is {
    Truth(bool),
    Number(f64),
}

impl Is {
    fn symbol(self) -> Symbol {
        match self {
            Self::Truth(_) => Symbol::Predicate,
            Self::Number(_) => Symbol::Function,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is {
            Is::Truth(true) => self.atom.fmt(f),
            Is::Truth(false) => write!(f, "(not {})", self.atom),
            Is::Number(value) => write!(f, "(= {} {value})", self.atom),
        }
    }
}

/// Says why a fact or a value does not fit the domain and the problem.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidFinding(String);

/// Takes findings from any thread to the [mission](crate::Mission::learning) that has a clone of it.
#[derive(Clone, Debug)]
pub struct Knowledge {
    vocabulary: Arc<Vocabulary>,
    /// The last word on each atom, until the executor takes it.
    waiting: Arc<Mutex<BTreeMap<(Symbol, Atom), Is>>>,
}

impl Knowledge {
    /// For the predicates, functions and objects of `task`.
    pub fn new(task: &Task) -> Self {
        Self { vocabulary: Arc::new(task.vocabulary().clone()), waiting: Arc::default() }
    }

    /// Makes a fact such as `(blocked aisle1)` true or false.
    pub fn set_fact(&self, fact: &str, holds: bool) -> Result<(), InvalidFinding> {
        words(fact, is_name).and_then(|it| self.note(&it, Is::Truth(holds))).map_err(InvalidFinding)
    }

    /// Gives a function such as `(charge r2d2)` a value.
    pub fn set_function(&self, function: &str, value: f64) -> Result<(), InvalidFinding> {
        let noted = words(function, is_name).and_then(|it| self.note(&it, Is::Number(value)));
        noted.map_err(InvalidFinding)
    }

    fn note(&self, words: &[&str], is: Is) -> Result<(), String> {
        let words: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let (name, objects) = words.split_first().ok_or(EXPECTED)?;
        self.vocabulary.check_atom(is.symbol(), name, objects.iter().copied().map(Some))?;
        let atom = Atom::new(name, objects);
        if matches!(is, Is::Number(value) if !value.is_finite()) {
            return Err(format!("{atom} would not be a finite number"));
        }
        self.waiting().insert((is.symbol(), atom), is);
        Ok(())
    }

    pub(crate) fn take(&self) -> impl Iterator<Item = Finding> + use<> {
        std::mem::take(&mut *self.waiting()).into_iter().map(|((_, atom), is)| Finding { atom, is })
    }

    fn waiting(&self) -> MutexGuard<'_, BTreeMap<(Symbol, Atom), Is>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

const EXPECTED: &str = "expected a name and its objects, such as `(blocked aisle1)`";

/// The name and the objects of `(name object…)`.
fn words(text: &str, is_word: impl Fn(&str) -> bool) -> Result<Vec<&str>, String> {
    let text = text.trim();
    let inner = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let words: Vec<_> = inner.unwrap_or(text).split_whitespace().collect();
    match !words.is_empty() && words.iter().all(|word| is_word(word)) {
        true => Ok(words),
        false => Err(EXPECTED.to_owned()),
    }
}
