//! Splits a script into tokens.

use std::ops::Range;

use super::SyntaxError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Int(i64),
    Real(f64),
    Text(&'a str),
    Name(&'a str),
    Symbol(&'static str),
    End,
}

/// Longer symbols come first, so that `<=` is not read as `<`.
const SYMBOLS: [&str; 32] = [
    "..", "&&", "||", "==", "!=", "<=", ">=", ":=", "+=", "-=", "*=", "/=", "+", "-", "*", "/",
    "&", "|", "^", "~", "!", "<", ">", "=", "?", ":", "(", ")", ";", ".", "[", "]",
];

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn length_while(text: &str, keep: impl Fn(char) -> bool) -> usize {
    text.find(|c| !keep(c)).unwrap_or(text.len())
}

/// The first token at or after byte `from`, and where it lies.
pub(super) fn next_token(
    script: &str,
    from: usize,
) -> Result<(Token<'_>, Range<usize>), SyntaxError> {
    let rest = script[from..].trim_start();
    let start = script.len() - rest.len();
    let error =
        |length: usize, message: String| SyntaxError { range: start..start + length, message };
    let (token, length) = match rest.chars().next() {
        None => (Token::End, 0),
        Some('\'') => match rest[1..].find('\'') {
            Some(end) => (Token::Text(&rest[1..=end]), end + 2),
            None => return Err(error(rest.len(), "this text has no closing `'`".into())),
        },
        Some(first) if first.is_ascii_digit() => {
            let length = number_length(rest);
            let invalid = || {
                error(
                    length,
                    format!("`{}` is not a valid number", crate::error::excerpt(&rest[..length])),
                )
            };
            (number(&rest[..length]).ok_or_else(invalid)?, length)
        }
        Some(first) if is_word(first) || first == '@' => {
            let length = first.len_utf8() + length_while(&rest[first.len_utf8()..], is_word);
            (Token::Name(&rest[..length]), length)
        }
        Some(first) => match SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
            Some(symbol) => (Token::Symbol(symbol), symbol.len()),
            None => {
                let hint = match first {
                    '"' => "; texts take single quotes",
                    '{' | '}' => "; scripts name entries without braces",
                    _ => "",
                };
                return Err(error(first.len_utf8(), format!("unexpected `{first}`{hint}")));
            }
        },
    };
    Ok((token, start..start + length))
}

/// Takes in trailing letters too, so that `3x` is one bad number and not two statements.
fn number_length(text: &str) -> usize {
    let mut end = length_while(text, is_word);
    if text[end..].starts_with('.') && !text[end..].starts_with("..") {
        end += 1 + length_while(&text[end + 1..], is_word);
    }
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    if !is_hex && text[..end].ends_with(['e', 'E']) && text[end..].starts_with(['+', '-']) {
        end += 1 + length_while(&text[end + 1..], is_word);
    }
    end
}

fn number(text: &str) -> Option<Token<'static>> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => i64::from_str_radix(hex, 16).ok().map(Token::Int),
        None => text.parse().map(Token::Int).ok().or_else(|| text.parse().map(Token::Real).ok()),
    }
}
