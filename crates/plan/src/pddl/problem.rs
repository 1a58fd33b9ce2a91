//! Reads a problem file.

use tickwood_xml::Span;

use super::definition::{Definition, Section};
use super::domain::Domain;
use super::grounder::{EXPANSION_LIMIT, Grounder};
use super::sexp::Sexp;
use crate::formula::Condition;
use crate::source::{Result, Source};
use crate::state::State;

const SECTIONS: [&str; 6] = [":domain", ":requirements", ":objects", ":init", ":goal", ":metric"];

#[derive(Debug)]
pub(super) struct Problem {
    pub(super) name: String,
    pub(super) initial: State,
    pub(super) goal: Condition,
    pub(super) goal_span: Span,
    pub(super) metric: Option<Sexp>,
    /// The sections that precede and follow `:init`, to restate the problem from another state.
    around_init: [String; 2],
}

impl Problem {
    /// Also adds the problem's objects to the domain's vocabulary.
    pub(super) fn parse(source: &Source, domain: &mut Domain) -> Result<Self> {
        let root = Sexp::parse(source)?;
        let Definition { name, sections } = Definition::parse(&root, "problem", &SECTIONS)?;
        let mut initial = State::default();
        let (mut goal, mut metric) = (None, None);
        let (mut before, mut after) = (format!("  (:domain {})\n", domain.name), String::new());
        for Section { keyword, items, whole } in sections {
            match (keyword, items) {
                (":domain", [named]) if named.name()? != domain.name => {
                    log::warn!("problem `{name}` is for domain `{named}`, not `{}`", domain.name);
                }
                (":objects", _) => {
                    domain.vocabulary.declare_objects(items)?;
                    before += &format!("  {whole}\n");
                }
                (":init", _) => {
                    let grounder = Grounder::new(&domain.vocabulary, None);
                    items.iter().try_for_each(|item| assert(item, &grounder, &mut initial))?;
                }
                (":goal", [condition]) if goal.is_none() => {
                    Grounder::new(&domain.vocabulary, None).condition(condition)?;
                    let mut budget = EXPANSION_LIMIT;
                    let mut grounder = Grounder::new(&domain.vocabulary, Some(&mut budget));
                    goal = Some((grounder.condition(condition)?, whole.span.clone()));
                    after += &format!("  {whole}\n");
                }
                (":goal", _) => return Err(whole.flaw("give one goal; join several with `and`")),
                (":metric", _) => after += &format!("  {}\n", metric.insert(whole.clone())),
                _ => {}
            }
        }
        let (goal, goal_span) = goal.ok_or_else(|| root.flaw("the problem has no `:goal`"))?;
        let (name, around_init) = (name.into(), [before, after]);
        Ok(Self { name, initial, goal, goal_span, metric, around_init })
    }

    pub(super) fn restate(&self, state: &State) -> String {
        let [before, after] = &self.around_init;
        let init: String = state.to_string().lines().map(|line| format!("    {line}\n")).collect();
        format!("(define (problem {})\n{before}  (:init\n{init}  )\n{after})\n", self.name)
    }
}

fn assert(item: &Sexp, grounder: &Grounder, state: &mut State) -> Result<()> {
    match item.form() {
        Some(("=", [fluent, value])) => {
            let fluent = grounder.fluent(fluent)?;
            let number = value.number().ok_or_else(|| value.expected("a number"))?;
            if state.values.insert(fluent.clone(), number).is_some_and(|other| other != number) {
                return Err(item.flaw(format!("{fluent} is given two different values")));
            }
        }
        Some(("at", [time, literal])) if time.number().is_some() && literal.list().is_some() => {
            return Err(item.unsupported("timed initial literals"));
        }
        // What is not stated is false already.
        Some(("not", [fact])) => drop(grounder.fact(fact)?),
        _ => drop(state.facts.insert(grounder.fact(item)?)),
    }
    Ok(())
}
