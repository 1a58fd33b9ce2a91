//! The `plan` of an `ActionSelection`: `a:k=v,k=v; b`.

use std::sync::Arc;

use tickwood::{Json, PortValue, Value};

const FLAG_KEYS: [&str; 3] = ["wtt_back", "wtt_front", "expand"];
const REAL_KEYS: [&str; 5] = ["climb_vel", "time", "vx", "vy", "vtheta"];
const INTEGER_TOLERANCE: f64 = 1e-6;

#[derive(Clone, Debug, Default)]
pub(super) struct SelectionPlan {
    text: Arc<str>,
    pub(super) steps: Arc<[PlanStep]>,
}

#[derive(Debug)]
pub(super) struct PlanStep {
    /// A child's name or ID.
    pub(super) child: String,
    pub(super) entries: Vec<(String, Value)>,
}

impl PortValue for SelectionPlan {
    fn parse(text: &str) -> Result<Self, String> {
        let steps = items(text, ';').map(parse_step).collect::<Result<_, _>>()?;
        Ok(Self { text: text.into(), steps })
    }

    fn type_name() -> String {
        String::type_name()
    }

    fn to_json(&self) -> Json {
        (*self.text).into()
    }
}

fn parse_step(step: &str) -> Result<PlanStep, String> {
    let (child, pairs) = step.split_once(':').unwrap_or((step, ""));
    let entry = |pair: &str| match pair.split_once('=').map(|(k, v)| (k.trim(), v.trim())) {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), typed(key, value))),
        _ => Err(format!("expected `key=value`, found `{pair}`")),
    };
    let entries = items(pairs, ',').map(entry).collect::<Result<_, _>>()?;
    Ok(PlanStep { child: child.trim().to_owned(), entries })
}

fn items(list: &str, separator: char) -> impl Iterator<Item = &str> {
    list.split(separator).map(str::trim).filter(|item| !item.is_empty())
}

fn typed(key: &str, text: &str) -> Value {
    if let Ok(flag) = text.parse::<bool>() {
        return flag.into_value();
    }
    let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) else {
        return text.to_owned().into_value();
    };
    let is_integer =
        (number - number.round()).abs() < INTEGER_TOLERANCE && number.abs() <= f64::from(i32::MAX);
    if FLAG_KEYS.contains(&key) {
        (number != 0.0).into_value()
    } else if is_integer && !REAL_KEYS.contains(&key) {
        (number.round() as i32).into_value()
    } else {
        number.into_value()
    }
}
