//! Reads PDDL 2.1. Every error has a position, which `ferroplan`'s syntax tree cannot give.

mod domain;
mod flat;
mod grounder;
mod problem;
mod sexp;
mod vocabulary;

use std::path::Path;

use self::domain::Domain;
pub(crate) use self::grounder::EXPANSION_LIMIT;
use self::grounder::Grounder;
use self::problem::Problem;
use self::sexp::Sexp;
pub(crate) use self::sexp::is_name;
use crate::formula::{Condition, GroundAction};
use crate::plan::Call;
use crate::source::{Flaw, ReadError, Source, unknown};
use crate::state::State;

/// A PDDL domain together with one problem, both checked.
#[derive(Debug)]
pub struct Task {
    domain_source: Source,
    domain: Domain,
    problem: Problem,
}

impl Task {
    /// Reads a domain file and a problem file.
    pub fn read(domain: impl AsRef<Path>, problem: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::parse(Source::read(domain)?, &Source::read(problem)?)
    }

    /// Parses a domain and a problem. A feature that cannot be executed is refused by name.
    pub fn parse(domain_source: Source, problem_source: &Source) -> Result<Self, ReadError> {
        let in_domain = |flaw| domain_source.locate(flaw);
        let mut domain = Domain::parse(domain_source.text()).map_err(in_domain)?;
        let problem = Problem::parse(problem_source.text(), &mut domain)
            .map_err(|flaw| problem_source.locate(flaw))?;
        // Only now, because domains in use name objects that the problem declares.
        domain.check_actions().map_err(in_domain)?;
        Ok(Self { domain_source, domain, problem })
    }

    /// The problem's name.
    pub fn name(&self) -> &str {
        &self.problem.name
    }

    /// The names of the domain's actions, in lower case.
    pub fn actions(&self) -> impl Iterator<Item = &str> {
        self.domain.actions.keys().map(String::as_str)
    }

    /// The problem's `:init`.
    pub fn initial_state(&self) -> &State {
        &self.problem.initial
    }

    /// Whether `state` satisfies the goal.
    pub fn is_goal(&self, state: &State) -> bool {
        self.problem.goal.check(state, 0.0).is_ok()
    }

    /// The domain as PDDL text.
    pub fn domain_text(&self) -> &str {
        self.domain_source.text()
    }

    /// The problem as PDDL text, with `state` as its `:init`.
    pub fn problem_text(&self, state: &State) -> String {
        self.problem.restate(state)
    }

    /// The domain in the narrower syntax that the built-in planner reads, in the forms to try.
    pub(crate) fn flat_domain_texts(&self) -> Vec<String> {
        let text = self.domain_text();
        let restate = |relaxed| flat::restate(text, &self.domain, relaxed);
        let mut texts = Vec::from([true, false].map(|it| restate(it).unwrap_or(text.to_owned())));
        texts.dedup();
        texts
    }

    pub(crate) fn goal(&self) -> &Condition {
        &self.problem.goal
    }

    /// Instantiates the action that `call` names, spending terms from `budget`.
    pub(crate) fn ground(&self, call: &Call, budget: &mut usize) -> Result<GroundAction, String> {
        let Domain { actions, vocabulary, .. } = &self.domain;
        let (name, arguments) = (call.action(), call.arguments());
        let schema = actions.get(name).ok_or_else(|| unknown("action", name, actions.keys()))?;
        vocabulary::check_arity(name, &schema.parameters, arguments.len())?;
        for (argument, parameter) in arguments.iter().zip(&schema.parameters) {
            vocabulary.check_object(argument, Some(&parameter.kind))?;
        }
        Grounder::new(vocabulary, Some(budget))
            .action(schema, arguments)
            .map_err(|flaw| self.domain_source.locate(flaw).to_string())
    }
}

/// The outer form of both files: `(define (KIND name) sections…)`.
struct Definition<'a> {
    name: &'a str,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    keyword: &'a str,
    items: &'a [Sexp],
    whole: &'a Sexp,
}

impl<'a> Definition<'a> {
    /// Sorts the sections into the order of `known`, so declarations precede their uses.
    fn parse(root: &'a Sexp, kind: &str, known: &[&str]) -> Result<Self, Flaw> {
        let Some(("define", [header, rest @ ..])) = root.form() else {
            return Err(root.expected(&format!("`(define ({kind} NAME) …)`")));
        };
        let name = match header.form() {
            Some((found, [name])) if found == kind => name.name()?,
            Some((found @ ("domain" | "problem"), [_])) => {
                return Err(header.flaw(format!(
                    "expected a {kind}, found a {found}; the domain file comes first"
                )));
            }
            _ => return Err(header.expected(&format!("`({kind} NAME)`"))),
        };
        let mut sections = Vec::new();
        for whole in rest {
            match whole.form() {
                Some((keyword, items)) if known.contains(&keyword) => {
                    sections.push(Section { keyword, items, whole });
                }
                Some((keyword, _)) => return Err(domain::refuse_section(whole, keyword, known)),
                None => return Err(whole.expected("a section in parentheses")),
            }
        }
        sections.sort_by_key(|section| known.iter().position(|known| *known == section.keyword));
        Ok(Self { name, sections })
    }
}
