//! The reply socket on one port and the notification socket on the next.

use std::collections::VecDeque;
use std::io;
use std::net::{self, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::protocol;
use super::publisher::Publisher;
use super::zmtp::Connection;
use crate::Error;
use crate::service::listen;

const NAME: &str = "the Groot2 server";
const MAX_REQUEST_LEN: u64 = 16 << 20;
/// Per port, so that stray connections cannot use up the robot's file descriptors.
const MAX_CLIENTS: usize = 64;
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

pub(super) struct Sockets {
    pub(super) address: SocketAddr,
    replies: net::TcpListener,
    notifications: net::TcpListener,
}

impl Sockets {
    /// Port 0 picks two free neighbours.
    pub(super) fn bind(address: SocketAddr) -> Result<Self, Error> {
        let retries = if address.port() == 0 { 32 } else { 0 };
        (0..retries)
            .find_map(|_| Self::bind_once(address).ok())
            .map_or_else(|| Self::bind_once(address), Ok)
    }

    fn bind_once(address: SocketAddr) -> Result<Self, Error> {
        let (replies, address) = listen(NAME, address)?;
        let next_port = address.port().checked_add(1).ok_or_else(|| Error::Listen {
            server: NAME,
            address,
            cause: io::Error::other("it needs the next port too, and there is none"),
        })?;
        let next = SocketAddr::new(address.ip(), next_port);
        let (notifications, _) = listen("the Groot2 server, which needs the next port too,", next)?;
        Ok(Self { address, replies, notifications })
    }

    /// `reached` carries the uid of each hook that the tree comes to.
    pub(super) async fn serve(
        self,
        publisher: Arc<Publisher>,
        reached: broadcast::Sender<u32>,
    ) -> io::Result<()> {
        tokio::select! {
            result = accept(self.replies, |stream| reply(stream, Arc::clone(&publisher))) => result,
            result = accept(self.notifications, |stream| notify(stream, reached.subscribe())) => result,
        }
    }
}

/// Each client has its own task, so one that stalls or sends junk affects only itself.
async fn accept<F>(listener: net::TcpListener, serve: impl Fn(TcpStream) -> F) -> io::Result<()>
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    let listener = TcpListener::from_std(listener)?;
    let mut oldest_first = VecDeque::<AbortHandle>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        oldest_first.retain(|client| !client.is_finished());
        // Clients that lost their network never hang up, so the oldest makes room.
        if oldest_first.len() == MAX_CLIENTS {
            oldest_first.pop_front().inspect(|oldest| oldest.abort());
        }
        oldest_first.push_back(tokio::spawn(serve(stream)).abort_handle());
    }
}

async fn reply(stream: TcpStream, publisher: Arc<Publisher>) -> io::Result<()> {
    let mut client =
        timeout(HANDSHAKE_TIME, Connection::open(stream, b"REP", MAX_REQUEST_LEN)).await??;
    let (mut _poller, mut final_replies) = (None, 0_u8);
    loop {
        // The frames up to the first empty one route the reply. ZeroMQ drops a request without.
        let mut message = client.receive().await?;
        let Some(delimiter) = message.iter().position(Vec::is_empty) else { continue };
        let request = message.split_off(delimiter + 1);
        if request.first().and_then(|header| header.get(1)) == Some(&protocol::STATUS) {
            // Only its next poll shows that a client has taken a reply in.
            let is_final = publisher.is_final.load(Ordering::Acquire);
            final_replies = final_replies.saturating_add(is_final.into());
            _poller = (final_replies < 2).then(|| Arc::clone(&publisher.pollers));
        }
        message.extend(publisher.answer(&request));
        client.send(&message).await?;
    }
}

/// Subscriptions need no reading: a ZeroMQ subscriber also filters what it receives.
async fn notify(stream: TcpStream, mut reached: broadcast::Receiver<u32>) -> io::Result<()> {
    let mut client =
        timeout(HANDSHAKE_TIME, Connection::open(stream, b"PUB", MAX_REQUEST_LEN)).await??;
    loop {
        tokio::select! {
            skipped = client.skip_input() => skipped?,
            uid = reached.recv() => match uid {
                Ok(uid) => {
                    let header = protocol::request_header(protocol::HOOK_REACHED);
                    client.send(&[header, uid.to_string().into_bytes()]).await?;
                }
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return Ok(()),
            },
        }
    }
}
