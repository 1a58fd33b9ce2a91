//! Names that every planner reads, and the way back to the user's.

use std::borrow::Cow;

/// Starts a name that stands for another, whose bytes follow in hexadecimal.
const PREFIX: &str = "tw_";

/// A parser may take a name that is spelled like one of these for the keyword.
const KEYWORDS: [&str; 13] = [
    "and",
    "assign",
    "decrease",
    "either",
    "exists",
    "forall",
    "imply",
    "increase",
    "not",
    "number",
    "or",
    "preference",
    "when",
];

/// Whether PDDL's grammar allows the name.
pub(super) fn is_standard(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// The name for a planner. `ferroplan` makes up names with hyphens, such as `running-move`, so
/// only the conventional `total-cost` keeps one.
pub(super) fn safe(name: &str) -> Cow<'_, str> {
    let is_plain = is_standard(name) && !name.contains('-') && !name.starts_with(PREFIX);
    if is_plain && !KEYWORDS.contains(&name) || name == "total-cost" {
        return name.into();
    }
    name.bytes().fold(PREFIX.to_owned(), |text, byte| text + &format!("{byte:02x}")).into()
}

/// What a planner wrote, with the user's names in place of the safe ones.
pub(crate) fn restore(text: &str) -> String {
    let is_break = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let pieces = text.split_inclusive(is_break).map(|piece| {
        let word = piece.trim_end_matches(is_break);
        original(word).map_or(piece.into(), |name| name + &piece[word.len()..])
    });
    pieces.collect()
}

fn original(word: &str) -> Option<String> {
    let word = word.to_ascii_lowercase();
    let digits = word.strip_prefix(PREFIX).filter(|digits| !digits.is_empty())?;
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    String::from_utf8((0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?).ok()
}
