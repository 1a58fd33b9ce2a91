//! A domain and a problem together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::domain::Domain;
use super::grounder::{EXPANSION_LIMIT, Grounder};
use super::names::is_standard;
use super::problem::Problem;
use super::vocabulary::{self, Typed, Vocabulary};
use crate::formula::{Condition, GroundAction};
use crate::plan::Call;
use crate::source::{ReadError, Source, unknown};
use crate::state::State;

/// An action's name and parameters, and its formulas with the parameters in place of objects.
pub(super) type Lifted<'a> = (&'a str, Vec<Typed>, GroundAction);

/// A PDDL domain together with one problem, both checked.
#[derive(Debug)]
pub struct Task {
    domain_source: Source,
    pub(super) domain: Domain,
    pub(super) problem: Problem,
}

impl Task {
    /// Reads a domain file and a problem file.
    pub fn read(domain: impl AsRef<Path>, problem: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::parse(Source::read(domain)?, &Source::read(problem)?)
    }

    /// Parses a domain and a problem. A feature that cannot be executed is refused by name.
    pub fn parse(domain_source: Source, problem_source: &Source) -> Result<Self, ReadError> {
        let mut domain = Domain::parse(&domain_source)?;
        let problem = Problem::parse(problem_source, &mut domain)?;
        // Only now, because domains in use name objects that the problem declares.
        domain.check_actions()?;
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

    /// Whether PDDL's grammar allows all the names, so that any planner reads the user's text.
    pub(crate) fn has_standard_names(&self) -> bool {
        let own = [&*self.domain.name, self.name()].into_iter().chain(self.actions());
        let variables = self.domain.actions.values().flat_map(|schema| &schema.parameters);
        let variables = variables.map(|variable| &variable.name[1..]);
        own.chain(variables).chain(self.domain.vocabulary.names()).all(is_standard)
    }

    /// Each action in the file's order, with its quantifiers expanded and its parameters numbered.
    pub(super) fn lifted_actions(&self) -> Result<Vec<Lifted<'_>>, ReadError> {
        let mut schemas: Vec<_> = self.domain.actions.iter().collect();
        schemas.sort_by_key(|(_, schema)| schema.name.span.range().start);
        let mut budget = EXPANSION_LIMIT;
        let lifted = schemas.into_iter().map(|(name, schema)| {
            let parameters = Typed::numbered(&schema.parameters);
            let variables: Vec<_> = parameters.iter().map(|it| it.name.clone()).collect();
            let grounder = Grounder::new(&self.domain.vocabulary, Some(&mut budget));
            Ok((name.as_str(), parameters, grounder.action(schema, &variables)?))
        });
        lifted.collect()
    }

    /// The functions that `state` leaves without a value for some objects.
    pub(crate) fn unset_functions(&self, state: &State) -> BTreeSet<&str> {
        let vocabulary = &self.domain.vocabulary;
        let mut set = BTreeMap::new();
        state.values.keys().for_each(|fluent| *set.entry(fluent.name()).or_insert(0) += 1);
        let unset = vocabulary.functions.iter().filter(|(name, parameters)| {
            let choices = parameters.iter().map(|it| vocabulary.objects(&it.kind).count());
            set.get(name.as_str()).copied().unwrap_or(0) < choices.fold(1, usize::saturating_mul)
        });
        unset.map(|(name, _)| name.as_str()).collect()
    }

    /// Says `message` of the domain's action that `call` names, or else of the goal.
    pub(crate) fn blame(&self, call: Option<&Call>, message: String) -> ReadError {
        match call.and_then(|call| self.domain.actions.get(call.action())) {
            Some(schema) => schema.name.flaw(message),
            None => ReadError::at(&self.problem.goal_span, message),
        }
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.domain.vocabulary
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
            .map_err(|why| why.to_string())
    }
}
