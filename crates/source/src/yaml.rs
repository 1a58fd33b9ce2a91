//! The wording that all YAML formats share.

/// A message of `serde-saphyr` in a user's terms, and without the place, which the caller gives.
pub fn yaml_cause(message: &str) -> &str {
    match message.rsplit_once(" at line ").map_or(message, |(cause, _)| cause) {
        "invalid u32" | "invalid u64" => {
            "expected a whole number, without quotes; times are in milliseconds"
        }
        "expected mapping start" => {
            "expected `key: value` pairs, with a plain space after each colon"
        }
        "expected sequence start" => "expected a list, each of whose items starts with `- `",
        "unexpected character: ``'" => {
            "unexpected backtick; remove the Markdown fence or quote the text"
        }
        cause => cause,
    }
}
