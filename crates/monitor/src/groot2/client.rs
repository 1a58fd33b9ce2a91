//! Asks a Groot2 publisher about its tree, and changes nothing there.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::protocol::{self, RequestHeader};
use super::zmtp::Connection;
use crate::Outline;
use crate::blackboards::Blackboards;

const MAX_REPLY_LEN: u64 = 256 << 20;
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Client {
    connection: Connection,
    /// Of the first reply. A publisher has one tree for its whole life.
    tree_id: Option<Vec<u8>>,
}

fn invalid(reason: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.to_string())
}

impl Client {
    pub(crate) async fn connect(address: &str) -> io::Result<Self> {
        let open = async {
            Connection::open(TcpStream::connect(address).await?, b"REQ", MAX_REPLY_LEN).await
        };
        Ok(Self { connection: timeout(PATIENCE, open).await??, tree_id: None })
    }

    pub(crate) async fn outline(&mut self) -> io::Result<Outline> {
        let xml = self.ask(protocol::TREE, None).await?.map_err(invalid)?;
        Outline::from_xml(&String::from_utf8_lossy(&xml)).map_err(invalid)
    }

    /// What tells one publisher from the next at the same address.
    pub(crate) fn publisher(&self) -> Option<&[u8]> {
        self.tree_id.as_deref()
    }

    /// Each node's uid and display code.
    pub(crate) async fn statuses(&mut self) -> io::Result<Vec<(u32, u8)>> {
        let table = self.ask(protocol::STATUS, None).await?.map_err(invalid)?;
        let entry = |&[low, high, code]: &[u8; 3]| (u16::from_le_bytes([low, high]).into(), code);
        Ok(table.as_chunks().0.iter().map(entry).collect())
    }

    /// `None` if the publisher cannot give them, which leaves the statuses worth watching.
    pub(crate) async fn blackboards(
        &mut self,
        names: &[String],
    ) -> io::Result<Option<Blackboards>> {
        type Dump = Option<HashMap<String, Option<Map<String, Value>>>>;
        let reply = self.ask(protocol::BLACKBOARDS, Some(names.join(";"))).await?;
        let dump = reply.ok().and_then(|reply| {
            let mut decoder = rmp_serde::Deserializer::from_read_ref(&reply);
            decoder.set_max_depth(128);
            <Dump as serde::Deserialize>::deserialize(&mut decoder).ok()
        });
        Ok(dump.map(Option::unwrap_or_default).map(|mut dump| {
            names.iter().map(|name| dump.remove(name).flatten().unwrap_or_default()).collect()
        }))
    }

    /// The reply's body, or the publisher's reason for refusing.
    async fn ask(
        &mut self,
        request_type: u8,
        argument: Option<String>,
    ) -> io::Result<Result<Vec<u8>, String>> {
        let mut request = vec![Vec::new(), protocol::request_header(request_type)];
        request.extend(argument.map(String::into_bytes));
        let exchange = async {
            self.connection.send(&request).await?;
            self.connection.receive().await
        };
        let reply = timeout(PATIENCE, exchange).await??;
        let Ok([_, header, body]) = <[Vec<u8>; 3]>::try_from(reply) else {
            return Err(invalid("the reply is not in Groot2's protocol"));
        };
        if header == protocol::ERROR {
            return Ok(Err(String::from_utf8_lossy(&body).into_owned()));
        }
        let tree_id = header.get(size_of::<RequestHeader>()..).unwrap_or_default();
        if self.tree_id.get_or_insert_with(|| tree_id.to_vec()) != tree_id {
            return Err(invalid("the tree has changed"));
        }
        Ok(Ok(body))
    }
}
