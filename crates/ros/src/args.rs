//! The `--ros-args` part of a command line. Nothing here touches the network.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tickwood_params::{NoValue, ParameterValue, addresses};

use crate::names::{NameKind, Names, Remap, check_name, check_namespace, check_node_name};

/// Why `--ros-args`, a parameter file or a ROS name was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ArgsError {
    /// An argument is not one of ROS 2's.
    #[error("`{0}` is not a ROS argument; end the ROS arguments with `--` before other options")]
    Unknown(String),
    /// An option is the last argument, but needs a value.
    #[error("`{0}` needs a value")]
    MissingValue(String),
    /// A remapping or parameter lacks its `:=`.
    #[error("`{0}` is not of the form NAME:=VALUE")]
    NotARule(String),
    /// A name breaks ROS 2's naming rules.
    #[error(
        "`{name}` is not a valid ROS {kind}: use letters, digits and `_`, with no digit first \
         and no empty part"
    )]
    InvalidName {
        /// What the name is for.
        kind: &'static str,
        /// The name as given.
        name: String,
    },
    /// The value given to `-p` is not one that a parameter can hold.
    #[error("parameter `{name}`: {reason}")]
    InvalidValue {
        /// The parameter's name.
        name: String,
        /// What is wrong with the value.
        reason: String,
    },
    /// A parameter file is unreadable or malformed.
    #[error("{}: {reason}", path.display())]
    ParamsFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
}

/// Remappings and parameters, as given after `--ros-args`.
///
/// ```
/// use tickwood_ros::{ParameterValue, RosArgs};
///
/// let args = RosArgs::parse(["-r", "__ns:=/r1", "-r", "cmd_vel:=drive", "-p", "rate:=20"])?;
/// let names = args.names("pilot")?;
/// assert_eq!(names.topic("cmd_vel")?, "/r1/drive");
/// assert_eq!(args.parameters(&names)["rate"], ParameterValue::Integer(20));
/// # Ok::<(), tickwood_ros::ArgsError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RosArgs {
    /// Each rule, with the only node that it applies to, if it names one.
    rules: Vec<(Option<String>, Rule)>,
    overrides: Vec<Override>,
}

#[derive(Clone, Debug)]
enum Rule {
    Node(String),
    Namespace(String),
    Remap(Remap),
}

/// A parameter's value for the nodes whose full name matches a pattern.
#[derive(Clone, Debug)]
struct Override {
    nodes: String,
    name: String,
    value: ParameterValue,
}

impl RosArgs {
    /// Parses the arguments that follow `--ros-args`, and reads the parameter files they name.
    ///
    /// Logging and enclave options are accepted and have no effect.
    pub fn parse(args: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, ArgsError> {
        let mut parsed = Self::default();
        let mut args = args.into_iter();
        while let Some(option) = args.next() {
            let option = option.as_ref();
            let mut value = || args.next().ok_or_else(|| ArgsError::MissingValue(option.into()));
            match option {
                "-r" | "--remap" => parsed.add_rule(value()?.as_ref())?,
                "-p" | "--param" => parsed.add_parameter(value()?.as_ref())?,
                "--params-file" => parsed.add_file(value()?.as_ref().as_ref())?,
                "-e" | "--enclave" | "--log-level" | "--log-config-file" | "--log-file-name" => {
                    value()?;
                }
                "--ros-args" | "--" => {}
                _ if is_log_switch(option) => {}
                _ => return Err(ArgsError::Unknown(option.to_owned())),
            }
        }
        Ok(parsed)
    }

    /// The names of a node that is called `default_name` unless `__node` says otherwise.
    ///
    /// As in ROS 2, the first rule that matches wins.
    pub fn names(&self, default_name: &str) -> Result<Names, ArgsError> {
        check_node_name(default_name)?;
        let renamed = self.rules_for(default_name).find_map(|rule| match rule {
            Rule::Node(name) => Some(name.as_str()),
            _ => None,
        });
        let name = renamed.unwrap_or(default_name);
        let (mut namespace, mut remaps) = (None, Vec::new());
        for rule in self.rules_for(name) {
            match rule {
                Rule::Node(_) => {}
                Rule::Namespace(given) => namespace = namespace.or(Some(given.as_str())),
                Rule::Remap(remap) => remaps.push(remap.clone()),
            }
        }
        Ok(Names::new(name, namespace.unwrap_or("/"), remaps))
    }

    /// The parameters given for a node, with nested keys joined by dots.
    ///
    /// A later argument beats an earlier one. So does a later section of a file.
    pub fn parameters(&self, node: &Names) -> BTreeMap<String, ParameterValue> {
        let full_name = node.full_name();
        let applying = self.overrides.iter().filter(|given| addresses(&given.nodes, &full_name));
        applying.map(|given| (given.name.clone(), given.value.clone())).collect()
    }

    fn rules_for<'a>(&'a self, node: &'a str) -> impl Iterator<Item = &'a Rule> {
        let rules = self.rules.iter();
        rules.filter(move |(only, _)| only.as_ref().is_none_or(|n| n == node)).map(|(_, rule)| rule)
    }

    fn add_rule(&mut self, text: &str) -> Result<(), ArgsError> {
        let (node, from, to) = split_rule(text)?;
        let rule = match from {
            "__node" | "__name" => check_node_name(to).map(|()| Rule::Node(to.to_owned()))?,
            "__ns" => {
                let namespace = format!("/{}", to.trim_matches('/'));
                check_namespace(&namespace).map(|()| Rule::Namespace(namespace))?
            }
            _ => {
                let (kind, from) = match from.split_once("://") {
                    Some(("rostopic", name)) => (Some(NameKind::Topic), name),
                    Some(("rosservice", name)) => (Some(NameKind::Service), name),
                    _ => (None, from),
                };
                check_name(from).and(check_name(to))?;
                Rule::Remap(Remap { kind, from: from.to_owned(), to: to.to_owned() })
            }
        };
        self.rules.push((node.map(str::to_owned), rule));
        Ok(())
    }

    fn add_parameter(&mut self, text: &str) -> Result<(), ArgsError> {
        let (node, name, value) = split_rule(text)?;
        let value = tickwood_params::parse_value(value).map_err(|why| ArgsError::InvalidValue {
            name: name.to_owned(),
            reason: why.to_string(),
        })?;
        let nodes = format!("/**/{}", node.unwrap_or_default());
        self.overrides.push(Override { nodes, name: name.to_owned(), value });
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<(), ArgsError> {
        let refuse = |line: Option<u64>, why: String| {
            let line = line.map(|line| format!("line {line}: ")).unwrap_or_default();
            ArgsError::ParamsFile { path: path.to_owned(), reason: line + &why }
        };
        for entry in
            tickwood_params::read(path).map_err(|why| refuse(why.line(), why.to_string()))?
        {
            let why = match (entry.parameter(), entry.value.clone()) {
                (Some((nodes, name)), Ok(value)) => {
                    self.overrides.push(Override { nodes: nodes.into(), name: name.into(), value });
                    continue;
                }
                (None, Err(NoValue::Blank)) => continue,
                (Some((_, name)), Err(why)) => format!("parameter `{name}` {why}"),
                (None, _) if entry.key.starts_with("ros__parameters.") => {
                    "`ros__parameters` needs a node name or `/**` above it".to_owned()
                }
                (None, _) => format!("`{}` is not under `NODE: ros__parameters:`", entry.key),
            };
            return Err(refuse(Some(entry.line), why));
        }
        Ok(())
    }
}

/// Splits `[NODE:]NAME:=VALUE`.
fn split_rule(text: &str) -> Result<(Option<&str>, &str, &str), ArgsError> {
    let rule = text.split_once(":=").filter(|(left, _)| !left.is_empty());
    let (left, value) = rule.ok_or_else(|| ArgsError::NotARule(text.to_owned()))?;
    Ok(match left.split_once(':') {
        Some((node, name)) if !name.starts_with("//") => (Some(node), name, value),
        _ => (None, left, value),
    })
}

fn is_log_switch(option: &str) -> bool {
    let log = option.strip_prefix("--enable-").or_else(|| option.strip_prefix("--disable-"));
    matches!(log, Some("rosout-logs" | "stdout-logs" | "external-lib-logs"))
}
