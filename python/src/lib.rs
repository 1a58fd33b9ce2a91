//! The module `tickwood._native`: it converts values and errors between Python and the libraries.
//!
//! The package's public face, and all that reads annotations or uses asyncio, is in `../tickwood`.

mod arguments;
mod child;
mod command;
mod error;
mod gil;
mod handle;
mod keep;
mod logging;
mod memory;
mod message;
mod node;
mod parameter;
mod registry;
mod ros;
mod run;
mod status;
mod tools;
mod tree;
mod value;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "it is Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::{
        child::Child,
        command::main,
        handle::{Context, InOut, Input, Output},
        message::Message,
        node::is_halting,
        registry::{Blueprint, Registry, Trees},
        ros::RosNode,
        run::VirtualClock,
        tools::{Suite, check, verify},
        tree::Tree,
    };
}
