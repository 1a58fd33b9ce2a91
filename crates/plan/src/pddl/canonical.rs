//! Writes a task for a planner, from what was read of it and not from the user's text: safe names,
//! no quantifiers, one parent for each type, and each part's time outermost.

use std::collections::BTreeSet;

use super::names::safe;
use super::task::Task;
use super::vocabulary::{Signatures, Typed};
use crate::atom::{Atom, Form};
use crate::formula::{
    Change, Comparison, Condition, Effect, Expression, GroundAction, STRICT_MARGIN,
};
use crate::source::ReadError;
use crate::state::State;

/// Each requirement, and a text that shows it to be used. Planners refuse those that they lack.
const REQUIREMENTS: [(&str, &str); 7] = [
    (":equality", "(= ?p"),
    (":negative-preconditions", "(not "),
    (":disjunctive-preconditions", "(or"),
    (":conditional-effects", "(when "),
    (":fluents", "(:functions"),
    (":durative-actions", "(:durative-action"),
    (":duration-inequalities", "= ?duration (+ "),
];

/// A domain and a problem, as PDDL text.
#[derive(Clone, PartialEq)]
pub(crate) struct Texts {
    pub(crate) domain: String,
    pub(crate) problem: String,
}

/// How a task is written.
#[derive(Clone, Default)]
pub(crate) struct Canonical<'a> {
    /// Demands an `over all` condition on what its action writes at the start only at the end,
    /// because `ferroplan` reads it before that start. This loses no plan, but admits invalid ones.
    pub(crate) late_invariants: bool,
    /// Leaves out the comparisons and changes that use one of these functions.
    pub(crate) ignored: BTreeSet<&'a str>,
    /// Whether the problem keeps its `:metric`.
    pub(crate) with_metric: bool,
}

impl Canonical<'_> {
    /// The task, starting from the state `from`.
    pub(crate) fn write(&self, task: &Task, from: &State) -> Result<Texts, ReadError> {
        let vocabulary = &task.domain.vocabulary;
        let (mut actions, mut memories) = (String::new(), Vec::new());
        let unset = task.unset_functions(from);
        for (name, parameters, mut action) in task.lifted_actions()? {
            demand_values(&mut action, &unset);
            actions += &self.action(name, &parameters, &action, &mut memories);
        }
        let named: BTreeSet<_> = actions.split([' ', ')']).collect();
        let (types, objects) = vocabulary.type_tree();
        let (constants, objects): (Vec<_>, _) =
            objects.into_iter().partition(|object| named.contains(&*safe(&object.name)));
        let body = [
            section(":types", &declare(&types)),
            section(":constants", &declare(&constants)),
            section(":predicates", &(signatures(&vocabulary.predicates) + &memories.concat())),
            section(":functions", &signatures(&vocabulary.functions)),
            actions,
        ]
        .concat();

        let goal = self.condition(task.goal(), true);
        let used =
            REQUIREMENTS.iter().filter(|(_, sign)| body.contains(sign) || goal.contains(sign));
        let requirements: String = used.map(|(requirement, _)| format!(" {requirement}")).collect();
        let facts = from.facts.iter().map(atom);
        let values =
            from.values.iter().map(|(fluent, value)| format!("(= {} {value})", atom(fluent)));
        let init: String = facts.chain(values).map(|item| format!("\n  {item}")).collect();
        let rename = |word: &str| match vocabulary.names().any(|name| name == word) {
            true => safe(word).into_owned(),
            false => word.to_owned(),
        };
        let metric = task.problem.metric.as_ref().filter(|_| self.with_metric);
        let metric = metric.map(|metric| metric.renamed(&rename)).unwrap_or_default();
        let objects = section(":objects", &declare(&objects));
        Ok(Texts {
            domain: format!(
                "(define (domain task)\n(:requirements :strips :typing{requirements})\n{body})\n"
            ),
            problem: format!(
                "(define (problem task) (:domain task)\n{objects}(:init{init})\n(:goal {goal})\n{metric})\n"
            ),
        })
    }

    /// Adds to `memories` the predicates that carry a `when` condition from a start to its end.
    fn action(
        &self,
        name: &str,
        parameters: &[Typed],
        action: &GroundAction,
        memories: &mut Vec<String>,
    ) -> String {
        let head = format!("{} :parameters ({})", safe(name), declare(parameters));
        let (mut at_start, mut at_end) = (Vec::new(), Vec::new());
        for (snap, is_end) in [(&action.start, false), (&action.end, true)] {
            for group in
                snap.effects.chunk_by(|a, b| (&a.remembered, &a.guard) == (&b.remembered, &b.guard))
            {
                let mut guards = self.conjuncts(&group[0].guard);
                let remembered = self.conjuncts(&group[0].remembered);
                if !remembered.is_empty() {
                    let name = format!("held-at-start-{}", memories.len());
                    memories.push(format!("({name} {})", declare(parameters)));
                    let variables: Vec<_> = parameters.iter().map(|it| &it.name).collect();
                    let memory = Form(&name, &variables).to_string();
                    at_start.extend(guarded(&remembered, vec![memory.clone()]));
                    at_end.push(format!("(not {memory})"));
                    guards.push(memory);
                }
                let changes = group.iter().filter_map(|effect| self.change(effect)).collect();
                if is_end { &mut at_end } else { &mut at_start }.extend(guarded(&guards, changes));
            }
        }
        let start = self.conjuncts(&action.start.condition);
        if !action.durative {
            let (condition, effect) = (Form("and", &start), Form("and", &at_end));
            return format!("(:action {head}\n  :precondition {condition}\n  :effect {effect})\n");
        }

        let written: BTreeSet<_> =
            action.start.effects.iter().map(|it| it.change.target()).collect();
        let (mut throughout, mut end) = (Vec::new(), self.conjuncts(&action.end.condition));
        for part in action.invariant.conjuncts() {
            let mut is_late = false;
            part.visit_atoms(&mut |atom| is_late |= self.late_invariants && written.contains(atom));
            if is_late { &mut end } else { &mut throughout }.push(self.condition(part, true));
        }
        let condition = timed(&[("at start", start), ("over all", throughout), ("at end", end)]);
        let effect = timed(&[("at start", at_start), ("at end", at_end)]);
        let duration = self.duration(&action.duration);
        format!(
            "(:durative-action {head}\n  :duration {duration}\n  :condition {condition}\n  :effect {effect})\n"
        )
    }

    fn duration(&self, bounds: &Condition) -> String {
        let mut written = Vec::new();
        for bound in bounds.conjuncts() {
            let Condition::Compare(comparison, sides) = bound else { continue };
            let Some(limit) = self.expression(&sides[1]) else { continue };
            let (relation, margin) = match comparison {
                Comparison::Equal => return format!("(= ?duration {limit})"),
                Comparison::AtLeast => (">=", 0.0),
                Comparison::AtMost => ("<=", 0.0),
                Comparison::Greater => (">=", STRICT_MARGIN),
                Comparison::Less => ("<=", -STRICT_MARGIN),
            };
            written.push(format!("({relation} ?duration (+ {limit} {margin}))"));
        }
        match &written[..] {
            [] => "(= ?duration 0)".to_owned(),
            [only] => only.clone(),
            _ => Form("and", &written).to_string(),
        }
    }

    fn conjuncts(&self, condition: &Condition) -> Vec<String> {
        condition.conjuncts().into_iter().map(|part| self.condition(part, true)).collect()
    }

    /// An ignored comparison counts as `wanted`.
    fn condition(&self, condition: &Condition, wanted: bool) -> String {
        let join = |head, parts: &[Condition]| {
            let parts: Vec<_> = parts.iter().map(|part| self.condition(part, wanted)).collect();
            Form(head, &parts).to_string()
        };
        match condition {
            Condition::Fact(fact) => atom(fact),
            Condition::Same(left, right) => format!("(= {} {})", term(left), term(right)),
            Condition::Compare(comparison, sides) => {
                match sides.each_ref().map(|side| self.expression(side)) {
                    // After `=`, a parser takes a variable for an object.
                    [Some(left), Some(right)] if left == "?duration" => {
                        format!("({} (+ {left} 0) {right})", comparison.name())
                    }
                    [Some(left), Some(right)] => format!("({} {left} {right})", comparison.name()),
                    _ => join(if wanted { "and" } else { "or" }, &[]),
                }
            }
            Condition::Not(inner) => format!("(not {})", self.condition(inner, !wanted)),
            Condition::All(parts) => join("and", parts),
            Condition::Any(parts) => join("or", parts),
        }
    }

    fn change(&self, effect: &Effect) -> Option<String> {
        Some(match &effect.change {
            Change::Add(fact) => atom(fact),
            Change::Delete(fact) => format!("(not {})", atom(fact)),
            Change::Update(update, fluent, amount) => {
                format!("({} {} {})", update.name(), self.fluent(fluent)?, self.expression(amount)?)
            }
        })
    }

    fn expression(&self, expression: &Expression) -> Option<String> {
        match expression {
            Expression::Fluent(fluent) => self.fluent(fluent),
            Expression::Apply(operator, operands) => {
                let operands: Option<Vec<_>> =
                    operands.iter().map(|it| self.expression(it)).collect();
                Some(Form(operator.name(), &operands?).to_string())
            }
            Expression::Number(_) | Expression::Duration => Some(expression.to_string()),
        }
    }

    fn fluent(&self, fluent: &Atom) -> Option<String> {
        (!self.ignored.contains(fluent.name())).then(|| atom(fluent))
    }
}

/// Makes it a condition that the duration's fluents have values, where their function is `unset`
/// for some objects. Without one, `ferroplan` searches on for a step that can never start.
fn demand_values(action: &mut GroundAction, unset: &BTreeSet<&str>) {
    let mut parts = vec![std::mem::take(&mut action.start.condition)];
    action.duration.visit_atoms(&mut |fluent| {
        if unset.contains(fluent.name()) {
            let sides = [(); 2].map(|()| Expression::Fluent(fluent.clone()));
            parts.push(Condition::Compare(Comparison::AtLeast, Box::new(sides)));
        }
    });
    action.start.condition = Condition::All(parts);
}

fn guarded(guards: &[String], changes: Vec<String>) -> Vec<String> {
    if guards.is_empty() || changes.is_empty() {
        return changes;
    }
    vec![format!("(when {} {})", Form("and", guards), Form("and", &changes))]
}

fn timed(parts: &[(&str, Vec<String>)]) -> String {
    let each = parts
        .iter()
        .flat_map(|(time, parts)| parts.iter().map(move |part| format!("({time} {part})")));
    Form("and", &each.collect::<Vec<_>>()).to_string()
}

fn atom(atom: &Atom) -> String {
    Form(&safe(atom.name()), &atom.arguments().map(term).collect::<Vec<_>>()).to_string()
}

fn term(word: &str) -> String {
    if word.starts_with('?') { word.to_owned() } else { safe(word).into_owned() }
}

fn declare(items: &[Typed]) -> String {
    items.iter().map(|item| format!("{} - {} ", term(&item.name), safe(&item.kind))).collect()
}

fn signatures(signatures: &Signatures) -> String {
    let one = |(name, parameters): (&String, &Vec<_>)| {
        format!("({} {})", safe(name), declare(&Typed::numbered(parameters)))
    };
    signatures.iter().map(one).collect()
}

fn section(keyword: &str, items: &str) -> String {
    if items.is_empty() { String::new() } else { format!("({keyword} {items})\n") }
}
