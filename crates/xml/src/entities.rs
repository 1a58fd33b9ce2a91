//! Character references and line ends.
//!
//! Standard XML decoding does not fit: it rejects the raw `&&` that scripts hold, and flattens
//! the line ends of a script that runs over several lines.

use std::borrow::Cow;

/// Longer than any reference, even one padded with zeros.
const LONGEST_REFERENCE: usize = 16;

/// The character that a reference at the start of `text` stands for, and the reference's length.
fn reference(text: &str) -> Option<(char, usize)> {
    let length = text.bytes().take(LONGEST_REFERENCE).position(|byte| byte == b';')? + 1;
    let decoded = quick_xml::escape::unescape(&text[..length]).ok()?;
    Some((decoded.chars().next()?, length))
}

/// Resolves references and turns every line end into `\n`. Any other `&` stays as it is.
pub(crate) fn decode(raw: &str) -> Cow<'_, str> {
    if !raw.bytes().any(|byte| matches!(byte, b'&' | b'\r')) {
        return raw.into();
    }
    let (mut decoded, mut rest) = (String::with_capacity(raw.len()), raw);
    while let Some(at) = rest.find(['&', '\r']) {
        decoded.push_str(&rest[..at]);
        let (character, length) = match rest.as_bytes()[at..] {
            [b'\r', b'\n', ..] => ('\n', 2),
            [b'\r', ..] => ('\n', 1),
            _ => reference(&rest[at..]).unwrap_or(('&', 1)),
        };
        decoded.push(character);
        rest = &rest[at + length..];
    }
    (decoded + rest).into()
}

/// Whether a raw `&` follows a reference, which BehaviorTree.CPP's parser garbles.
pub(crate) fn mixes_raw_and_escaped(raw: &str) -> bool {
    let mut is_reference = raw.match_indices('&').map(|(at, _)| reference(&raw[at..]).is_some());
    is_reference.any(|escaped| escaped) && is_reference.any(|escaped| !escaped)
}

/// Makes `text` safe between tags, or in an attribute value that `quote` encloses.
pub(crate) fn encode(text: &str, quote: char) -> String {
    let mut encoded = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => encoded.push_str("&amp;"),
            '<' => encoded.push_str("&lt;"),
            '>' => encoded.push_str("&gt;"),
            '"' if quote == '"' => encoded.push_str("&quot;"),
            '\'' if quote == '\'' => encoded.push_str("&apos;"),
            '\r' => encoded.push_str("&#13;"),
            other => encoded.push(other),
        }
    }
    encoded
}
