//! The script that compares as a `BlackboardCheck…` does: by its type, whatever the entries hold.
//!
//! `SetBlackboard` writes texts, and each script must run on BehaviorTree.CPP 4.10 too.

use super::{key_in, parse_bool, rename, take};
use crate::{Attribute, Diagnostic, Element};

/// A private entry through which a text becomes a number.
const NUMBER: &str = "_as_number";

enum Operand {
    Entry(String),
    Literal(String),
}

pub(crate) fn is_check(node: &Element) -> bool {
    let kind = node.id.strip_prefix("BlackboardCheck");
    node.is_v3 && matches!(kind, Some("Bool" | "Double" | "Int" | "String"))
}

/// Makes a `Precondition` of each check in `node` that a script can spell.
pub(crate) fn make_preconditions(node: &mut Element) {
    if is_check(node)
        && let Ok(condition) = script(node)
    {
        take(node, "value_B");
        let left = node.attributes.iter_mut().filter(|port| port.name == "value_A");
        left.for_each(|port| port.value.clone_from(&condition));
        rename(node, "value_A", "if");
        rename(node, "return_on_mismatch", "else");
        node.id = "Precondition".into();
    }
    node.children.iter_mut().for_each(make_preconditions);
}

pub(crate) fn script(node: &Element) -> Result<String, Diagnostic> {
    let kind = &node.id["BlackboardCheck".len()..];
    let spell = |operand| match operand {
        Operand::Entry(key) if kind == "Bool" => truth_of(&key),
        Operand::Entry(text) | Operand::Literal(text) => text,
    };
    Ok(match (operand(node, kind, "value_A")?, operand(node, kind, "value_B")?) {
        // Two texts would be compared as texts, and 4.10 has no arithmetic on a text. It converts
        // one only when it is compared with a number, or assigned to an entry that holds one.
        (Operand::Entry(a), Operand::Entry(b)) if matches!(kind, "Int" | "Double") => {
            format!("{NUMBER} := 0.0; {NUMBER} = {a}; {NUMBER} == {b}")
        }
        (a, b) => format!("{} == {}", spell(a), spell(b)),
    })
}

/// Scripts know `true` and `false` only in lower case. `.. ''` lets a number be compared with a
/// text, and `?` keeps the other spellings from being compared with a number.
fn truth_of(key: &str) -> String {
    let is = |a, b| format!("{key}..'' == '{a}' || {key}..'' == '{b}'");
    format!("({} ? true : {} ? false : {key} != false)", is("True", "TRUE"), is("False", "FALSE"))
}

fn is_name(key: &str) -> bool {
    key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !key.starts_with(|c: char| c.is_ascii_digit())
        && !matches!(key, "true" | "false")
}

fn operand(node: &Element, kind: &str, port: &str) -> Result<Operand, Diagnostic> {
    let Some(Attribute { value, value_span, .. }) = node.attribute(port) else {
        let message = format!("`{}` needs the port `{port}`", node.id);
        return Err(Diagnostic::error("missing-port", message).at(&node.span));
    };
    let refusal = |expected: &str| {
        let message = format!("`{port}` of `{}` must be {expected}, not `{value}`", node.id);
        Diagnostic::error("bad-literal", message).at(value_span)
    };
    let unspeakable = |expected| {
        refusal(expected).with_help(
            "no script can spell it: copy it to an entry with `SetBlackboard`, and compare that",
        )
    };
    let text = value.trim();
    let literal = match (key_in(text), kind) {
        (Some("="), _) => return Ok(Operand::Entry(port.to_owned())),
        (Some(key), _) if is_name(key) => return Ok(Operand::Entry(key.to_owned())),
        (Some(_), _) => Err(unspeakable("an entry named with letters, digits and `_`")),
        (None, "Bool") => {
            parse_bool(text).map(|truth| truth.to_string()).ok_or_else(|| refusal("true or false"))
        }
        (None, "Int") => {
            text.parse::<i64>().map(|n| n.to_string()).map_err(|_| refusal("an integer"))
        }
        (None, "Double") => {
            let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
            number.map(|number| format!("{number:?}")).ok_or_else(|| refusal("a number"))
        }
        (None, _) if value.contains('\'') => Err(unspeakable("a text without `'`")),
        (None, _) => Ok(format!("'{value}'")),
    };
    literal.map(Operand::Literal)
}
