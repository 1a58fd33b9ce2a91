//! ROS 2 types read at run time from `.msg`, `.srv` and `.action` files, and tree leaves that are
//! declared from them without compiling.
//!
//! ```
//! use tickwood_msg::{Declarations, Interfaces};
//!
//! let yaml = "SetLight: {service: /set_light, type: std_srvs/srv/SetBool}";
//! let declared = Declarations::from_text(yaml, &mut Interfaces::new([]))?;
//! let mut registry = tickwood::Registry::new();
//! declared.register(&mut registry, &tickwood_transport::Bus::local());
//! registry.load_text(r#"<root BTCPP_format="4"><BehaviorTree><SetLight data="true"/></BehaviorTree></root>"#)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtin;
mod codec;
mod conform;
mod declared;
mod error;
mod fields;
mod flat;
mod hash;
mod interfaces;
pub mod limits;
mod syntax;
mod types;
mod value;

pub use declared::Declarations;
pub use error::Error;
pub use fields::Fields;
pub use interfaces::{Interface, Interfaces};
pub use types::MessageType;
pub use value::Value;
