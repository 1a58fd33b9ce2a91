//! The services through which PlanSys2's problem expert takes facts and values.

use serde::{Deserialize, Serialize};
use tickwood_transport::{Bus, Error, Guard, Service};

use super::{Is, Knowledge};

pub(super) const ADD_FACT: &str = "problem_expert/add_problem_predicate";
pub(super) const REMOVE_FACT: &str = "problem_expert/remove_problem_predicate";
/// It also replaces a value.
pub(super) const ADD_FUNCTION: &str = "problem_expert/add_problem_function";
const UPDATE_FUNCTION: &str = "problem_expert/update_problem_function";

/// Its layout, and the two node types below, are the same from Galactic to Rolling.
pub(super) struct AffectNode;

const PREDICATE: u8 = 5;
const FUNCTION: u8 = 6;

impl Service for AffectNode {
    const TYPE: &'static str = "plansys2_msgs/srv/AffectNode";
    type Request = Node;
    type Response = Answer;
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Node {
    node_type: u8,
    expression_type: u8,
    modifier_type: u8,
    node_id: u32,
    children: Vec<u32>,
    name: String,
    parameters: Vec<Param>,
    value: f64,
    negate: bool,
}

/// The problem expert looks up an object's type itself.
#[derive(Default, Serialize, Deserialize)]
struct Param {
    name: String,
    kind: String,
    sub_types: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub(super) success: bool,
    pub(super) error_info: String,
}

impl Node {
    /// A fact, or with `value` a function. `words` are its name and its objects.
    pub(super) fn new(words: Vec<String>, value: Option<f64>) -> Self {
        let mut words = words.into_iter();
        Self {
            node_type: if value.is_some() { FUNCTION } else { PREDICATE },
            name: words.next().unwrap_or_default(),
            parameters: words.map(|name| Param { name, ..Param::default() }).collect(),
            value: value.unwrap_or_default(),
            ..Self::default()
        }
    }
}

/// Offers the services until the guards are dropped.
pub(super) fn serve(
    bus: &Bus,
    note: impl Fn(&[&str], Is) -> Result<(), String> + Clone + Send + Sync + 'static,
) -> Result<Vec<Guard>, Error> {
    let offer = |(service, truth): (&str, Option<bool>)| {
        let note = note.clone();
        bus.serve::<AffectNode>(service, move |node| {
            let objects = node.parameters.iter().map(|object| object.name.as_str());
            let words: Vec<_> = [node.name.as_str()].into_iter().chain(objects).collect();
            let noted = note(&words, truth.map_or(Is::Number(node.value), Is::Truth));
            Answer { success: noted.is_ok(), error_info: noted.err().unwrap_or_default() }
        })
    };
    let facts = [(ADD_FACT, Some(true)), (REMOVE_FACT, Some(false))];
    facts.into_iter().chain([(ADD_FUNCTION, None), (UPDATE_FUNCTION, None)]).map(offer).collect()
}

impl Knowledge {
    /// Takes findings on `bus`, as PlanSys2's problem expert does, until the guards are dropped.
    /// On an in-process bus, call it before [`register`](crate::register).
    pub fn serve(&self, bus: &Bus) -> Result<Vec<Guard>, Error> {
        let knowledge = self.clone();
        serve(bus, move |words, is| knowledge.note(words, is))
    }
}
