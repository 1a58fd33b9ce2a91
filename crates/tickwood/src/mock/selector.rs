//! Which nodes a key of a mocks file means.

use std::fmt;

use crate::NodeInfo;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Selector {
    Id(String),
    Name(String),
    Uid(u32),
    // Patterns sort last, so that the others can be looked up and only these searched.
    Path(String),
    /// A substitution rule's filter: an ID, a name or a pattern for the path.
    Filter(String),
}

impl Selector {
    pub(super) fn parse(key: &str) -> Self {
        match (key.split_once(':'), key.strip_prefix('#').and_then(|uid| uid.parse().ok())) {
            (Some(("name", name)), _) => Self::Name(name.to_owned()),
            (Some(("path", pattern)), _) => Self::Path(pattern.to_owned()),
            (_, Some(uid)) => Self::Uid(uid),
            _ => Self::Id(key.to_owned()),
        }
    }

    /// Ranks the keys that mean one node. Among patterns, the one that spells out most wins.
    pub(super) fn precision(&self) -> (u8, usize) {
        let spelled = |pattern: &str| pattern.chars().filter(|char| !"*?".contains(*char)).count();
        match self {
            Self::Id(_) => (0, 0),
            Self::Name(_) => (1, 0),
            Self::Path(pattern) => (2, spelled(pattern)),
            Self::Filter(filter) if filter.contains(['*', '?']) => (2, spelled(filter)),
            Self::Filter(filter) => (3, filter.len()),
            Self::Uid(_) => (4, 0),
        }
    }

    pub(super) fn matches(&self, id: &str, name: &str, path: &str) -> bool {
        match self {
            Self::Id(wanted) => wanted == id,
            Self::Name(wanted) => wanted == name,
            Self::Path(pattern) => fits(path, pattern),
            Self::Uid(_) => false,
            Self::Filter(filter) => filter == id || filter == name || fits(path, filter),
        }
    }

    pub(super) fn selects(&self, node: NodeInfo<'_>) -> bool {
        match self {
            Self::Uid(uid) => *uid == node.uid().get(),
            Self::Id(_) | Self::Name(_) => self.matches(node.id(), node.name(), ""),
            _ => self.matches(node.id(), node.name(), &node.path()),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(text) | Self::Filter(text) => f.write_str(text),
            Self::Name(name) => write!(f, "name:{name}"),
            Self::Path(pattern) => write!(f, "path:{pattern}"),
            Self::Uid(uid) => write!(f, "#{uid}"),
        }
    }
}

/// Whether all of `text` fits `pattern`, in which `*` is any text and `?` any character.
fn fits(text: &str, pattern: &str) -> bool {
    let (mut text, mut pattern) = (text.chars(), pattern.chars());
    // Only the last star ever needs to take more.
    let mut star = None;
    loop {
        match (pattern.next(), text.clone().next()) {
            (Some('*'), _) => star = Some((text.clone(), pattern.clone())),
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == '?' || wanted == found => drop(text.next()),
            _ => {
                let Some((rest, after_star)) = &mut star else { return false };
                if rest.next().is_none() {
                    return false;
                }
                (text, pattern) = (rest.clone(), after_star.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_pattern_covers_the_whole_path() {
        for pattern in ["*", "dock/*", "*/Drive::?", "d*k*7", "dock/Drive::7*"] {
            assert!(fits("dock/Drive::7", pattern), "{pattern}");
        }
        for pattern in ["", "dock", "*/Drive", "?", "*::77", "dock/Drive::7?"] {
            assert!(!fits("dock/Drive::7", pattern), "{pattern}");
        }
    }
}
