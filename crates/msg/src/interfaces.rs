//! Finds interface files, and resolves the types that they name.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::read_text;
use crate::syntax::{self, Line, is_identifier};
use crate::types::{Base, Field, Shape, Type};
use crate::{Error, MessageType, Value, builtin, limits};

/// Each kind of interface, and what its sections add to its name.
const KINDS: [(&str, &[&str]); 3] = [
    ("msg", &[""]),
    ("srv", &["_Request", "_Response"]),
    ("action", &["_Goal", "_Result", "_Feedback"]),
];

/// A message, service or action type.
#[derive(Clone, Debug)]
pub struct Interface {
    name: String,
    sections: Vec<Arc<MessageType>>,
}

impl Interface {
    /// Such as `nav2_msgs/action/Spin`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The message; the request and response; or the goal, result and feedback.
    pub fn sections(&self) -> &[Arc<MessageType>] {
        &self.sections
    }
}

/// Lists the sections, with `---` between them.
impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections: Vec<_> = self.sections.iter().map(ToString::to_string).collect();
        f.write_str(&sections.join("---\n"))
    }
}

/// The types in some folders, read when they are first asked for.
#[derive(Clone, Debug, Default)]
pub struct Interfaces {
    folders: Vec<PathBuf>,
    /// The texts of types that need no file, beside the built-in ones.
    fallbacks: HashMap<String, String>,
    known: HashMap<String, Interface>,
    /// The types being read, outermost first.
    reading: Vec<String>,
}

impl Interfaces {
    /// Searches `folders` in order, each holding `PACKAGE/{msg,srv,action}/`, and then the few
    /// built-in types.
    pub fn new(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { folders: folders.into_iter().collect(), ..Self::default() }
    }

    /// Also searches the ROS installations in `AMENT_PREFIX_PATH`, after the given folders.
    #[must_use]
    pub fn with_ament_prefix_path(mut self) -> Self {
        let prefixes = std::env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
        let prefixes =
            std::env::split_paths(&prefixes).filter(|prefix| !prefix.as_os_str().is_empty());
        self.folders.extend(prefixes.map(|prefix| prefix.join("share")));
        self
    }

    /// Gives the text of the type `name`, for when no folder has its file.
    pub fn add_fallback(&mut self, name: &str, text: String) {
        self.fallbacks.insert(name.to_owned(), text);
    }

    /// The type `package/msg/Name`, `package/srv/Name` or `package/action/Name`.
    pub fn get(&mut self, name: &str) -> Result<Interface, Error> {
        if let Some(known) = self.known.get(name) {
            return Ok(known.clone());
        }
        let unfit =
            || Error::new(format!("`{name}` is no type's name, such as `std_msgs/msg/String`"));
        let [package, kind, short] = name.split('/').collect::<Vec<_>>()[..] else {
            return Err(unfit());
        };
        let suffixes = KINDS.iter().find(|known| known.0 == kind);
        let (_, suffixes) = suffixes
            .filter(|_| is_identifier(package) && is_identifier(short))
            .ok_or_else(unfit)?;
        if self.reading.iter().any(|outer| outer == name) {
            return Err(Error::new(format!("`{name}` contains itself")));
        }
        if self.reading.len() >= limits::DEPTH {
            return Err(too_deep());
        }
        let (file, text) = self.source(name, kind)?;
        let sections = syntax::sections(&text)
            .map_err(|(line, why)| Error::new(why).at(format_args!("{file}:{line}")))?;
        if sections.len() != suffixes.len() {
            let (found, wanted) = (sections.len() - 1, suffixes.len() - 1);
            return Err(Error::new(format!(
                "`---` separators: a .{kind} file needs {wanted}, but this one has {found}"
            ))
            .at(file));
        }
        self.reading.push(name.to_owned());
        let resolve = |(lines, suffix): (&Vec<_>, _)| {
            self.message(format!("{name}{suffix}"), package, lines, &file)
        };
        let sections: Result<_, _> = sections.iter().zip(*suffixes).map(resolve).collect();
        self.reading.pop();
        let interface = Interface { name: name.to_owned(), sections: sections? };
        self.known.insert(name.to_owned(), interface.clone());
        Ok(interface)
    }

    /// The file's name and text.
    fn source(&self, name: &str, kind: &str) -> Result<(String, String), Error> {
        let relative = format!("{name}.{kind}");
        if let Some(path) =
            self.folders.iter().map(|folder| folder.join(&relative)).find(|path| path.is_file())
        {
            return Ok((path.display().to_string(), read_text(&path)?));
        }
        let text = self.fallbacks.get(name).cloned().or_else(|| builtin::text(name));
        let text = text.ok_or_else(|| {
            let folders: Vec<_> =
                self.folders.iter().map(|folder| folder.display().to_string()).collect();
            Error::new(match folders.is_empty() {
                true => format!("`{name}` is not built in; give the folder that holds {relative}"),
                false => format!(
                    "`{name}` is not found: there is no {relative} in {}",
                    folders.join(", ")
                ),
            })
        })?;
        Ok((name.to_owned(), text))
    }

    fn message(
        &mut self,
        name: String,
        package: &str,
        lines: &[Line],
        file: &str,
    ) -> Result<Arc<MessageType>, Error> {
        let (fields, names, constants) = Default::default();
        let mut message = MessageType { name, fields, names, constants, weight: 1, depth: 1 };
        let mut names = HashSet::new();
        for line in lines {
            let added = match names.insert(line.name) {
                true => {
                    self.field(package, line).and_then(|field| message.add(field, line.is_constant))
                }
                false => Err(Error::new(format!("`{}` is declared twice", line.name))),
            };
            added.map_err(|error| error.at(format_args!("{file}:{}", line.number)))?;
        }
        Ok(Arc::new(message))
    }

    fn field(&mut self, package: &str, line: &Line) -> Result<Field, Error> {
        let ty = self.field_type(package, line.type_text)?;
        let written = match (&ty.base, ty.shape) {
            _ if line.value.is_empty() && !line.is_constant => None,
            (Base::Message(_), _) => return Err(Error::new("a nested message takes no value")),
            (_, Shape::Array(_) | Shape::Sequence { .. }) if line.is_constant => {
                return Err(Error::new("a constant cannot be an array"));
            }
            (Base::Text { .. }, Shape::Single) => {
                Some(syntax::unquote(line.value).map_err(Error::new)?)
            }
            _ => Some(line.value.to_owned()),
        };
        let value = written.map(|text| ty.conform(&Value::Text(text), &[])).transpose();
        let value =
            value.map_err(|why| Error::new(format!("the value of `{}`: {why}", line.name)))?;
        let is_octet = line.type_text.split('[').next() == Some("byte");
        Ok(Field { name: line.name.into(), ty, is_octet, value, comment: line.comment.to_owned() })
    }

    fn field_type(&mut self, package: &str, text: &str) -> Result<Type, Error> {
        let size = |digits: &str| {
            let size = digits.parse().ok().filter(|size| *size > 0);
            size.ok_or_else(|| Error::new(format!("`{text}`: `{digits}` is no size")))
        };
        let (base, shape) = match text.strip_suffix(']').and_then(|open| open.split_once('[')) {
            None => (text, Shape::Single),
            Some((base, "")) => (base, Shape::Sequence { bound: None }),
            Some((base, inner)) => match inner.strip_prefix("<=") {
                Some(bound) => (base, Shape::Sequence { bound: Some(size(bound)?) }),
                None => (base, Shape::Array(size(inner)?)),
            },
        };
        let base = match (Base::primitive(base), base.strip_prefix("string<=")) {
            (Some(primitive), _) => primitive,
            (_, Some(bound)) => Base::Text { bound: Some(size(bound)?) },
            _ if base == "wstring" || base.starts_with("wstring<=") => {
                return Err(Error::new("`wstring` is not supported"));
            }
            _ => Base::Message(self.nested(package, base)?),
        };
        Ok(Type { base, shape })
    }

    fn nested(&mut self, package: &str, text: &str) -> Result<Arc<MessageType>, Error> {
        let name = match text.split('/').collect::<Vec<_>>()[..] {
            [short] if short.starts_with(|c: char| c.is_ascii_uppercase()) => {
                format!("{package}/msg/{short}")
            }
            [package, short] | [package, "msg", short] => format!("{package}/msg/{short}"),
            _ => {
                return Err(Error::new(format!(
                    "`{text}` is no ROS 2 type, such as `float64` or `std_msgs/Header`"
                )));
            }
        };
        Ok(self.get(&name)?.sections[0].clone())
    }
}

impl MessageType {
    fn add(&mut self, field: Field, is_constant: bool) -> Result<(), Error> {
        if let Base::Message(nested) = &field.ty.base {
            self.depth = self.depth.max(nested.depth + 1);
        }
        self.weight = self.weight.saturating_add(field.ty.weight());
        if is_constant { &mut self.constants } else { &mut self.fields }.push(field);
        if self.weight > limits::VALUES {
            return Err(Error::new(format!(
                "the message is over the limit of {} values",
                limits::VALUES
            )));
        }
        if self.depth > limits::DEPTH { Err(too_deep()) } else { Ok(()) }
    }
}

fn too_deep() -> Error {
    Error::new(format!("messages nest deeper than the limit of {}", limits::DEPTH))
}
