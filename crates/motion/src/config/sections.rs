//! The entries of a mission's YAML files, and which of them are a node's.

use std::collections::HashMap;
use std::path::Path;

use tickwood_params::{NoValue, ParameterValue, addresses};

use super::error::{ConfigError, Place, Problem};
use super::lookup;

/// One value of a YAML file.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) key: String,
    /// The nodes that it is addressed to, and the parameter that it sets.
    parameter: Option<(String, String)>,
    pub(super) value: Result<ParameterValue, NoValue>,
    pub(super) place: Place,
}

impl Entry {
    /// This entry with its key relative to `prefix`, if it lies under it.
    pub(super) fn under(&self, prefix: &str) -> Option<Self> {
        let strip = |key: &str| Some(key.strip_prefix(prefix)?.strip_prefix('.')?.to_owned());
        let mut entry = Self { key: strip(&self.key)?, ..self.clone() };
        entry.parameter = entry.parameter.and_then(|(nodes, name)| Some((strip(&nodes)?, name)));
        Some(entry)
    }

    /// This entry under another key.
    pub(super) fn named(&self, key: &str) -> Self {
        Self { key: key.to_owned(), ..self.clone() }
    }

    /// Its section and parameter, if the section fits a `node` in some namespace.
    pub(super) fn parameter_of(&self, node: &str) -> Option<(&str, &str)> {
        let (section, name) = self.parameter.as_ref()?;
        addresses(section.rsplit(['/', '.']).next()?, node).then_some((section, name))
    }
}

/// The entries of the YAML file `stem` in `folder`, or `None` if there is no such file.
pub(super) fn read(folder: &Path, stem: &str) -> Result<Option<Vec<Entry>>, ConfigError> {
    let file = lookup::yaml(folder, stem)?;
    let locate = |entry: tickwood_params::Entry| Entry {
        parameter: entry.parameter().map(|(nodes, name)| (nodes.to_owned(), name.to_owned())),
        place: Place::new(&file, Some(entry.line)),
        key: entry.key,
        value: entry.value,
    };
    match tickwood_params::read(&file) {
        Ok(entries) => Ok(Some(entries.into_iter().map(locate).collect())),
        Err(tickwood_params::Error::Source(error)) if error.is_not_found() => Ok(None),
        Err(error) => Err(Place::new(&file, error.line()).error(error)),
    }
}

/// The parameters that one file gives `node`, weakest first.
///
/// A mission also runs outside its robot's namespace, as on the simulator. So the sections of other
/// namespaces count unless the file has one for this namespace, provided that they agree.
pub(super) fn parameters(
    file: &[Entry],
    namespace: &str,
    node: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<Entry>, ConfigError> {
    let full_name = format!("{}/{node}", namespace.trim_end_matches('/'));
    let candidates = || file.iter().filter_map(|entry| Some((entry, entry.parameter_of(node)?)));
    let has_own = candidates().any(|(_, (section, _))| {
        addresses(section, &full_name) && !(section.contains('*') && addresses(section, node))
    });
    let (mut chosen, mut borrowed, mut left_out) = (Vec::new(), HashMap::new(), None);
    for (entry, (section, name)) in candidates() {
        if !addresses(section, &full_name) && !addresses(section, node) {
            if has_own {
                left_out.get_or_insert((&entry.place, section));
                continue;
            }
            let robot: Vec<_> = section.split(['/', '.']).collect();
            let robot = robot[..robot.len() - 1].concat().replace('*', "");
            if !robot.is_empty()
                && let Some((other, value)) = borrowed.insert(name, (robot.clone(), &entry.value))
                && other != robot
                && *value != entry.value
            {
                return Err(entry.place.error(Problem::TwoNamespaces(name.to_owned())));
            }
        }
        chosen.push(entry.named(name));
    }
    warnings.extend(left_out.map(|(place, section)| {
        format!("{place}: `{section}` has no effect on `{full_name}`, which has its own section")
    }));
    Ok(chosen)
}
