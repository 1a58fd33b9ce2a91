//! Restates a domain for the built-in planner, which reads `at start`, `over all` and `at end`
//! only at the top of a durative action's condition and effect, and demands an `over all`
//! condition before the action's own start could supply it.

use std::collections::BTreeSet;

use super::domain::{Domain, Schema};
use super::grounder::{Moment, timed};
use super::sexp::Sexp;
use super::vocabulary::Typed;

/// The same domain, each section on its original line, with the time of every part outermost.
///
/// If `relaxed`, an `over all` condition on what its action writes at the start is demanded only
/// at the end. That loses no plan, but admits some that are invalid.
pub(super) fn restate(text: &str, domain: &Domain, relaxed: bool) -> Option<String> {
    let root = Sexp::parse(text).ok()?;
    let mut flattener = Flattener { domain, relaxed, memories: Vec::new() };
    let mut sections = Vec::new();
    for section in root.list()? {
        let flat = match section.form() {
            Some((":durative-action", [name, ..])) => {
                flattener.action(name, domain.actions.get(name.word()?)?)?
            }
            _ => section.to_string(),
        };
        sections.push((section, flat));
    }
    let (mut restated, mut line) = ("(".to_owned(), 1);
    for (section, mut flat) in sections {
        if let Some((":predicates", _)) = section.form() {
            flat.insert_str(flat.len() - 1, &flattener.memories.concat());
        }
        restated += &"\n".repeat(section.line() - line);
        restated += &format!(" {flat}");
        line = section.line();
    }
    Some(restated + ")")
}

struct Flattener<'a> {
    domain: &'a Domain,
    relaxed: bool,
    /// Declarations of predicates that carry a `when` condition from a start to its end.
    memories: Vec<String>,
}

/// What stands around one timed part.
#[derive(Clone, Default)]
struct Scope {
    quantified: Vec<Typed>,
    guards: Vec<(Moment, String)>,
}

impl Scope {
    fn quantify(&self, body: String) -> String {
        match self.quantified[..] {
            [] => body,
            _ => format!("(forall ({}) {body})", declare(&self.quantified)),
        }
    }

    fn guard(&self, moment: Moment) -> String {
        let guards = self.guards.iter().filter(|(at, _)| *at == moment);
        guards.map(|(_, guard)| guard.as_str()).collect()
    }

    fn restate(&self, moment: Moment, guard: &str, body: &str) -> String {
        let body = match guard {
            "" => body.to_owned(),
            _ => format!("(when (and {guard}) {body})"),
        };
        let time = match moment {
            Moment::Start => "at start",
            Moment::Throughout => "over all",
            Moment::End => "at end",
        };
        format!("({time} {})", self.quantify(body))
    }
}

impl Flattener<'_> {
    fn action(&mut self, name: &Sexp, schema: &Schema) -> Option<String> {
        let (parameters, duration) = (declare(&schema.parameters), schema.duration.as_ref()?);
        let mut text =
            format!("(:durative-action {name} :parameters ({parameters}) :duration {duration}");
        let mut written = BTreeSet::new();
        if let Some(effect) = schema.effect.as_ref().filter(|_| self.relaxed) {
            for (_, moment, body) in self.parts(effect, &Scope::default())? {
                if moment == Moment::Start {
                    collect_targets(body, &mut written);
                }
            }
        }
        for (key, formula) in [(":condition", &schema.condition), (":effect", &schema.effect)] {
            let Some(formula) = formula else { continue };
            text += &format!(" {key} (and ");
            for (scope, moment, body) in self.parts(formula, &Scope::default())? {
                if moment != Moment::Throughout || !mentions(body, &written) {
                    text += &self.part(schema, &scope, moment, body);
                    continue;
                }
                for conjunct in conjuncts(body) {
                    let moment = if mentions(conjunct, &written) { Moment::End } else { moment };
                    text += &self.part(schema, &scope, moment, conjunct);
                }
            }
            text += ")";
        }
        Some(text + ")")
    }

    fn part(&mut self, schema: &Schema, scope: &Scope, moment: Moment, body: &Sexp) -> String {
        let (mut guard, at_start) = (scope.guard(moment), scope.guard(Moment::Start));
        if moment != Moment::End || at_start.is_empty() {
            return scope.restate(moment, &guard, &body.to_string());
        }
        let variables = [&schema.parameters[..], &scope.quantified].concat();
        let name = format!("tickwood-held-at-start-{}", self.memories.len());
        self.memories.push(format!(" ({name} {})", declare(&variables)));
        let arguments: String = variables.iter().map(|it| format!(" {}", it.name)).collect();
        let memory = format!("({name}{arguments})");
        guard += &memory;
        scope.restate(Moment::Start, &at_start, &memory)
            + &scope.restate(Moment::End, &guard, &body.to_string())
            + &scope.restate(Moment::End, "", &format!("(not {memory})"))
    }

    fn parts<'s>(&self, sexp: &'s Sexp, scope: &Scope) -> Option<Vec<(Scope, Moment, &'s Sexp)>> {
        let mut scope = scope.clone();
        if let Some((moment, body)) = timed(sexp) {
            return Some(vec![(scope, moment, body)]);
        }
        match sexp.form()? {
            ("and", parts) => {
                let each = parts.iter().map(|part| self.parts(part, &scope));
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            }
            ("forall", [variables, body]) => {
                scope.quantified.extend(self.domain.vocabulary.variables(variables.list()?).ok()?);
                self.parts(body, &scope)
            }
            ("when", [condition, body]) => {
                for (inner, moment, guard) in self.parts(condition, &Scope::default())? {
                    scope.guards.push((moment, inner.quantify(guard.to_string())));
                }
                self.parts(body, &scope)
            }
            _ => None,
        }
    }
}

/// The facts and fluents that `effect` may change, as they are written.
fn collect_targets(effect: &Sexp, targets: &mut BTreeSet<String>) {
    match effect.form() {
        Some(("and" | "not", parts)) => {
            parts.iter().for_each(|part| collect_targets(part, targets))
        }
        Some(("forall" | "when", [_, body])) => collect_targets(body, targets),
        Some(("assign" | "increase" | "decrease" | "scale-up" | "scale-down", [fluent, _])) => {
            targets.insert(fluent.to_string());
        }
        _ => drop(targets.insert(effect.to_string())),
    }
}

fn mentions(formula: &Sexp, atoms: &BTreeSet<String>) -> bool {
    let parts = formula.list().unwrap_or_default();
    match parts.iter().all(|part| part.word().is_some()) {
        true => atoms.contains(&formula.to_string()),
        false => parts.iter().any(|part| mentions(part, atoms)),
    }
}

fn conjuncts(formula: &Sexp) -> Vec<&Sexp> {
    match formula.form() {
        Some(("and", parts)) => parts.iter().flat_map(conjuncts).collect(),
        _ => vec![formula],
    }
}

fn declare(variables: &[Typed]) -> String {
    variables.iter().map(|Typed { name, kind }| format!("{name} - {kind} ")).collect()
}
