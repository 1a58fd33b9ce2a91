//! Performs PDDL actions with behavior trees, in the place of PlanSys2's `BTAction`.
//!
//! A [`BtAction`] is the lifecycle of one action and its tree. A [`Performer`] puts it on a bus, in
//! this process or on ROS 2, where it bids for a plan's steps.
//!
//! ```
//! use tickwood_action::{BtAction, Progress};
//!
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("move.xml");
//! std::fs::write(&file, r#"<root BTCPP_format="4"><BehaviorTree>
//!     <ScriptCondition code="arg1 == 'kitchen'"/>
//! </BehaviorTree></root>"#)?;
//!
//! let mut action = BtAction::new("move");
//! action.settings_mut().bt_xml_file = file;
//! action.configure()?;
//! action.activate(&["r2d2", "kitchen"])?;
//! assert!(matches!(action.tick()?, Progress::Finished { success: true, .. }));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bids;
mod bt_action;
mod error;
pub mod hub;
mod inbox;
mod monitors;
mod performer;
mod run;
mod settings;

pub use bt_action::BtAction;
pub use error::Error;
pub use inbox::Inbox;
pub use performer::Performer;
pub use run::Progress;
pub use settings::Settings;
pub use tickwood_transport::lifecycle::{State, Transition};
