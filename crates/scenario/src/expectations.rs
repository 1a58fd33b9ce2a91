//! Holds a run against what its scenario expects.

use std::f64::consts::{PI, TAU};

use serde_saphyr::Spanned;
use tickwood::{Diagnostic, Json, Status};

use crate::Scenario;
use crate::format::{Pattern, Place};
use crate::recorder::Event;
use crate::run::Run;

/// In metres and radians.
const POSE_TOLERANCE: f64 = 0.05;
/// Half a unit of the sixth decimal.
const REAL_TOLERANCE: f64 = 5e-7;
/// The most that a `float` may round off, which covers all numbers below 32,768.
const FLOAT_TOLERANCE: f64 = 1e-3;

/// Trees are loose about types, so a truth value, a number, and a text that spells it are equal.
fn are_equal(expected: &Json, actual: &Json) -> bool {
    let number = |json: &Json| match json {
        Json::Bool(truth) => Some(f64::from(u8::from(*truth))),
        json => json.as_f64(),
    };
    let spelt = |text: &str| text.parse::<Json>().ok().filter(|json| !json.is_string());
    match (expected, actual) {
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_equal(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| are_equal(a, b)))
        }
        (Json::Number(_) | Json::Bool(_), Json::String(text)) => {
            spelt(text).is_some_and(|actual| are_equal(expected, &actual))
        }
        (Json::String(text), Json::Number(_) | Json::Bool(_)) => {
            spelt(text).is_some_and(|expected| are_equal(&expected, actual))
        }
        _ if expected.is_i64() && actual.is_i64() => expected == actual,
        _ => match number(expected).zip(number(actual)) {
            Some((expected, actual)) => are_close(expected, actual),
            None => expected == actual,
        },
    }
}

/// Equal to six decimals, or `actual` is just what a `float` port makes of `expected`.
fn are_close(expected: f64, actual: f64) -> bool {
    let is_rounded = f64::from(expected as f32) == actual;
    (expected - actual).abs() <= if is_rounded { FLOAT_TOLERANCE } else { REAL_TOLERANCE }
}

impl Run<'_> {
    /// The events from the one numbered `first` on that fit `pattern`, with their numbers.
    fn matching<'r>(
        &'r self,
        pattern: &'r Pattern,
        first: usize,
    ) -> impl Iterator<Item = (usize, &'r Event)> {
        let meant: Vec<_> =
            self.blueprint.nodes().map(|node| node.is_called(&pattern.node)).collect();
        self.events.iter().enumerate().skip(first).filter(move |(_, event)| {
            let input =
                |port| event.inputs.as_ref().and_then(|it| it.get(port)).unwrap_or(&Json::Null);
            event.what == pattern.what
                && meant[event.node.index()]
                && pattern.window.contains(event.time)
                && pattern.inputs.iter().all(|(port, value)| are_equal(value, input(port)))
        })
    }
}

impl Scenario<'_> {
    pub(crate) fn unmet<T>(self, expectation: &Spanned<T>, message: String) -> Diagnostic {
        Diagnostic::error("unmet", message).at(&self.suite.source.place(expectation))
    }

    /// Every way in which `run` fails this scenario.
    pub(crate) fn judge(self, run: &Run) -> Vec<Diagnostic> {
        if run.was_cut_short {
            let error = run.result.as_ref().err().map(|error| error.to_diagnostic());
            return error.into_iter().chain(run.faults.clone()).collect();
        }
        let expect = &self.case.expect;
        let mut faults = Vec::from_iter(self.wrong_end(run));
        faults.extend(run.faults.clone());
        if let Some(time) = expect.time.as_ref().filter(|time| !time.value.contains(run.time)) {
            let message = format!("expected the end{}, but it came at {}", time.value, run.time);
            faults.push(self.unmet(time, message));
        }
        for (key, expected) in &expect.entries {
            let actual = &run.entries[key.trim_start_matches('@')];
            if !are_equal(&expected.value, actual) {
                let show =
                    |json: &Json| if json.is_null() { "unset".into() } else { json.to_string() };
                let (wanted, actual) = (show(&expected.value), show(actual));
                let message = format!("expected `{key}` to be {wanted}, but it is {actual}");
                faults.push(self.unmet(expected, message));
            }
        }
        faults.extend(self.wrong_order(run));
        for pattern in expect.count.iter().chain(&expect.never) {
            let (event, actual) = (&pattern.value, run.matching(&pattern.value, 0).count());
            let message = match (event.times.unwrap_or(0), run.matching(event, 0).next()) {
                (times, _) if times == actual => continue,
                (0, Some((_, first))) => {
                    format!("expected no {event}, but there was one at {}", first.time)
                }
                (times, _) => format!("expected {times} of {event}, but counted {actual}"),
            };
            faults.push(self.unmet(pattern, message));
        }
        if let Some((pose, is_at_rest)) = run.robot {
            faults.extend(expect.pose.as_ref().and_then(|place| self.wrong_pose(place, pose)));
            if let Some(at_rest) = expect.at_rest.as_ref().filter(|it| it.value != is_at_rest) {
                let state = if is_at_rest { "at rest" } else { "still moving" };
                faults.push(self.unmet(at_rest, format!("the robot is {state}")));
            }
        }
        faults
    }

    fn wrong_end(self, run: &Run) -> Option<Diagnostic> {
        let (expect, time) = (&self.case.expect, run.time);
        let actual = match &run.result {
            Ok(Status::Running) => format!("the tree was still RUNNING at the limit of {time}"),
            Ok(status) => format!("the tree returned {status} at {time}"),
            Err(error) => format!("the error was: {error}"),
        };
        match (&expect.error, &run.result) {
            (Some(text), Err(error)) if error.kind().to_string().contains(&text.value) => None,
            (Some(text), _) => Some(self.unmet(text, format!("expected this error, but {actual}"))),
            (None, Err(error)) => Some(error.to_diagnostic()),
            (None, Ok(status)) => {
                let expected = expect.status.as_ref().map_or(Status::Success, |it| it.value);
                let message = format!("expected {expected}, but {actual}");
                (*status != expected).then(|| match &expect.status {
                    Some(written) => self.unmet(written, message),
                    None => self.unmet(&self.case.name, message),
                })
            }
        }
    }

    fn wrong_order(self, run: &Run) -> Option<Diagnostic> {
        let (mut next, mut after) = (0, String::new());
        for pattern in &self.case.expect.order {
            let Some((index, event)) = run.matching(&pattern.value, next).next() else {
                let message = match run.matching(&pattern.value, 0).last() {
                    Some((_, early)) => {
                        format!("{} came at {}, but not{after}", pattern.value, early.time)
                    }
                    None => format!("there was no {}", pattern.value),
                };
                return Some(self.unmet(pattern, message));
            };
            next = index + 1;
            after = format!(" after `{} {}` at {}", event.what, pattern.value.node, event.time);
        }
        None
    }

    fn wrong_pose(self, place: &Spanned<Place>, [x, y, theta]: [f64; 3]) -> Option<Diagnostic> {
        let expected = &place.value;
        let distance = (expected.x - x).hypot(expected.y - y);
        let turn = ((expected.theta.unwrap_or(theta) - theta + PI).rem_euclid(TAU) - PI).abs();
        let tolerance = expected.within.unwrap_or(POSE_TOLERANCE);
        let is_there = distance <= tolerance && turn <= tolerance;
        let message = format!(
            "the robot is at x {x:.3}, y {y:.3}, theta {theta:.3}: {distance:.3} m and {turn:.3} rad from here"
        );
        (!is_there).then(|| self.unmet(place, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_compared_to_six_decimals_whatever_their_size() {
        for (expected, actual, same) in [
            (1_700_000_900.75, 1_700_000_000.25, false),
            (1_700_000_000.25, 1_700_000_000.0, false),
            (5_412_349.5, 5_412_345.5, false),
            (139.767_01, 139.767_12, false),
            (0.000_001, 0.000_002, false),
            (0.333_333, 1.0 / 3.0, true),
            (0.0, 0.1 + 0.2 - 0.3, true),
        ] {
            assert_eq!(are_equal(&expected.into(), &actual.into()), same, "{expected}");
        }
    }

    #[test]
    fn a_number_equals_what_a_float_makes_of_it() {
        use tickwood::PortValue;
        for number in [0.1, -42.7, 139.767_12, 20_000.3] {
            assert!(are_equal(&number.into(), &(number as f32).into_value().to_json()), "{number}");
        }
    }

    #[test]
    fn a_text_equals_the_number_that_it_spells_on_either_side() {
        for (text, number, same) in [("6", 6, true), ("true", 1, true), ("7", 6, false)] {
            assert_eq!(are_equal(&text.into(), &number.into()), same);
            assert_eq!(are_equal(&number.into(), &text.into()), same);
        }
    }
}
