//! Controls and decorators that depend on the world outside the tree.

use std::sync::Arc;

use crate::{
    Control, Decorator, Definition, Leaf, NodeInfo, NodeKind, Port, Result, Setup, Status,
    definition::decorator_node,
    node::{ControlNode, Node},
};

pub(crate) type BuildSensor = Arc<dyn Fn(&mut Setup) -> Result<Box<dyn Leaf>> + Send + Sync>;
type BuildAround = Arc<dyn Fn(&mut Setup, Box<dyn Leaf>) -> Box<dyn Node> + Send + Sync>;

/// The part of a control or a decorator that looks outside the tree: a leaf without an element of
/// its own, which its node ticks with the node's context, and may halt while it is RUNNING.
///
/// The rest of the node must be [pure](Definition::pure). Recordings, verification and mocks then
/// stand in for the sensor alone, and the node's own rule still runs.
pub struct Sensor {
    answers: &'static [Status],
    build: BuildSensor,
}

impl Sensor {
    /// A sensor that returns nothing but `answers`.
    pub fn new<L: Leaf>(
        answers: &'static [Status],
        build: impl Fn(&mut Setup) -> Result<L> + Send + Sync + 'static,
    ) -> Self {
        Self { answers, build: Arc::new(move |setup| Ok(Box::new(build(setup)?))) }
    }
}

/// How to build a node that has a sensor.
#[derive(Clone)]
pub(crate) struct Sensing {
    pub(crate) sensor: BuildSensor,
    around: BuildAround,
}

impl Sensing {
    /// `hook` is that of [`Blueprint::instantiate_with`](crate::Blueprint::instantiate_with).
    pub(crate) fn build(
        &self,
        setup: &mut Setup,
        hook: impl FnOnce(&mut Setup, &Definition) -> Result<Option<Box<dyn Leaf>>>,
    ) -> Result<Box<dyn Node>> {
        let usual = Arc::clone(&self.sensor);
        let stand_in = hook(setup, &Definition::try_leaf(Vec::new(), move |setup| usual(setup)))?;
        let sensor = stand_in.map_or_else(|| (self.sensor)(setup), Ok)?;
        Ok((self.around)(setup, sensor))
    }
}

impl Definition {
    /// A [`Decorator`] that has a [`Sensor`].
    pub fn sensing_decorator<D: Decorator>(
        ports: Vec<Port>,
        sensor: Sensor,
        build: fn(Box<dyn Leaf>) -> D,
    ) -> Self {
        let around = move |setup: &mut Setup, sensor| decorator_node(setup, build(sensor));
        Self::sensing(NodeKind::Decorator, ports, sensor, Arc::new(around))
    }

    /// A [`Control`] that has a [`Sensor`].
    pub fn sensing_control<C: Control>(
        ports: Vec<Port>,
        sensor: Sensor,
        build: fn(Box<dyn Leaf>) -> C,
    ) -> Self {
        let around = move |_: &mut Setup, sensor| -> Box<dyn Node> {
            Box::new(ControlNode { control: build(sensor), children: Box::default() })
        };
        Self::sensing(NodeKind::Control, ports, sensor, Arc::new(around))
    }

    fn sensing(kind: NodeKind, ports: Vec<Port>, sensor: Sensor, around: BuildAround) -> Self {
        let sensing = Sensing { sensor: sensor.build, around };
        let alone = sensing.clone();
        let mut definition = Self::new(kind, ports, move |it| alone.build(it, |_, _| Ok(None)));
        definition.properties.sensor_answers = sensor.answers;
        definition.sensing = Some(sensing);
        definition
    }
}

impl NodeInfo<'_> {
    /// What its [`Sensor`] may return, if it has one.
    pub fn sensor_answers(self) -> Option<&'static [Status]> {
        Some(self.template().properties.sensor_answers).filter(|answers| !answers.is_empty())
    }
}
