//! One kind of node: its ports, and how to build it.

use std::{
    fmt,
    ops::{Bound, RangeBounds, RangeInclusive},
    sync::Arc,
};

use tickwood_xml::NodeModel;

use crate::{
    Action, Child, Condition, Context, Control, Decorator, Diagnostic, Document, ErrorKind, Leaf,
    NodeInfo, NodeKind, Outcome, Port, Promise, Result, Setup, StatefulAction, Status,
    node::{
        ActionNode, ConditionNode, ControlNode, DecoratorNode, LeafNode, Node, Stateful, Wrapped,
    },
    sensor::Sensing,
    structure::Properties,
};

type Build = Arc<dyn Fn(&mut Setup) -> Result<Box<dyn Node>> + Send + Sync>;
pub(crate) type HaltHook = Arc<dyn Fn() + Send + Sync>;
type DistroCheck = fn(&[NodeInfo<'_>], &Document) -> Vec<Diagnostic>;
type Applies = fn(NodeInfo<'_>) -> bool;

/// A kind of node, ready for a [`Registry`](crate::Registry).
///
/// The registry's `add_…` methods cover nodes that need only their ports. Make a definition
/// yourself to hand a node something, or when its ports are known only at run time:
///
/// ```
/// # use std::sync::mpsc::{Sender, channel};
/// # use tickwood::*;
/// #[derive(Ports)]
/// struct SayPorts { text: Input<String> }
/// struct Say { ports: SayPorts, speaker: Sender<String> }
///
/// impl Action for Say {
///     fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
///         Ok(self.speaker.send(self.ports.text.get(cx)?.clone()).is_ok().into())
///     }
/// }
///
/// let (speaker, _heard) = channel();
/// let build = move |setup: &mut Setup| Say { ports: SayPorts::bind(setup), speaker: speaker.clone() };
/// Registry::new().add("Say", Definition::action(SayPorts::ports(), build));
/// ```
#[derive(Clone)]
pub struct Definition {
    pub(crate) kind: NodeKind,
    pub(crate) ports: Arc<[Port]>,
    pub(crate) build: Build,
    pub(crate) children: RangeInclusive<usize>,
    pub(crate) description: String,
    pub(crate) halt_hook: Option<HaltHook>,
    pub(crate) open: bool,
    pub(crate) shared_name: bool,
    pub(crate) gives_way: bool,
    pub(crate) namesake: Option<Arc<Self>>,
    pub(crate) properties: Properties,
    pub(crate) promises: Vec<(Promise, Applies)>,
    pub(crate) distro_check: Option<DistroCheck>,
    pub(crate) sensing: Option<Sensing>,
}

impl Definition {
    pub(crate) fn new(
        kind: NodeKind,
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> Result<Box<dyn Node>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            kind,
            ports: ports.into(),
            build: Arc::new(build),
            children: match kind {
                NodeKind::Control => 1..=usize::MAX,
                NodeKind::Decorator => 1..=1,
                _ => 0..=0,
            },
            description: String::new(),
            halt_hook: None,
            open: false,
            shared_name: false,
            gives_way: false,
            namesake: None,
            promises: Vec::new(),
            distro_check: None,
            sensing: None,
            properties: Properties { known: true, ..Properties::default() },
        }
    }

    /// A synchronous [`Action`].
    pub fn action<A: Action>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> A + Send + Sync + 'static,
    ) -> Self {
        let any =
            Self::new(NodeKind::Action, ports, move |setup| Ok(Box::new(ActionNode(build(setup)))));
        Self { properties: Properties { synchronous: true, ..any.properties }, ..any }
    }

    /// A [`Condition`].
    pub fn condition<C: Condition>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> C + Send + Sync + 'static,
    ) -> Self {
        let any = Self::new(NodeKind::Condition, ports, move |setup| {
            Ok(Box::new(ConditionNode(build(setup))))
        });
        Self { properties: Properties { synchronous: true, ..any.properties }, ..any }
    }

    /// A [`StatefulAction`].
    pub fn stateful<A: StatefulAction>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> A + Send + Sync + 'static,
    ) -> Self {
        Self::leaf(ports, move |setup| Stateful::new(build(setup)))
    }

    /// A [`Leaf`]. It counts as an action, unless [`Definition::as_condition`] follows.
    pub fn leaf<L: Leaf>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
    ) -> Self {
        Self::try_leaf(ports, move |setup| Ok(build(setup)))
    }

    /// A [`Leaf`] that may fail to be built; see
    /// [`Blueprint::try_instantiate`](crate::Blueprint::try_instantiate).
    pub fn try_leaf<L: Leaf>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> Result<L> + Send + Sync + 'static,
    ) -> Self {
        Self::new(NodeKind::Action, ports, move |setup| Ok(Box::new(LeafNode::new(build(setup)?))))
    }

    /// A [`Control`].
    pub fn control<C: Control>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> C + Send + Sync + 'static,
    ) -> Self {
        Self::try_control(ports, move |setup| Ok(build(setup)))
    }

    /// A [`Control`] that may fail to be built; see
    /// [`Blueprint::try_instantiate`](crate::Blueprint::try_instantiate).
    pub fn try_control<C: Control>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> Result<C> + Send + Sync + 'static,
    ) -> Self {
        Self::new(NodeKind::Control, ports, move |setup| {
            Ok(Box::new(ControlNode { control: build(setup)?, children: Box::default() }))
        })
    }

    /// A [`Decorator`].
    pub fn decorator<D: Decorator>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> D + Send + Sync + 'static,
    ) -> Self {
        Self::try_decorator(ports, move |setup| Ok(build(setup)))
    }

    /// A [`Decorator`] that may fail to be built; see
    /// [`Blueprint::try_instantiate`](crate::Blueprint::try_instantiate).
    pub fn try_decorator<D: Decorator>(
        ports: Vec<Port>,
        build: impl Fn(&mut Setup) -> Result<D> + Send + Sync + 'static,
    ) -> Self {
        Self::new(NodeKind::Decorator, ports, move |setup| {
            build(setup).map(|decorator| decorator_node(setup, decorator))
        })
    }

    /// Stands in for a node that is not registered, so that the rest can still be checked.
    pub(crate) fn placeholder(kind: NodeKind, ports: Vec<Port>) -> Self {
        Self {
            kind,
            children: 0..=usize::MAX,
            open: true,
            properties: Properties::default(),
            ..Self::control(ports, |_| Unknown)
        }
    }

    pub(crate) fn into_stand_in(mut self) -> Arc<Self> {
        self.open().properties.substitute = true;
        Arc::new(self)
    }

    /// Sets what Groot2 and `tickwood models` say of it.
    pub fn description(&mut self, text: impl Into<String>) -> &mut Self {
        self.description = text.into();
        self
    }

    /// Narrows how many children a control takes. Other kinds of node are not affected.
    pub fn children(&mut self, count: impl RangeBounds<usize>) -> &mut Self {
        let least = match count.start_bound() {
            Bound::Included(&least) => least,
            Bound::Excluded(&below) => below.saturating_add(1),
            Bound::Unbounded => 1,
        };
        let most = match count.end_bound() {
            Bound::Included(&most) => most,
            Bound::Excluded(&above) => above.saturating_sub(1),
            Bound::Unbounded => usize::MAX,
        };
        if self.kind == NodeKind::Control {
            self.children = least..=most;
        }
        self
    }

    /// Says that a control [can follow](Control::rearrange) an edit that adds, removes or moves its
    /// children. Any other starts afresh when their number changes.
    pub fn rearranges(&mut self) -> &mut Self {
        self.properties.rearranges = self.kind == NodeKind::Control;
        self
    }

    /// Lists a leaf among the conditions. Other kinds of node are not affected.
    pub fn as_condition(&mut self) -> &mut Self {
        if self.kind == NodeKind::Action {
            self.kind = NodeKind::Condition;
        }
        self
    }

    /// Turns an error or a panic in the node's tick into FAILURE, with a warning in the log,
    /// instead of halting the tree. The node is halted first.
    pub fn errors_as_failure(&mut self) -> &mut Self {
        self.properties.errors_as_failure = true;
        self
    }

    /// Promises that the node depends on nothing but its ports, its children and the tree's clock,
    /// and touches nothing else. Verification and replay then run it instead of standing in for it.
    pub fn pure(&mut self) -> &mut Self {
        self.properties.pure = true;
        self
    }

    /// Makes a promise for those of its nodes that `applies` accepts.
    pub fn promise(&mut self, promise: Promise, applies: Applies) -> &mut Self {
        self.promises.push((promise, applies));
        self
    }

    /// Says that the node's rule depends on the [ROS release](NodeInfo::distro). At each load, `check`
    /// gets the tree's nodes of this ID, and may refuse them. In an
    /// [analysis](crate::Registry::analyze), its errors are warnings.
    pub fn by_distro(&mut self, check: DistroCheck) -> &mut Self {
        self.distro_check = Some(check);
        self
    }

    /// Whether its rule [depends on the ROS release](Definition::by_distro).
    pub fn is_by_distro(&self) -> bool {
        self.distro_check.is_some()
    }

    /// Accepts any attribute. One that is not declared becomes an untyped inout port.
    pub fn open(&mut self) -> &mut Self {
        self.open = true;
        self
    }

    /// Says that other teams have a node of this name. An element whose ports do not fit is then
    /// theirs, an unknown node, rather than a misuse of this one.
    pub fn shared_name(&mut self) -> &mut Self {
        self.shared_name = true;
        self
    }

    /// Like [`Definition::shared_name`], but an element is also theirs if a literal, its children or
    /// its model do not fit. It is then `namesake`, if its ports fit that one.
    pub fn gives_way(&mut self, namesake: Option<Self>) -> &mut Self {
        self.gives_way = true;
        self.namesake =
            namesake.and_then(|it| if it.gives_way { it.namesake } else { Some(Arc::new(it)) });
        self.shared_name()
    }

    /// The node that an element means if it does not fit this one.
    pub fn namesake(&self) -> Option<&Self> {
        self.namesake.as_deref()
    }

    /// Whether it [gives way](Definition::gives_way) to other teams' nodes.
    pub fn is_giving_way(&self) -> bool {
        self.gives_way
    }

    /// Runs `hook` after an unfinished tree that has such a node was halted, dropped, or ended by
    /// an error. A synchronous action that leaves something moving stops it there.
    pub fn on_tree_halt(&mut self, hook: impl Fn() + Send + Sync + 'static) -> &mut Self {
        self.halt_hook = Some(Arc::new(hook));
        self
    }

    /// Removes the hook of [`Definition::on_tree_halt`], for a bridge that runs it on behalf of
    /// another tree.
    pub fn take_on_tree_halt(&mut self) -> Option<Arc<dyn Fn() + Send + Sync>> {
        self.halt_hook.take()
    }

    /// Builds the leaf as a tree would, for the hook of
    /// [`Blueprint::instantiate_with`](crate::Blueprint::instantiate_with) to wrap.
    ///
    /// # Errors
    /// That of its builder.
    pub fn build_leaf(&self, setup: &mut Setup) -> Result<Box<dyn Leaf>> {
        setup.runtime.is_wrapped = true;
        Ok(Box::new(Wrapped((self.build)(setup)?)))
    }

    /// Its entry in a `TreeNodesModel`, under `id`.
    pub fn model(&self, id: &str) -> NodeModel {
        let mut model = NodeModel::new(id, self.kind);
        model.ports = self.ports.iter().map(|port| port.model.clone()).collect();
        model.description.clone_from(&self.description);
        model
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Definition({}, {:?})", self.kind, self.ports)
    }
}

/// Its child is a placeholder, until it adopts the real one.
pub(crate) fn decorator_node(setup: &Setup, decorator: impl Decorator) -> Box<dyn Node> {
    let Some(child) = setup.node.children().next() else { return unbuilt() };
    let child = Child::new(child.uid(), Box::new(ActionNode(Unknown)), None);
    Box::new(DecoratorNode { decorator, child })
}

/// Keeps the place, and the children, of a node that cannot be built.
pub(crate) fn unbuilt() -> Box<dyn Node> {
    Box::new(ControlNode { control: Unknown, children: Box::default() })
}

pub(crate) struct Unknown;

impl Action for Unknown {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        Err(ErrorKind::UnknownNode(cx.node().id().to_owned()).into())
    }
}

impl Control for Unknown {
    fn tick(&mut self, _: &mut [Child], cx: &mut Context) -> Result<Status> {
        Action::tick(self, cx).map(Status::from)
    }
}
