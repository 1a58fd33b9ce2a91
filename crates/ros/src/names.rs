//! A node's name, and how it turns topic and service names into absolute ones.

use crate::ArgsError;

/// Which names a remapping rule applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameKind {
    Topic,
    Service,
}

/// One `FROM:=TO` rule; `kind` is set by a `rostopic://` or `rosservice://` prefix.
#[derive(Clone, Debug)]
pub(crate) struct Remap {
    pub(crate) kind: Option<NameKind>,
    pub(crate) from: String,
    pub(crate) to: String,
}

/// A node's name and namespace, with the remapping rules that apply to it.
///
/// Made by [`RosArgs::names`](crate::RosArgs::names).
#[derive(Clone, Debug)]
pub struct Names {
    name: String,
    namespace: String,
    remaps: Vec<Remap>,
}

impl Names {
    pub(crate) fn new(name: &str, namespace: &str, remaps: Vec<Remap>) -> Self {
        Self { name: name.to_owned(), namespace: namespace.to_owned(), remaps }
    }

    /// The node's name, without its namespace.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The node's namespace: `/`, or a path such as `/robot1`.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The namespace and the name, such as `/robot1/tickwood`.
    pub fn full_name(&self) -> String {
        self.expand("~")
    }

    /// The absolute, remapped name of a topic.
    pub fn topic(&self, name: &str) -> Result<String, ArgsError> {
        self.resolve(name, NameKind::Topic)
    }

    /// The absolute, remapped name of a service.
    pub fn service(&self, name: &str) -> Result<String, ArgsError> {
        self.resolve(name, NameKind::Service)
    }

    fn resolve(&self, name: &str, kind: NameKind) -> Result<String, ArgsError> {
        check_name(name)?;
        let absolute = self.expand(name);
        // A rule for an action's name moves its three services and two topics together.
        let as_action = || {
            let (action, part) = absolute.rsplit_once("/_action/")?;
            Some(format!("{}/_action/{part}", self.remap(action, None)?))
        };
        Ok(self.remap(&absolute, Some(kind)).or_else(as_action).unwrap_or(absolute))
    }

    fn remap(&self, absolute: &str, kind: Option<NameKind>) -> Option<String> {
        let applies = |rule: &&Remap| rule.kind.is_none() || rule.kind == kind;
        let rule = self.remaps.iter().filter(applies).find(|r| self.expand(&r.from) == absolute)?;
        Some(self.expand(&rule.to))
    }

    fn expand(&self, name: &str) -> String {
        let namespace = self.namespace.trim_end_matches('/');
        let name = substitute(name, &self.name, namespace);
        match name.strip_prefix('~') {
            Some(rest) => format!("{namespace}/{}{rest}", self.name),
            None if name.starts_with('/') => name,
            None => format!("{namespace}/{name}"),
        }
    }
}

/// Fills in ROS 2's substitutions. A namespace brings its own `/`, unless it is the root.
fn substitute(name: &str, node: &str, namespace: &str) -> String {
    let name = name.replace("{namespace}", "{ns}").replace("/{ns}", "{ns}");
    name.replace("{ns}", namespace).replace("{node}", node)
}

/// Checks a topic, service or action name, which may be relative or private (`~/…`).
pub(crate) fn check_name(name: &str) -> Result<(), ArgsError> {
    let filled = substitute(name, "node", "/ns");
    let path = filled.strip_prefix("~/").or_else(|| filled.strip_prefix('/')).unwrap_or(&filled);
    valid_if(name == "~" || path.split('/').all(is_word), "name", name)
}

pub(crate) fn check_node_name(name: &str) -> Result<(), ArgsError> {
    valid_if(is_word(name), "node name", name)
}

pub(crate) fn check_namespace(namespace: &str) -> Result<(), ArgsError> {
    let words = |path: &str| path.is_empty() || path.split('/').all(is_word);
    valid_if(namespace.strip_prefix('/').is_some_and(words), "namespace", namespace)
}

fn is_word(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn valid_if(valid: bool, kind: &'static str, name: &str) -> Result<(), ArgsError> {
    if valid { Ok(()) } else { Err(ArgsError::InvalidName { kind, name: name.to_owned() }) }
}
