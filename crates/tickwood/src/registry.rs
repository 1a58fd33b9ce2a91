//! The nodes and enums that trees may use.

use std::{collections::BTreeMap, fmt, ops::Deref, sync::Arc};

use tickwood_xml::{Element, NodeModel};

use crate::{
    Action, Child, Condition, Context, Control, Decorator, Definition, Inputs, Outcome, Outputs,
    Ports, Result, State, StatefulAction, Status, blackboard::Enums, future::AsyncAction,
};

/// Gives the stand-in for an element. The path is made only if it is looked at.
pub(crate) type Substitution =
    Arc<dyn Fn(&Element, &dyn Deref<Target = String>) -> Option<Arc<Definition>> + Send + Sync>;

/// The nodes that trees may use, by ID. Adding an ID again replaces the earlier node.
///
/// Each `add` method returns the [`Definition`], on which options can be set.
#[derive(Clone)]
pub struct Registry {
    pub(crate) definitions: BTreeMap<String, Definition>,
    pub(crate) substitutions: Vec<Substitution>,
    pub(crate) enums: Arc<Enums>,
    pub(crate) distro: Option<Arc<str>>,
}

impl Registry {
    /// A registry without any node, not even the built-in ones.
    pub fn empty() -> Self {
        let (definitions, substitutions, enums) = Default::default();
        Self { definitions, substitutions, enums, distro: None }
    }

    /// Adds any kind of node.
    pub fn add(&mut self, id: &str, definition: Definition) -> &mut Definition {
        self.definitions.entry(id.to_owned()).insert_entry(definition).into_mut()
    }

    /// Adds a synchronous action.
    pub fn add_action<A: Action + Ports>(&mut self, id: &str) -> &mut Definition {
        self.add(id, Definition::action(A::ports(), A::bind))
    }

    /// Adds a condition.
    pub fn add_condition<C: Condition + Ports>(&mut self, id: &str) -> &mut Definition {
        self.add(id, Definition::condition(C::ports(), C::bind))
    }

    /// Adds an action that takes many ticks.
    pub fn add_stateful<A: StatefulAction + Ports>(&mut self, id: &str) -> &mut Definition {
        self.add(id, Definition::stateful(A::ports(), A::bind))
    }

    /// Adds a control node.
    pub fn add_control<C: Control + Ports>(&mut self, id: &str) -> &mut Definition {
        self.add(id, Definition::control(C::ports(), |setup| Derived(C::bind(setup))))
    }

    /// Adds a decorator.
    pub fn add_decorator<D: Decorator + Ports>(&mut self, id: &str) -> &mut Definition {
        self.add(id, Definition::decorator(D::ports(), |setup| Derived(D::bind(setup))))
    }

    /// Adds a closure as a synchronous action. Each node gets its own clone of it.
    pub fn add_fn<I: Inputs, O: Outputs>(
        &mut self,
        id: &str,
        action: impl FnMut(I) -> Result<O> + Clone + Send + Sync + 'static,
    ) -> &mut Definition {
        let ports = [I::ports(), O::ports()].concat();
        self.add(
            id,
            Definition::action(ports, move |setup| Closure::<I, O, _> {
                inputs: I::bind(setup),
                outputs: O::bind(setup),
                function: action.clone(),
            }),
        )
    }

    /// Adds a closure as a condition. Each node gets its own clone of it.
    pub fn add_condition_fn<I: Inputs>(
        &mut self,
        id: &str,
        mut condition: impl FnMut(I) -> Result<bool> + Clone + Send + Sync + 'static,
    ) -> &mut Definition {
        self.add_fn(id, move |inputs| condition(inputs).map(Outcome::from)).as_condition()
    }

    /// Adds an `async` action. `start` makes a future for each run, which the tree polls on every
    /// tick, on its own thread; its waker asks for a tick. Halting drops the future.
    pub fn add_async<I: Inputs, O: Outputs, F: Future<Output = Result<O>> + Send + 'static>(
        &mut self,
        id: &str,
        start: impl FnMut(I) -> F + Clone + Send + Sync + 'static,
    ) -> &mut Definition {
        let ports = [I::ports(), O::ports()].concat();
        self.add(
            id,
            Definition::leaf(ports, move |setup| {
                AsyncAction::<I, O, _, F>::new(setup, start.clone())
            }),
        )
    }

    /// Gives a name to a number, for scripts, `Switch` cases and integer ports.
    pub fn add_enum(&mut self, name: &str, value: i64) {
        Arc::make_mut(&mut self.enums).insert(name.to_owned(), value);
    }

    /// Names the ROS release, for nodes whose [rule depends on it](Definition::by_distro).
    pub fn set_distro(&mut self, name: Option<&str>) {
        self.distro = name.map(Arc::from);
    }

    /// The name of the ROS release, if one was set.
    pub fn distro(&self) -> Option<&str> {
        self.distro.as_deref()
    }

    /// Puts a leaf in the place of each node, with all below it, whose ID, name and path `matches`
    /// accepts. The leaf takes any attribute. Of several that match, the first added counts.
    pub fn substitute(
        &mut self,
        matches: impl Fn(&str, &str, &str) -> bool + Send + Sync + 'static,
        leaf: Definition,
    ) {
        let leaf = leaf.into_stand_in();
        self.substitutions.push(Arc::new(move |element, path| {
            matches(&element.id, element.name(), path).then(|| Arc::clone(&leaf))
        }));
    }

    /// The node registered as `id`.
    pub fn get(&self, id: &str) -> Option<&Definition> {
        self.definitions.get(id)
    }

    /// Every ID, in alphabetical order.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str)
    }

    /// The `TreeNodesModel` entry of every node, in alphabetical order.
    pub fn models(&self) -> impl Iterator<Item = NodeModel> {
        self.definitions.iter().map(|(id, definition)| definition.model(id))
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ids()).finish()
    }
}

struct Closure<I: Inputs, O: Outputs, F> {
    inputs: I::Bound,
    outputs: O::Bound,
    function: F,
}

impl<I: Inputs, O: Outputs, F: FnMut(I) -> Result<O> + Send + 'static> Action for Closure<I, O, F> {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        (self.function)(I::read(&mut self.inputs, cx)?)?.write(&self.outputs, cx)
    }
}

/// A control or a decorator whose derive may list its state.
struct Derived<T>(T);

macro_rules! derived {
    ($($kind:ident: $children:ty { $($more:item)* }),*) => {$(
        impl<T: $kind + Ports> $kind for Derived<T> {
            #[inline(always)]
            fn tick(&mut self, children: &mut $children, cx: &mut Context) -> Result<Status> {
                self.0.tick(children, cx)
            }

            fn halt(&mut self, children: &mut $children, cx: &mut Context) -> Result<()> {
                self.0.halt(children, cx)
            }

            fn state(&mut self, state: &mut State) {
                T::STATE.unwrap_or(T::state)(&mut self.0, state);
            }

            $($more)*
        }
    )*};
}

derived!(
    Control: [Child] {
        fn rearrange(&mut self, moves: &[Option<usize>], children: &mut [Child]) {
            self.0.rearrange(moves, children);
        }
    },
    Decorator: Child {}
);
