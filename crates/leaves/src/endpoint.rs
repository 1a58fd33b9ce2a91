//! The server or topic of a node: the usual one, or the one that a port names.

use std::sync::Arc;

use tickwood::{Binding, Context, Error, Input, Port, Result, Setup};

/// What a port holds when it names nothing: Groot2 saves a blank, or BehaviorTree.ROS2's default.
const UNNAMED: [&str; 2] = ["", "__default__placeholder__"];

/// The usual name of a server or topic, and the ports through which a tree may give another.
#[derive(Clone)]
pub(crate) struct Target {
    name: String,
    ports: Vec<&'static str>,
}

impl Target {
    /// Adds the `naming` ports to a leaf's `ports`. One that the leaf has already stays the leaf's.
    pub(crate) fn new(name: &str, naming: &[&'static str], ports: &mut Vec<Port>) -> Self {
        let is_free = |name: &&str| ports.iter().all(|port| port.model().name != *name);
        let naming: Vec<_> = naming.iter().copied().filter(is_free).collect();
        ports.extend(naming.iter().map(|port| {
            Port::of::<Option<Input<String>>>(port)
                .with_description("The ROS name to use, if not the usual one.")
        }));
        Self { name: name.to_owned(), ports: naming }
    }

    /// Opens it when the tree is built, so that discovery is over by the first tick.
    pub(crate) fn open<C>(&self, setup: &mut Setup, open: Open<C>) -> Endpoint<C> {
        let mut given = setup.node().ports().filter(|port| self.ports.contains(&port.name()));
        let literal = given.find_map(|port| match port.binding() {
            Binding::Literal(name) if !UNNAMED.contains(&name) => Some(name),
            _ => None,
        });
        let name = literal.unwrap_or(&self.name).to_owned();
        let opened = open(&name);
        if let Err(error) = &opened {
            log::warn!("`{}` cannot use `{name}`: {error}", setup.node().path());
        }
        let ports = self.ports.iter().filter_map(|port| setup.port::<Option<_>>(port)).collect();
        Endpoint { usual: self.name.clone(), ports, open, name, opened }
    }
}

/// Makes the client, publisher or subscription for a name.
pub(crate) type Open<C> = Arc<dyn Fn(&str) -> Result<C, tickwood_transport::Error> + Send + Sync>;

/// One node's client, publisher or subscription.
pub(crate) struct Endpoint<C> {
    usual: String,
    ports: Vec<Input<String>>,
    open: Open<C>,
    name: String,
    opened: Result<C, tickwood_transport::Error>,
}

impl<C> Endpoint<C> {
    /// Reads the ports, and opens it anew if they give another name.
    pub(crate) fn update(&mut self, cx: &Context) -> Result<()> {
        let mut given = None;
        for port in &mut self.ports {
            let name = port.get(cx)?;
            if !UNNAMED.contains(&name.as_str())
                && let Some(other) = given.replace(name).filter(|other| *other != name)
            {
                return Err(Error::other(format!("the ports name both `{other}` and `{name}`")));
            }
        }
        let name = given.unwrap_or(&self.usual);
        if *name != self.name {
            self.name.clone_from(name);
            self.opened = (self.open)(name);
        }
        Ok(())
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn get(&self) -> Result<&C> {
        self.opened.as_ref().map_err(|error| error.clone().into())
    }
}
