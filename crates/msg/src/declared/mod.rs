//! Leaves that are declared in YAML instead of compiled.

mod entry;
mod file;
mod nodes;
mod ports;
mod promises;

use std::path::Path;
use std::sync::Arc;

use tickwood::Direction::{Input, Output};
use tickwood::{Definition, Registry};
use tickwood_leaves as leaves;
use tickwood_transport::Bus;

use self::file::{Entry, Role};
use self::nodes::{ActionNode, PublisherNode, Receiver, Sender, ServiceNode};
use self::ports::{Names, Section};
use crate::error::read_text;
use crate::syntax::is_identifier;
use crate::{Error, Interfaces, Value};

/// Actions, services, publishers and subscribers to be used as nodes, checked against their types.
#[derive(Clone, Debug, Default)]
pub struct Declarations(Vec<Declaration>);

#[derive(Clone, Debug)]
struct Declaration {
    id: String,
    role: Role,
    ros_name: String,
    ros_type: String,
    description: Option<String>,
    sections: Vec<Arc<Section>>,
    stop: Option<Value>,
}

impl Declarations {
    /// Reads a YAML file of lines such as `Say: {publish: /chatter, type: std_msgs/msg/String}`.
    pub fn from_file(path: impl AsRef<Path>, interfaces: &mut Interfaces) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::parse(&read_text(path)?, &path.display().to_string(), interfaces)
    }

    /// The same from a text.
    pub fn from_text(yaml: &str, interfaces: &mut Interfaces) -> Result<Self, Error> {
        Self::parse(yaml, "<text>", interfaces)
    }

    fn parse(yaml: &str, file: &str, interfaces: &mut Interfaces) -> Result<Self, Error> {
        let built_in = Registry::new();
        let declare = |(id, entry): (serde_saphyr::Spanned<String>, Entry)| {
            let (id, line) = (id.value, id.referenced.line());
            let declared =
                match built_in.get(&id).is_some_and(|it| !it.is_giving_way()) || id == "SubTree" {
                    true => Err("a built-in node has this ID".into()),
                    false => Declaration::new(&id, &entry, interfaces),
                };
            declared.map_err(|why| {
                Error::new(format!("`{id}`: {why}")).at(format_args!("{file}:{line}"))
            })
        };
        file::parse(yaml, file)?.into_iter().map(declare).collect::<Result<_, _>>().map(Self)
    }

    /// The IDs of the nodes.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|declaration| declaration.id.as_str())
    }

    /// Adds the nodes, which talk over `bus` once a tree has them. A node's constants become
    /// enums for scripts: `TIMEOUT` of the node `Spin` is `Spin_TIMEOUT`.
    pub fn register(&self, registry: &mut Registry, bus: &Bus) {
        for declaration in &self.0 {
            let added = registry.add(&declaration.id, declaration.definition(bus));
            promises::make(
                added.description(declaration.description()),
                &declaration.role,
                &declaration.sections,
            );
            for constant in
                declaration.sections.iter().flat_map(|section| &section.message.constants)
            {
                if let Some(Value::Int(int)) = constant.value
                    && let Ok(int) = int.try_into()
                {
                    registry.add_enum(&format!("{}_{}", declaration.id, constant.name), int);
                }
            }
        }
    }
}

impl Declaration {
    fn new(id: &str, entry: &Entry, interfaces: &mut Interfaces) -> Result<Self, String> {
        if !is_identifier(id) {
            return Err("a node's ID has only letters, digits and `_`".into());
        }
        let (role, ros_name) = entry.role()?;
        let kind = role.kind();
        let ros_type = match entry.ros_type.split('/').collect::<Vec<_>>()[..] {
            [package, short] => format!("{package}/{kind}/{short}"),
            [_, given, _] if given == kind => entry.ros_type.clone(),
            _ => {
                return Err(format!(
                    "expected a type of the form `package/{kind}/Name`, not `{}`",
                    entry.ros_type
                ));
            }
        };
        let interface = interfaces.get(&ros_type).map_err(|error| error.to_string())?;
        let words: &[_] = match role {
            Role::Action { .. } => &[("goal", Input), ("result", Output), ("feedback", Output)],
            Role::Service => &[("request", Input), ("response", Output)],
            Role::Publish(_) => &[("message", Input)],
            Role::Subscribe(_) => &[("message", Output)],
        };
        let parts = words
            .iter()
            .zip(interface.sections())
            .map(|(&(word, direction), message)| (word, message, direction));
        let mut names = Names::new();
        let mut sections = ports::sections(parts, &mut names);
        for (name, rename) in &entry.ports {
            ports::rename(&mut sections, name, rename, &mut names)
                .map_err(|why| format!("port `{name}`: {why}"))?;
        }
        let stop = entry.stop.as_ref().map(|stop| sections[0].message.conform(stop)).transpose();
        Ok(Self {
            stop: stop.map_err(|why| format!("`stop`: {why}"))?,
            id: id.to_owned(),
            role,
            ros_name: ros_name.to_owned(),
            ros_type,
            description: entry.description.clone(),
            sections: sections.into_iter().map(Arc::new).collect(),
        })
    }

    fn description(&self) -> String {
        let deed = match self.role {
            Role::Action { .. } => "Sends a goal to",
            Role::Service => "Calls",
            Role::Publish(_) => "Publishes on",
            Role::Subscribe(_) => "Reads",
        };
        self.description
            .clone()
            .unwrap_or_else(|| format!("{deed} {} ({}).", self.ros_name, self.ros_type))
    }

    fn definition(&self, bus: &Bus) -> Definition {
        let (name, ros_type) = (self.ros_name.as_str(), self.ros_type.as_str());
        let ports = self.sections.iter().flat_map(|section| section.ports()).collect();
        let first = self.sections[0].clone();
        let receiver = {
            let (sections, bus, name) = (self.sections.clone(), bus.clone(), name.to_owned());
            move |index: usize, setup: &mut tickwood::Setup| {
                Receiver::bind(&sections[index], &bus, &name, setup)
            }
        };
        match self.role {
            Role::Action { resends } => {
                leaves::action_as(bus, name, ros_type, ports, move |setup| ActionNode {
                    goal: Sender::bind(&first, setup),
                    result: receiver(1, setup),
                    feedback: receiver(2, setup),
                    sent: resends.then(Default::default),
                })
            }
            Role::Service => leaves::service_as(bus, name, ros_type, ports, move |setup| {
                ServiceNode { request: Sender::bind(&first, setup), response: receiver(1, setup) }
            }),
            Role::Publish(qos) => {
                let clock = bus.clone();
                let stop = self.stop.clone().map(|stop| nodes::stop_message(first.clone(), stop));
                leaves::publisher_with_stop(bus, name, ros_type, qos, stop, ports, move |setup| {
                    PublisherNode { message: Sender::bind(&first, setup), bus: clock.clone() }
                })
            }
            Role::Subscribe(qos) => {
                let decode =
                    move |body: tickwood_transport::cdr::Reader<'_>| first.message.decode(body);
                leaves::subscriber_as(bus, name, ros_type, qos, decode, ports, move |setup| {
                    receiver(0, setup)
                })
            }
        }
    }
}
