//! Topics and services of CDR bytes over DDS, with ROS 2's conventions.
//!
//! One thread per node follows discovery, sends, and runs the callbacks. It sleeps until the DDS
//! library or a deadline wakes it. Other threads only queue samples, and never wait for the network.

mod arrivals;
mod channel;
mod client;
mod discovery;
mod endpoints;
mod graph;
mod guid;
mod heartbeat;
mod identity;
mod matches;
mod operations;
mod participant;
mod reader;
mod server;
mod thread;
mod timers;
mod topics;
mod turn;
mod writer;

pub(crate) use self::server::OnRequest;
pub(crate) use self::thread::Dds;
