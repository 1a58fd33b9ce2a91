//! An action of any type, whose fields are the entries of one tree.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use tickwood::{Blackboard, Error, Json, PortValue, Result, ScopeId, Tree};
use tickwood_msg::Interfaces;
use tickwood_nav2_ros::Layout;

use crate::{End, Handler, Library, Loaded, Offer, Refusal, TreeServer, WhenBusy, entry, writes};

/// Which tree serves an action, and which entries its fields are.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// The action's name.
    pub name: String,
    /// Such as `my_msgs/action/Patrol`.
    pub ros_type: String,
    /// The tree's ID.
    pub tree: String,
    /// For the goal, the result and the feedback: the entry of each field, if not the field's name.
    pub entries: [BTreeMap<String, String>; 3],
}

/// Writes each field of a goal to an entry, and fills the feedback and the result from entries.
pub struct Mapped {
    library: Library,
    when_busy: WhenBusy,
    /// It has an entry for every field.
    mapping: Mapping,
    layouts: [Layout; 3],
    /// How often the feedback's entries had been written at the last look, and what was last sent.
    seen: (u64, Json),
}

impl Mapped {
    /// # Errors
    /// The type or the tree is unknown, or the mapping names a field that the type lacks.
    pub fn new(
        library: &Library,
        when_busy: WhenBusy,
        mut mapping: Mapping,
        interfaces: &mut Interfaces,
    ) -> Result<Self> {
        library.get(&mapping.tree).map_err(Error::other)?;
        let layouts: [Layout; 3] = Layout::sections(interfaces, &mapping.ros_type)?;
        let sections = ["goal", "result", "feedback"].into_iter().zip(&layouts);
        for ((section, layout), entries) in sections.zip(&mut mapping.entries) {
            let fields = layout.empty().as_object().into_iter().flat_map(|all| all.keys().cloned());
            let fields: Vec<_> = fields.collect();
            if let Some(unknown) = entries.keys().find(|field| !fields.contains(field)) {
                let (ros_type, fields) = (&mapping.ros_type, fields.join(", "));
                return Err(Error::other(format!(
                    "the {section} of `{ros_type}` has no field `{unknown}`; its fields are {fields}"
                )));
            }
            fields.into_iter().for_each(|field| _ = entries.entry(field.clone()).or_insert(field));
        }
        Ok(Self { library: library.clone(), when_busy, mapping, layouts, seen: Default::default() })
    }

    /// Has `server` offer the action.
    pub fn offer(self, server: &mut TreeServer, groot2: Option<SocketAddr>) -> Result<()> {
        let (Mapping { name, ros_type, .. }, layouts) =
            (&self.mapping.clone(), self.layouts.clone());
        server.offer(Offer { name, ros_type, layouts, groot2 }, self).map(drop)
    }
}

/// The fields whose entries have values.
fn read(entries: &BTreeMap<String, String>, tree: &Tree) -> Json {
    let value =
        |(field, key): (&String, &String)| Some((field.clone(), entry(tree, key)?.to_json()));
    Json::Object(entries.iter().filter_map(value).collect())
}

impl Handler for Mapped {
    fn when_busy(&self, _: &Json, _: Option<&Json>) -> WhenBusy {
        self.when_busy.clone()
    }

    fn load(&mut self, _: &Json) -> Result<Arc<Loaded>, Refusal> {
        self.library.get(&self.mapping.tree)
    }

    fn start(&mut self, goal: &Json, tree: &mut Tree) -> Result<(), Refusal> {
        self.seen = Default::default();
        self.rehearse(goal, tree.blackboard_mut())
    }

    fn rehearse(&self, goal: &Json, entries: &mut Blackboard) -> Result<(), Refusal> {
        let values = self.mapping.entries[0].iter().map(|(field, key)| (key, goal[field].clone()));
        let written = entries.import_json(ScopeId::ROOT, &values.collect());
        written.map_err(|why| Refusal::new(format!("the goal does not fit the tree: {why}")))
    }

    fn feedback(&mut self, tree: &Tree) -> Option<Json> {
        let entries = &self.mapping.entries[2];
        let written = entries.values().map(|key| writes(tree, key)).sum();
        if std::mem::replace(&mut self.seen.0, written) == written {
            return None;
        }
        let fields = read(entries, tree);
        (std::mem::replace(&mut self.seen.1, fields.clone()) != fields).then_some(fields)
    }

    /// The usual fields for an outcome are filled in where the tree has left them unset.
    fn result(&mut self, end: &End, tree: Option<&Tree>) -> Json {
        let mut fields = tree.map(|tree| read(&self.mapping.entries[1], tree)).unwrap_or_default();
        let empty = self.layouts[1].empty();
        // A tree may write `success` and then fail, or be halted.
        if empty["success"].is_boolean() && (fields["success"].is_null() || !end.is_success()) {
            fields["success"] = end.is_success().into();
        }
        for name in ["message", "error_msg"] {
            if !end.is_success() && empty[name].is_string() && fields[name].is_null() {
                fields[name] = end.to_string().into();
            }
        }
        fields
    }
}
