//! Turns formulas into their ground form, by substituting objects and expanding quantifiers.
//!
//! Loading a domain runs the same code with each variable standing for itself, so an action is
//! checked whether or not a plan uses it.

use super::schema::Schema;
use super::sexp::Sexp;
use super::vocabulary::{Signatures, Vocabulary, check_arity};
use crate::atom::Atom;
use crate::formula::{
    Change, Comparison, Condition, Effect, Expression, GroundAction, Operator, Update,
};
use crate::source::{ReadError, Result, unknown};

/// How many terms the quantifiers of one plan, or one goal, may expand to.
pub(crate) const EXPANSION_LIMIT: usize = 10_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    Start,
    Throughout,
    End,
}

/// The `when` conditions around an effect, by the moment at which they are read.
#[derive(Clone, Default)]
struct Guards {
    at_start: Vec<Condition>,
    at_end: Vec<Condition>,
}

pub(super) struct Grounder<'a> {
    vocabulary: &'a Vocabulary,
    /// Variables and their objects, innermost last.
    bindings: Vec<(String, String)>,
    /// Terms left to spend. `None` only checks: quantifiers bind their variables to themselves.
    budget: Option<&'a mut usize>,
    durative: bool,
}

impl<'a> Grounder<'a> {
    pub(super) fn new(vocabulary: &'a Vocabulary, budget: Option<&'a mut usize>) -> Self {
        Self { vocabulary, bindings: Vec::new(), budget, durative: false }
    }

    pub(super) fn action(mut self, schema: &Schema, arguments: &[String]) -> Result<GroundAction> {
        let names = schema.parameters.iter().map(|parameter| parameter.name.clone());
        self.bindings = names.zip(arguments.iter().cloned()).collect();
        self.durative = schema.duration.is_some();
        let mut action = GroundAction { durative: self.durative, ..GroundAction::default() };
        if let Some(duration) = &schema.duration {
            action.duration = self.condition(duration)?;
        }
        match &schema.condition {
            Some(condition) if self.durative => {
                let mut timed = Vec::new();
                self.timed_conditions(condition, &mut timed)?;
                let mut take = |moment| {
                    let parts = timed.extract_if(.., |(at, _)| *at == moment);
                    Condition::All(parts.map(|(_, part)| part).collect())
                };
                action.start.condition = take(Moment::Start);
                action.invariant = take(Moment::Throughout);
                action.end.condition = take(Moment::End);
            }
            // Performing an instantaneous action takes time, and its precondition must last.
            Some(condition) => {
                action.start.condition = self.condition(condition)?;
                action.invariant = action.start.condition.clone();
            }
            None => {}
        }
        if let Some(effect) = &schema.effect {
            let moment = (!self.durative).then_some(Moment::End);
            self.effect(effect, moment, &Guards::default(), &mut action)?;
        }
        Ok(action)
    }

    pub(super) fn condition(&mut self, sexp: &Sexp) -> Result<Condition> {
        self.spend(sexp, 1)?;
        let (head, rest) = sexp.form().ok_or_else(|| sexp.expected("a condition"))?;
        if timed(sexp).is_some() {
            return Err(sexp.flaw(
                "`at start`, `over all` and `at end` belong at the top of a durative action's \
                 condition",
            ));
        }
        Ok(match (head, rest) {
            ("and", _) => Condition::All(self.each(rest, Self::condition)?),
            ("or", _) => Condition::Any(self.each(rest, Self::condition)?),
            ("not", [inner]) => Condition::Not(Box::new(self.condition(inner)?)),
            ("imply", [premise, conclusion]) => Condition::Any(vec![
                Condition::Not(Box::new(self.condition(premise)?)),
                self.condition(conclusion)?,
            ]),
            ("forall" | "exists", [variables, body]) => {
                let mut parts = Vec::new();
                self.quantify(variables, |this| this.condition(body).map(|part| parts.push(part)))?;
                if head == "forall" { Condition::All(parts) } else { Condition::Any(parts) }
            }
            ("not" | "imply" | "forall" | "exists", _) => return Err(misshapen(sexp, head)),
            ("preference", [.., last]) if last.list().is_some() => {
                return Err(sexp.unsupported("preferences"));
            }
            ("=", [left, right]) if self.is_object(left) && self.is_object(right) => {
                Condition::Same(self.object(left, None)?.into(), self.object(right, None)?.into())
            }
            _ => match (Comparison::named(head), rest) {
                (Some(comparison), [left, right]) => Condition::Compare(
                    comparison,
                    Box::new([self.expression(left)?, self.expression(right)?]),
                ),
                (Some(_), _) => return Err(misshapen(sexp, head)),
                (None, _) => Condition::Fact(self.fact(sexp)?),
            },
        })
    }

    fn timed_conditions(&mut self, sexp: &Sexp, out: &mut Vec<(Moment, Condition)>) -> Result<()> {
        self.spend(sexp, 1)?;
        if let Some((moment, inner)) = timed(sexp) {
            out.push((moment, self.condition(inner)?));
            return Ok(());
        }
        match sexp.form() {
            Some(("and", parts)) => {
                parts.iter().try_for_each(|part| self.timed_conditions(part, out))
            }
            Some(("forall", [variables, body])) => {
                self.quantify(variables, |this| this.timed_conditions(body, out))
            }
            Some(("preference", _)) => Err(sexp.unsupported("preferences")),
            _ => Err(sexp.expected("`(at start …)`, `(over all …)` or `(at end …)`")),
        }
    }

    fn effect(
        &mut self,
        sexp: &Sexp,
        moment: Option<Moment>,
        guards: &Guards,
        action: &mut GroundAction,
    ) -> Result<()> {
        self.spend(sexp, guards.at_start.iter().chain(&guards.at_end).map(Condition::size).sum())?;
        self.spend(sexp, 1)?;
        let (head, rest) = sexp.form().ok_or_else(|| sexp.expected("an effect"))?;
        match (timed(sexp), moment) {
            (Some((Moment::Throughout, _)), _) => {
                return Err(sexp.unsupported("`over all` effects"));
            }
            (Some((at, inner)), None) => return self.effect(inner, Some(at), guards, action),
            (Some(_), Some(_)) => return Err(sexp.expected("an effect without a time")),
            (None, _) => {}
        }
        let change = match (head, rest) {
            ("and", _) => {
                return rest.iter().try_for_each(|part| self.effect(part, moment, guards, action));
            }
            ("forall", [variables, body]) => {
                return self.quantify(variables, |this| this.effect(body, moment, guards, action));
            }
            ("when", [condition, body]) => {
                let guards = self.guarded(guards.clone(), condition, moment)?;
                return self.effect(body, moment, &guards, action);
            }
            ("not", [fact]) => Change::Delete(self.fact(fact)?),
            ("forall" | "when" | "not", _) => return Err(misshapen(sexp, head)),
            _ if self.vocabulary.predicates.contains_key(head)
                && rest.iter().all(|argument| self.is_object(argument)) =>
            {
                Change::Add(self.fact(sexp)?)
            }
            ("oneof" | "probabilistic", _) => {
                return Err(sexp.unsupported(&format!("uncertain effects (`{head}`)")));
            }
            _ => match (Update::named(head), rest) {
                (Some(update), [fluent, amount]) => {
                    Change::Update(update, self.fluent(fluent)?, self.expression(amount)?)
                }
                (Some(_), _) => return Err(misshapen(sexp, head)),
                (None, _) => Change::Add(self.fact(sexp)?),
            },
        };
        let Guards { at_start, at_end } = guards.clone();
        let (snap, remembered, guard) = match moment {
            Some(Moment::End) => (&mut action.end, at_start, at_end),
            Some(_) if at_end.is_empty() => (&mut action.start, Vec::new(), at_start),
            Some(_) => return Err(sexp.flaw("an effect at start cannot depend on the end")),
            None => return Err(sexp.expected("`(at start …)` or `(at end …)`")),
        };
        let (remembered, guard) = (Condition::All(remembered), Condition::All(guard));
        snap.effects.push(Effect { remembered, guard, change });
        Ok(())
    }

    fn guarded(
        &mut self,
        mut guards: Guards,
        condition: &Sexp,
        moment: Option<Moment>,
    ) -> Result<Guards> {
        let mut parts = Vec::new();
        match moment {
            Some(moment) => parts.push((moment, self.condition(condition)?)),
            None => self.timed_conditions(condition, &mut parts)?,
        }
        for (moment, part) in parts {
            match moment {
                Moment::Start => guards.at_start.push(part),
                Moment::End => guards.at_end.push(part),
                Moment::Throughout => {
                    return Err(condition.unsupported("`over all` conditions in `when`"));
                }
            }
        }
        Ok(guards)
    }

    fn expression(&mut self, sexp: &Sexp) -> Result<Expression> {
        self.spend(sexp, 1)?;
        if let Some(number) = sexp.number() {
            return Ok(Expression::Number(number));
        }
        match sexp.word() {
            Some("?duration") if self.durative => return Ok(Expression::Duration),
            Some("#t") => return Err(sexp.unsupported("continuous effects (`#t`)")),
            _ => {}
        }
        match sexp.form().and_then(|(head, rest)| Some((Operator::named(head)?, rest))) {
            Some((operator, operands)) if operator.takes(operands.len()) => {
                Ok(Expression::Apply(operator, self.each(operands, Self::expression)?))
            }
            Some((operator, _)) => Err(misshapen(sexp, operator.name())),
            None => Ok(Expression::Fluent(self.fluent(sexp)?)),
        }
    }

    pub(super) fn fact(&self, sexp: &Sexp) -> Result<Atom> {
        self.atom(sexp, "predicate", &self.vocabulary.predicates)
    }

    pub(super) fn fluent(&self, sexp: &Sexp) -> Result<Atom> {
        self.atom(sexp, "function", &self.vocabulary.functions)
    }

    fn atom(&self, sexp: &Sexp, kind: &str, signatures: &Signatures) -> Result<Atom> {
        let bare = sexp.word().map(|name| (name, &[][..]));
        let (name, arguments) =
            bare.or(sexp.form()).ok_or_else(|| sexp.expected(&format!("a {kind}")))?;
        let parameters = signatures
            .get(name)
            .ok_or_else(|| sexp.flaw(unknown(kind, name, signatures.keys())))?;
        check_arity(name, parameters, arguments.len()).map_err(|cause| sexp.flaw(cause))?;
        let objects = arguments.iter().zip(parameters);
        let objects = objects.map(|(object, parameter)| self.object(object, Some(&parameter.kind)));
        Ok(Atom::new(name, &objects.collect::<Result<Vec<_>, _>>()?))
    }

    fn is_object(&self, sexp: &Sexp) -> bool {
        sexp.number().is_none()
            && sexp.word().is_some_and(|word| {
                word != "?duration" && !self.vocabulary.functions.contains_key(word)
            })
    }

    fn object<'s>(&'s self, sexp: &'s Sexp, kind: Option<&str>) -> Result<&'s str> {
        let word = sexp.word().ok_or_else(|| sexp.expected("an object or a variable"))?;
        if !word.starts_with('?') {
            self.vocabulary.check_object(word, kind).map_err(|cause| sexp.flaw(cause))?;
            return Ok(word);
        }
        let bound = self.bindings.iter().rev().find(|(variable, _)| variable == word);
        bound.map(|(_, object)| object.as_str()).ok_or_else(|| {
            sexp.flaw(unknown("variable", word, self.bindings.iter().map(|(name, _)| name)))
        })
    }

    /// Calls `body` once for each way of binding `variables`.
    fn quantify(
        &mut self,
        variables: &Sexp,
        mut body: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let list = variables.list().ok_or_else(|| variables.expected("a list of variables"))?;
        let declared = self.vocabulary.variables(list)?;
        let mut ranges: Vec<Vec<&str>> = Vec::new();
        for variable in &declared {
            ranges.push(match self.budget {
                Some(_) => self.vocabulary.objects(&variable.kind).collect(),
                None => vec![&variable.name],
            });
        }
        let count = ranges.iter().fold(1_usize, |count, range| count.saturating_mul(range.len()));
        self.spend(variables, count)?;
        let outer = self.bindings.len();
        for mut choice in 0..count {
            for (variable, range) in declared.iter().zip(&ranges) {
                self.bindings.push((variable.name.clone(), range[choice % range.len()].into()));
                choice /= range.len();
            }
            body(self)?;
            self.bindings.truncate(outer);
        }
        Ok(())
    }

    fn each<T>(
        &mut self,
        items: &[Sexp],
        ground: fn(&mut Self, &Sexp) -> Result<T>,
    ) -> Result<Vec<T>> {
        items.iter().map(|item| ground(self, item)).collect()
    }

    fn spend(&mut self, sexp: &Sexp, terms: usize) -> Result<()> {
        if let Some(budget) = &mut self.budget {
            **budget = budget.checked_sub(terms).ok_or_else(|| {
                sexp.flaw(format!("the formulas expand to more than {EXPANSION_LIMIT} terms"))
            })?;
        }
        Ok(())
    }
}

/// Recognises `(at start …)` and its kin. A predicate may be called `at`, but takes no list.
fn timed(sexp: &Sexp) -> Option<(Moment, &Sexp)> {
    let (head, [moment, inner]) = sexp.form()? else { return None };
    inner.list()?;
    match (head, moment.word()?) {
        ("at", "start") => Some((Moment::Start, inner)),
        ("over", "all") => Some((Moment::Throughout, inner)),
        ("at", "end") => Some((Moment::End, inner)),
        _ => None,
    }
}

fn misshapen(sexp: &Sexp, head: &str) -> ReadError {
    sexp.flaw(format!("`{head}` has the wrong number of operands"))
}
