//! `Switch2` to `Switch6` tick the child of the first case that equals `variable`, or else the last
//! child. They compare on every tick, and halt a running child whose case no longer holds.

use crate::{
    Child, Context, Control, Definition, Input, Port, Result, Setup, State, Status, Value,
    script::are_equal, value::number::whole_number,
};

/// One side of a comparison: equal texts match, and so do texts and enums for equal numbers.
struct Side {
    input: Input<Value>,
    number: Option<f64>,
    /// The version of the entry from which `number` was taken.
    version: Option<u64>,
}

impl Side {
    fn bind(setup: &mut Setup, name: &str) -> Self {
        Self { input: setup.port(name), number: None, version: None }
    }

    #[inline]
    fn read(&mut self, cx: &Context) -> Result<(Option<&String>, Option<f64>)> {
        let slot = self.input.entry().and_then(|entry| cx.blackboard().slot(entry));
        let version = Some(slot.map_or(0, |slot| slot.version));
        let value = self.input.try_get(cx)?;
        if self.version != version {
            (self.version, self.number) = (version, value.and_then(|value| number_in(value, cx)));
        }
        Ok((value.and_then(Value::downcast_ref), self.number))
    }
}

fn number_in(value: &Value, cx: &Context) -> Option<f64> {
    match value {
        Value::Text(text) => {
            whole_number(text).or_else(|| cx.blackboard().enum_named(value))?.as_number()
        }
        // BehaviorTree.CPP compares a real by way of its text, which has six decimals.
        Value::Real(real) if real.fract() != 0.0 => Some((real * 1e6).round() / 1e6),
        other => other.as_number(),
    }
}

struct Switch {
    variable: Side,
    cases: Box<[Side]>,
    running: Option<usize>,
}

pub(super) fn definition(cases: usize) -> Definition {
    let names: Vec<_> = (1..=cases).map(|case| format!("case_{case}")).collect();
    let port = |name: &str, text: String| Port::of::<Input<String>>(name).with_description(text);
    let mut ports = vec![port("variable", "What is compared with the cases.".into())];
    ports.extend(
        names
            .iter()
            .zip(1..)
            .map(|(name, case)| port(name, format!("The value for child {case}."))),
    );
    let mut definition = Definition::control(ports, move |setup| Switch {
        variable: Side::bind(setup, "variable"),
        cases: names.iter().map(|name| Side::bind(setup, name)).collect(),
        running: None,
    });
    definition.children(cases + 1..=cases + 1);
    definition
}

impl Switch {
    #[inline]
    fn choose(&mut self, cx: &Context) -> Result<usize> {
        let (text, number) = self.variable.read(cx)?;
        for (index, case) in self.cases.iter_mut().enumerate() {
            let (case_text, case_number) = case.read(cx)?;
            if text.is_some() && text == case_text
                || number.zip(case_number).is_some_and(|(a, b)| are_equal(a, b))
            {
                return Ok(index);
            }
        }
        Ok(self.cases.len())
    }
}

impl Control for Switch {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let chosen = self.choose(cx)?;
        if let Some(other) = self.running.take().filter(|&running| running != chosen) {
            children[other].halt(cx)?;
        }
        let status = children[chosen].tick(cx)?;
        match status {
            Status::Running => self.running = Some(chosen),
            Status::Skipped => {}
            _ => Child::halt_all(children, cx)?,
        }
        Ok(status)
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        self.running = None;
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
        state.field(&mut self.running);
    }
}
