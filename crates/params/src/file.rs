//! Parameter files, by the rules of rcl's parser and rclcpp's matching of node names.

use std::collections::HashMap;
use std::path::Path;

use crate::yaml::{self, Yaml};
use crate::{Error, NoValue, ParameterValue};

const MAX_FILE_BYTES: usize = 4 << 20;
/// A key is copied for each value under it, so a long one could fill the memory.
const MAX_KEY_BYTES: usize = 1024;

/// One value of a file.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The keys that lead to it, joined by dots: `r1.pilot.ros__parameters.gain.x`.
    pub key: String,
    /// The value.
    pub value: Result<ParameterValue, NoValue>,
    /// The line of its last key, counted from 1.
    pub line: u64,
}

impl Entry {
    /// The section that it is in and the parameter's name, if it is under `ros__parameters`.
    pub fn parameter(&self) -> Option<(&str, &str)> {
        self.key.split_once(".ros__parameters.")
    }
}

/// Reads a file of at most 4 MiB. Keys may repeat, and a repeated section joins its first
/// occurrence, as in rcl.
pub fn read(path: &Path) -> Result<Vec<Entry>, Error> {
    let text = tickwood_source::read(path, MAX_FILE_BYTES)?.lenient()?;
    // YAML would take the whole line for text, and the setting would be lost.
    if let Some((line, _)) = (1..).zip(text.lines()).find(|(_, text)| has_no_break_space(text)) {
        return Err(syntax(line, "a no-break space follows the colon; put a plain space there"));
    }
    let mut entries = Vec::new();
    for document in yaml::parse(&text)? {
        match document {
            Yaml::Leaf(Err(NoValue::Blank)) => {}
            Yaml::Leaf(_) => return Err(syntax(1, "expected `key: value` lines")),
            map => flatten(map, String::new(), 1, &mut entries)?,
        }
    }
    let mut sections = HashMap::new();
    for (place, entry) in entries.iter().enumerate() {
        sections.entry(section(entry).to_owned()).or_insert(place);
    }
    entries.sort_by_cached_key(|entry| sections[section(entry)]);
    Ok(entries)
}

fn section(entry: &Entry) -> &str {
    entry.parameter().map_or("", |(section, _)| section)
}

fn syntax(line: u64, message: impl Into<String>) -> Error {
    Error::Syntax { line: Some(line), message: message.into() }
}

/// In a Latin-1 file, it has been replaced.
fn has_no_break_space(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, rest)| {
        !key.trim().contains(['#', '"', '\'', ' ']) && rest.starts_with(['\u{a0}', '\u{fffd}'])
    })
}

fn flatten(yaml: Yaml, key: String, line: u64, entries: &mut Vec<Entry>) -> Result<(), Error> {
    if key.len() > MAX_KEY_BYTES {
        return Err(syntax(line, format!("the name is over the limit of {MAX_KEY_BYTES} bytes")));
    }
    match yaml {
        Yaml::Leaf(value) => entries.push(Entry { key, value, line }),
        Yaml::Map(children) => {
            for (name, child) in children {
                let (line, name) = (name.referenced.line(), name.value);
                // `{max_linear:0.2}` would pass for an empty section.
                if matches!(child, Yaml::Leaf(Err(NoValue::Blank))) && name.contains(':') {
                    let advice = "is one word to YAML; put a plain space after the colon";
                    return Err(syntax(line, format!("`{name}` {advice}")));
                }
                let key = if key.is_empty() { name } else { format!("{key}.{name}") };
                flatten(child, key, line, entries)?;
            }
        }
    }
    Ok(())
}

/// Types the text of a `-p` argument. What is neither a scalar nor a list stays text.
pub fn parse_value(text: &str) -> Result<ParameterValue, Error> {
    let (is_list, is_quoted) = (text.starts_with('['), text.starts_with(['"', '\'']));
    match yaml::parse(text).map(|documents| documents.into_iter().next()) {
        Ok(Some(Yaml::Leaf(Ok(value)))) if is_quoted || value.as_str().is_none() => Ok(value),
        Ok(Some(Yaml::Leaf(Err(why)))) if is_list => Err(syntax(1, format!("the list {why}"))),
        Err(error) if is_list => Err(error),
        _ => Ok(text.into()),
    }
}

/// Whether a section applies to the node of this full name. `*` stands for one part of the name,
/// and `**` for any number.
///
/// ```
/// use tickwood_params::addresses;
///
/// assert!(addresses("/**.pilot", "/pilot") && addresses("/*/pilot", "/r1/pilot"));
/// assert!(!addresses("pilot", "/r1/pilot") && !addresses("/*", "/r1/pilot"));
/// ```
pub fn addresses(section: &str, full_name: &str) -> bool {
    let parts: Vec<_> = full_name.split('/').filter(|part| !part.is_empty()).collect();
    // `reached[n]`: the section's words so far can consume exactly `n` parts.
    let mut reached = vec![false; parts.len() + 1];
    reached[0] = true;
    for word in section.split(['/', '.']).filter(|word| !word.is_empty()) {
        let step = |n: usize| match word {
            "**" => reached[..=n].contains(&true),
            _ => n > 0 && reached[n - 1] && (word == "*" || word == parts[n - 1]),
        };
        reached = (0..=parts.len()).map(step).collect();
    }
    reached[parts.len()]
}
