//! BehaviorTree.ROS2's action, which runs a tree by its ID.

use std::net::SocketAddr;
use std::sync::Arc;

use serde_json::json;
use tickwood::{Blackboard, Error, Json, Result, ScopeId, Status, Tree};
use tickwood_msg::Interfaces;
use tickwood_nav2_ros::Layout;
use tickwood_transport::Service;

use crate::{End, Handler, Library, Loaded, Offer, Refusal, TreeServer, WhenBusy, entry};

const TYPE: &str = "btcpp_ros2_interfaces/action/ExecuteTree";
/// The entry that holds the goal's payload as it came.
const PAYLOAD: &str = "payload";
/// The entry whose text is the feedback, and replaces the usual message of the result.
const MESSAGE: &str = "out_msg";

struct GetTrees;

impl Service for GetTrees {
    const TYPE: &'static str = "btcpp_ros2_interfaces/srv/GetTrees";
    type Request = ();
    type Response = Vec<String>;
}

/// Runs the tree that a goal names. The members of a payload that is a JSON object become entries.
pub struct ExecuteTree {
    library: Library,
    when_busy: WhenBusy,
    /// The last feedback.
    said: Option<String>,
}

impl ExecuteTree {
    /// A handler for the trees of `library`.
    pub fn new(library: &Library, when_busy: WhenBusy) -> Self {
        Self { library: library.clone(), when_busy, said: None }
    }

    /// Gives `interfaces` the types of `btcpp_ros2_interfaces`, for when it has no file for them.
    pub fn add_layouts(interfaces: &mut Interfaces) {
        let action = "string target_tree;string payload;---;\
            NodeStatus node_status;string return_message;---;string message";
        for (name, fields) in [
            (TYPE, action),
            ("btcpp_ros2_interfaces/msg/NodeStatus", "uint8 status"),
            (GetTrees::TYPE, "---;string[] tree_ids"),
        ] {
            interfaces.add_fallback(name, fields.replace(';', "\n"));
        }
    }

    /// Has `server` offer the action as `name`, and the service `get_loaded_trees`.
    pub fn offer(
        self,
        server: &mut TreeServer,
        name: &str,
        groot2: Option<SocketAddr>,
    ) -> Result<()> {
        let (library, mut interfaces) = (self.library.clone(), Interfaces::new([]));
        let listing = server.bus().serve::<GetTrees>("get_loaded_trees", move |()| library.ids());
        server.keep(listing.map_err(Error::other)?);
        Self::add_layouts(&mut interfaces);
        let layouts = Layout::sections(&mut interfaces, TYPE)?;
        server.offer(Offer { name, ros_type: TYPE, layouts, groot2 }, self).map(drop)
    }
}

fn message(tree: &Tree) -> Option<String> {
    entry(tree, MESSAGE).map(|it| it.to_string().replace('\0', "")).filter(|it| !it.is_empty())
}

impl Handler for ExecuteTree {
    fn when_busy(&self, _: &Json, _: Option<&Json>) -> WhenBusy {
        self.when_busy.clone()
    }

    fn load(&mut self, goal: &Json) -> Result<Arc<Loaded>, Refusal> {
        self.library.get(goal["target_tree"].as_str().unwrap_or_default())
    }

    fn start(&mut self, goal: &Json, tree: &mut Tree) -> Result<(), Refusal> {
        self.said = None;
        self.rehearse(goal, tree.blackboard_mut())
    }

    fn rehearse(&self, goal: &Json, entries: &mut Blackboard) -> Result<(), Refusal> {
        let payload = goal[PAYLOAD].as_str().unwrap_or_default();
        let refuse = |why| Refusal::new(format!("the payload does not fit the tree: {why}"));
        match serde_json::from_str(payload) {
            Ok(members @ Json::Object(_)) => {
                entries.import_json(ScopeId::ROOT, &members).map_err(refuse)?;
                if members.get(PAYLOAD).is_some() {
                    return Ok(());
                }
            }
            Err(why) if payload.trim_start().starts_with('{') => {
                log::warn!("the payload is no JSON object, so only `{{{PAYLOAD}}}` has it: {why}");
            }
            _ => {}
        }
        match payload {
            "" => Ok(()),
            text => entries.set(PAYLOAD, text.to_owned()).map_err(refuse),
        }
    }

    fn feedback(&mut self, tree: &Tree) -> Option<Json> {
        let message = message(tree).filter(|new| Some(new) != self.said.as_ref())?;
        Some(json!({ "message": self.said.insert(message) }))
    }

    fn result(&mut self, end: &End, tree: Option<&Tree>) -> Json {
        let status = match end {
            End::Finished(Status::Success) => 2,
            End::Finished(Status::Skipped) => 4,
            End::Finished(_) => 3,
            End::Error(_) | End::Refused(_) => 0,
            _ => u8::from(tree.is_some()),
        };
        let own = tree.filter(|_| matches!(end, End::Finished(_))).and_then(message);
        let message = own.unwrap_or_else(|| end.to_string().replace('\0', ""));
        json!({ "node_status": { "status": status }, "return_message": message })
    }
}
