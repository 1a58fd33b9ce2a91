//! Makes definitions from rows and rules.

use tickwood::{Context, Definition, Leaf, Port, Promise, Result, Setup, Status};

use crate::Stack;
use crate::io::Io;
use crate::layouts::is_among;
use crate::ports::Kind::Text;
use crate::ports::{PortRow, input};

pub(super) const GLOBAL_FRAME: PortRow =
    input("global_frame", Text, "The frame in which to locate the robot; usually `map`.");
pub(super) const BASE_FRAME: PortRow =
    input("robot_base_frame", Text, "The robot's own frame; usually `base_link`.");

/// A node's ID, the initials of its releases, its description and its ports.
pub(crate) type Row<'a> = (&'static str, &'static str, &'static str, &'a [PortRow]);

/// The nodes of one release.
pub(crate) struct Nodes {
    stack: Stack,
    definitions: Vec<(&'static str, Definition)>,
}

/// Binds one node's ports.
pub(crate) type Bind = Box<dyn Fn(&mut Setup) -> Result<Io> + Send + Sync>;

/// A leaf that ends within its tick.
struct Instant<R>(Io, R);

impl<R: FnMut(&Io, &mut Context) -> Result<bool> + Send + 'static> Leaf for Instant<R> {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        Ok(if (self.1)(&self.0, cx)? { Status::Success } else { Status::Failure })
    }
}

impl Nodes {
    pub(crate) fn new(stack: &Stack) -> Self {
        Self { stack: stack.clone(), definitions: Vec::new() }
    }

    pub(crate) fn into_definitions(self) -> Vec<(&'static str, Definition)> {
        self.definitions
    }

    /// Adds any kind of node, if the release has it.
    pub(crate) fn add(
        &mut self,
        (id, releases, about, rows): Row<'_>,
        define: impl FnOnce(Vec<Port>, Bind) -> Definition,
    ) -> Option<&mut Definition> {
        let (stack, distro) = (self.stack.clone(), self.stack.distro());
        if !is_among(distro, releases) {
            return None;
        }
        let rows: Vec<_> = rows.iter().filter(|row| row.is_in(distro)).copied().collect();
        let ports = rows.iter().map(|row| row.port(distro)).collect();
        let frames = [GLOBAL_FRAME.name, BASE_FRAME.name, "robot_frame", "parent"];
        let locates = rows.iter().any(|row| frames.contains(&row.name));
        let bind = move |setup: &mut Setup| {
            // Subscribing now lets the transforms arrive before the first tick.
            if locates {
                stack.transforms()?;
            }
            Io::bind(&stack, &rows, setup)
        };
        self.definitions.push((id, define(ports, Box::new(bind))));
        self.definitions.last_mut().map(|(_, definition)| definition.description(about))
    }

    pub(crate) fn leaf<L: Leaf>(
        &mut self,
        row: Row<'_>,
        build: impl Fn(Io) -> Result<L> + Send + Sync + 'static,
    ) -> Option<&mut Definition> {
        self.add(row, |ports, bind| Definition::try_leaf(ports, move |setup| build(bind(setup)?)))
    }

    /// Adds an action that ends within its tick. `build` makes each node's rule.
    pub(super) fn action_with<R: FnMut(&Io, &mut Context) -> Result<bool> + Send + 'static>(
        &mut self,
        row: Row<'_>,
        build: impl Fn(&Io) -> Result<R> + Send + Sync + 'static,
    ) -> Option<&mut Definition> {
        let added = self.leaf(row, move |io| build(&io).map(|rule| Instant(io, rule)));
        added.map(|it| it.promise(Promise::NeverRunning, |_| true))
    }

    pub(super) fn condition_with<R: FnMut(&Io, &mut Context) -> Result<bool> + Send + 'static>(
        &mut self,
        row: Row<'_>,
        build: impl Fn(&Io) -> Result<R> + Send + Sync + 'static,
    ) {
        self.action_with(row, build).map(Definition::as_condition);
    }

    /// Adds an action that ends within its tick. Each node gets its own clone of `rule`.
    pub(super) fn action(&mut self, row: Row<'_>, rule: impl Rule) {
        self.action_with(row, move |_| Ok(rule.clone()));
    }

    pub(super) fn condition(&mut self, row: Row<'_>, rule: impl Rule) {
        self.condition_with(row, move |_| Ok(rule.clone()));
    }
}

/// Tells whether a leaf succeeds.
pub(super) trait Rule:
    FnMut(&Io, &mut Context) -> Result<bool> + Clone + Send + Sync + 'static
{
}

impl<R: FnMut(&Io, &mut Context) -> Result<bool> + Clone + Send + Sync + 'static> Rule for R {}
