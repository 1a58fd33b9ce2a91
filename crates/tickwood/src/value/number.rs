//! Numbers in texts.
//!
//! BehaviorTree.CPP reads the number at the start of a text and ignores the rest, so `2.5` is the
//! integer 2. Trees rely on that; the loader warns where a literal loses something by it.

use super::Value;

/// `real` as an integer, if it is one.
#[inline]
pub(crate) fn exact_integer(real: f64) -> Option<i64> {
    let int = real as i64;
    (int as f64 == real && int != i64::MAX).then_some(int)
}

fn skip_digits(text: &[u8], from: usize) -> usize {
    from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}

fn skip_sign(text: &[u8], from: usize) -> usize {
    from + usize::from(matches!(text.get(from), Some(b'-' | b'+')))
}

/// The integer at the start of `text`.
pub(crate) fn leading_integer(text: &str) -> Option<i128> {
    let text = text.trim_start();
    let bytes = text.as_bytes();
    text[..skip_digits(bytes, skip_sign(bytes, 0))].parse().ok()
}

/// The real number at the start of `text`.
pub(crate) fn leading_real(text: &str) -> Option<f64> {
    let text = text.trim();
    text.parse().ok().or_else(|| {
        let bytes = text.as_bytes();
        let mut end = skip_digits(bytes, skip_sign(bytes, 0));
        if bytes.get(end) == Some(&b'.') {
            end = skip_digits(bytes, end + 1);
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let exponent = skip_sign(bytes, end + 1);
            end = Some(skip_digits(bytes, exponent)).filter(|&last| last > exponent).unwrap_or(end);
        }
        text[..end].parse().ok()
    })
}

/// The number that all of `text` spells.
pub(crate) fn whole_number(text: &str) -> Option<Value> {
    if text.starts_with('+') {
        return None;
    }
    text.parse().map(Value::Int).ok().or_else(|| text.parse().map(Value::Real).ok())
}

/// Whether reading `text` as the number `read` dropped some of it.
pub(crate) fn loses(text: &str, read: &Value, as_type: super::Type) -> bool {
    let spelled = text.trim().parse::<f64>().ok();
    match *read {
        _ if !as_type.is_number() => false,
        Value::Int(int) => spelled != Some(int as f64),
        _ => spelled.is_none(),
    }
}
