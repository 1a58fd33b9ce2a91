//! A fast, deterministic behavior-tree engine that runs BehaviorTree.CPP XML.
//!
//! A [`Registry`] of nodes loads XML into a [`Blueprint`], which makes any number of [`Tree`]s.
//!
//! ```
//! use tickwood::{Condition, Context, Input, Ports, Registry, Result, Status};
//!
//! #[derive(Ports)]
//! struct BatteryOk {
//!     /// From 0 to 1.
//!     charge: Input<f64>,
//! }
//!
//! impl Condition for BatteryOk {
//!     fn check(&mut self, cx: &mut Context) -> Result<bool> {
//!         Ok(*self.charge.get(cx)? > 0.2)
//!     }
//! }
//!
//! let mut registry = Registry::new();
//! registry.add_condition::<BatteryOk>("BatteryOk");
//! let blueprint = registry.load_text(
//!     r#"<root BTCPP_format="4"><BehaviorTree><BatteryOk charge="{charge}"/></BehaviorTree></root>"#,
//! )?;
//! let mut tree = blueprint.instantiate();
//! tree.blackboard_mut().set("charge", 0.8)?;
//! assert_eq!(tree.tick()?, Status::Success);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Lets the derives, which name `::tickwood`, serve the built-in nodes too.
extern crate self as tickwood;

mod blackboard;
mod blueprint;
mod budget;
mod builtin;
mod checkpoint;
mod clean_up;
mod clock;
mod declaration;
mod definition;
mod error;
mod explore;
mod future;
mod guards;
mod handle;
mod identity;
mod info;
mod instantiate;
pub mod limits;
mod link;
mod load;
pub mod mock;
mod node;
mod node_id;
mod observer;
mod pacer;
mod port;
mod registry;
mod reload;
mod runner;
mod script;
mod sensor;
mod shared;
mod shared_tree;
mod state;
mod status;
mod structure;
mod tree;
mod value;
mod world;

/// Compiles and runs the examples of the library guide.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Guide;

pub use blackboard::{Blackboard, Entry, EntryId, JournalMark, ScopeId};
pub use blueprint::Blueprint;
pub use budget::{Overrun, TickBudget};
pub use checkpoint::{Checkpoint, CheckpointError, Checkpoints, SentGoal};
pub use clock::{Clock, RealClock, VirtualClock};
pub use declaration::Port;
pub use definition::Definition;
pub use error::{Error, ErrorKind, OrFail, Result, SyntaxError};
pub use explore::Snapshot;
pub use future::sleep;
pub use handle::{Activity, Handle};
pub use info::{Binding, NodeInfo, PortInfo};
pub use load::Analysis;
pub use node::{
    Action, Child, Condition, Context, Control, Decorator, Held, Leaf, Lent, StatefulAction,
};
pub use node_id::NodeId;
pub use observer::{Change, Interceptor, Note, Observer, ObserverId, Transition};
pub use pacer::Pacer;
pub use port::{
    Code, DynamicPort, EntryName, EntryRef, InOut, Input, Inputs, Output, Outputs, PortField,
    Ports, Setup,
};
pub use registry::Registry;
pub use reload::{Edit, Reload, Reloaded, Reloader};
pub use runner::Runner;
pub use script::{Assertion, AssertionError, Operand, PartRead, Script, Truth};
pub use sensor::Sensor;
pub use serde_json::Value as Json;
pub use shared::{BlackboardGuard, SharedBlackboard};
pub use shared_tree::SharedTree;
pub use state::{Field, State};
pub use status::{Outcome, Status, UnknownStatus};
pub use structure::Promise;
pub use tickwood_derive::{Inputs, Outputs, Ports};
pub use tickwood_xml as xml;
pub use tickwood_xml::{Diagnostic, Diagnostics, Direction, Document, NodeKind};
pub use tree::Tree;
pub use value::{ForeignType, Object, Opaque, PortValue, Query, Type, Value};
pub use world::{TreeBuilder, World};
