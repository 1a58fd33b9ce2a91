//! Groot2's protocol: the server for a tree here, and a client for a tree elsewhere.

#[cfg(feature = "web")]
mod client;
mod hooks;
mod protocol;
mod publisher;
mod server;
mod sockets;
mod zmtp;

#[cfg(feature = "web")]
pub(crate) use client::Client;
pub use server::{AttachedGroot2, Groot2Server};
