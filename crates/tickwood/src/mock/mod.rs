//! Stand-ins for leaves, and dry runs on a virtual clock.
//!
//! [`Mocks`] says what each stand-in does. A [`Trace`] ticks a tree every 10 ms of virtual time and
//! reports each tick. A [`Rig`] is the same for tests that read as timelines.

mod behaviour;
mod calls;
mod file;
mod leaf;
mod rig;
mod selector;
mod trace;
mod unused;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub use behaviour::{Mock, Step};
pub use calls::{Call, CallKind, Calls};
pub use file::Moment;
use leaf::MockLeaf;
pub use leaf::write_output;
pub use rig::Rig;
use selector::Selector;
use tickwood_xml::Element;
pub use trace::{Record, Trace};

use crate::{Definition, Diagnostic, Document, NodeKind, Port, Registry};

/// What stands in for which nodes. As JSON it is a mocks file.
///
/// | Key | The nodes that it means |
/// |---|---|
/// | `Dock` | Those with this ID |
/// | `name:approach` | Those with this `name` |
/// | `path:docking/*` | Those whose path matches; `*` is any text and `?` any character |
/// | `#7` | The one with this number, whose ID must have a mock too; or else its [sensor](crate::Sensor) |
///
/// Of several keys for one node, the one lowest in this table counts.
#[derive(Clone, Debug, Default)]
pub struct Mocks {
    mocks: BTreeMap<Selector, Arc<Mock>>,
    /// Substitution rules that name a registered node.
    aliases: Vec<(Selector, String)>,
    /// When ticks come, and what is written before them. Only a [`Trace`] follows it.
    pub timeline: Vec<Moment>,
}

impl Mocks {
    /// No mocks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a mock, in the place of an earlier one with the same key.
    pub fn insert(&mut self, key: &str, mock: Mock) -> &mut Self {
        self.mocks.insert(Selector::parse(key), Arc::new(mock));
        self
    }

    /// The mock with exactly this key.
    pub fn get(&self, key: &str) -> Option<&Mock> {
        self.mocks.get(&Selector::parse(key)).map(|mock| &**mock)
    }

    /// Whether it stands in for nothing.
    pub fn is_empty(&self) -> bool {
        self.mocks.is_empty() && self.aliases.is_empty()
    }

    /// The mock that stands in for `node`.
    pub fn of(&self, node: crate::NodeInfo<'_>) -> Option<&Mock> {
        self.shared(node).map(|mock| &**mock)
    }

    fn shared(&self, node: crate::NodeInfo<'_>) -> Option<&Arc<Mock>> {
        let exact = |selector| self.mocks.get(&selector);
        let patterns = self.mocks.range(Selector::Path(String::new())..);
        let fitting = patterns.filter(|(selector, _)| selector.selects(node));
        exact(Selector::Uid(node.uid().get()))
            .or_else(|| {
                fitting
                    .min_by_key(|(selector, _)| Reverse(selector.precision()))
                    .map(|found| found.1)
            })
            .or_else(|| exact(Selector::Name(node.name().to_owned())))
            .or_else(|| exact(Selector::Id(node.id().to_owned())))
    }

    /// Puts the mocks into `registry`, for the trees and models of `document`. A mock for a subtree
    /// or a control stands in for all that is below it too.
    ///
    /// # Errors
    /// A mock is faulty, or a substitution rule names no registered leaf.
    pub fn register(
        &self,
        registry: &mut Registry,
        document: &Document,
    ) -> Result<Calls, Diagnostic> {
        for (selector, mock) in &self.mocks {
            mock.validate().map_err(|why| {
                Diagnostic::error("bad-mock", format!("mock `{selector}`: {why}"))
            })?;
        }
        let (calls, all) = (Calls::default(), Arc::new(self.clone()));
        let definition = |ports: Vec<Port>, fallback: &Arc<Mock>| {
            let (calls, all, fallback) = (calls.clone(), Arc::clone(&all), Arc::clone(fallback));
            let modelled = ports.len();
            Definition::leaf(ports, move |setup| {
                let mock = Arc::clone(all.shared(setup.node()).unwrap_or(&fallback));
                MockLeaf::new(mock, modelled, calls.clone(), setup)
            })
        };

        for sensing in registry.definitions.values_mut().filter_map(|it| it.sensing.as_mut()) {
            let (calls, all, usual) = (calls.clone(), Arc::clone(&all), sensing.sensor.clone());
            sensing.sensor = Arc::new(move |setup| {
                match all.mocks.get(&Selector::Uid(setup.node().uid().get())) {
                    Some(mock) => {
                        Ok(Box::new(MockLeaf::new(mock.clone(), 0, calls.clone(), setup)))
                    }
                    None => usual(setup),
                }
            });
        }

        let elements = document.trees().flat_map(|tree| tree.root.walk());
        let (leaves, inner): (Vec<_>, Vec<_>) = elements.partition(|element| is_leaf(element));
        let [leaves, inner] = [leaves, inner].map(|elements| {
            elements.into_iter().map(|element| &element.id).collect::<BTreeSet<_>>()
        });
        let mut by_id = BTreeMap::new();
        let mut rules = Vec::new();
        for (selector, mock) in &self.mocks {
            match selector {
                Selector::Id(id) if leaves.contains(id) || !inner.contains(id) => {
                    let model = document.model(id);
                    let ports =
                        model.into_iter().flat_map(|model| &model.ports).map(Port::from_model);
                    let kind =
                        model.map(|model| model.kind).or(registry.get(id).map(|known| known.kind));
                    let mut leaf = definition(ports.collect(), mock);
                    if kind == Some(NodeKind::Condition) {
                        leaf.as_condition();
                    }
                    by_id.insert(id.clone(), leaf.into_stand_in());
                }
                Selector::Uid(_) => {}
                _ => rules.push((
                    selector.clone(),
                    definition(Vec::new(), mock).into_stand_in(),
                    true,
                )),
            }
        }
        for (selector, id) in &self.aliases {
            let leaf = by_id.get(id).map(|mock| &**mock).or(registry.get(id));
            let leaf = leaf.filter(|known| *known.children.end() == 0).ok_or_else(|| {
                let message =
                    format!("rule `{selector}`: `{id}` is no test node and no registered leaf");
                Diagnostic::error("bad-mock", message).suggesting(id, registry.ids())
            })?;
            rules.push((selector.clone(), leaf.clone().into_stand_in(), false));
        }
        rules.sort_by_key(|(selector, ..)| Reverse(selector.precision()));
        registry.substitutions.push(Arc::new(move |element, path| {
            // A leaf that is mocked by its ID picks its own mock, and so keeps the ports of its model.
            let own = by_id.get(&element.id).filter(|_| is_leaf(element));
            let mut rules = rules.iter().filter(|(.., is_mock)| !is_mock || own.is_none());
            let rule =
                rules.find(|(selector, ..)| selector.matches(&element.id, element.name(), path));
            rule.map(|(_, leaf, _)| leaf).or(own).cloned()
        }));
        Ok(calls)
    }
}

fn is_leaf(element: &Element) -> bool {
    element.children.is_empty() && element.kind != Some(NodeKind::SubTree)
}

impl<K: AsRef<str>> Extend<(K, Mock)> for Mocks {
    fn extend<I: IntoIterator<Item = (K, Mock)>>(&mut self, mocks: I) {
        for (key, mock) in mocks {
            self.insert(key.as_ref(), mock);
        }
    }
}
