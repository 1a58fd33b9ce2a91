//! Finds faults in behavior trees without running them, and draws them.
//!
//! ```
//! use tickwood::{Document, Registry};
//!
//! let document = Document::from_text(
//!     r#"<root BTCPP_format="4"><BehaviorTree><Sleep msec="{pause}"/></BehaviorTree></root>"#,
//! )?;
//! let registry = Registry::new();
//! let checker = tickwood_check::Checker::new(&registry);
//! assert_eq!(checker.check(&document)[0].code, "never-written");
//! assert!(checker.given("pause").check(&document).is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allow;
mod checker;
mod control_flow;
mod drawing;
mod endings;
mod models;
mod sarif;
mod schema;
mod stale_guards;
mod text_order;
mod unwritten;
mod usage;
mod waiting_guards;

pub use checker::Checker;
pub use control_flow::possible_outcomes;
pub use drawing::{Drawing, Notation};
pub use sarif::sarif;
pub use schema::xml_schema;
