//! ROS 2 parameter values and parameter files, without ROS or DDS.
//!
//! [`read`] flattens a file into [`Entry`]s, in the order in which ROS 2 applies them: of those
//! that [`addresses`] a node, the last one for each parameter wins.

mod error;
mod file;
mod value;
mod yaml;

pub use error::{Error, NoValue};
pub use file::{Entry, addresses, parse_value, read};
pub use value::ParameterValue;
