//! A network task on a thread of its own.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::thread::{self, JoinHandle};

use tokio::sync::oneshot;

use crate::Error;

/// Dropping it cancels the task, and returns once all its sockets are closed.
#[derive(Debug)]
pub(crate) struct Service {
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Service {
    pub(crate) fn start(
        name: &'static str,
        task: impl Future<Output = io::Result<()>> + Send + 'static,
    ) -> Result<Self, Error> {
        let (stop, stopped) = oneshot::channel();
        let run = move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(async {
                tokio::select! {
                    result = task => result,
                    _ = stopped => Ok(()),
                }
            })
        };
        let thread = thread::Builder::new()
            .name(name.to_owned())
            .spawn(move || run().unwrap_or_else(|error| log::error!("{name} stopped: {error}")))
            .map_err(Error::Thread)?;
        Ok(Self { running: Some((stop, thread)) })
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic there has been printed already, and must not reach the tree.
            let _ = thread.join();
        }
    }
}

/// Takes a port on the caller's thread, so that a busy one is an error and not a log line.
/// Also returns the address, with the port that the system chose if asked for 0.
pub(crate) fn listen(
    server: &'static str,
    address: SocketAddr,
) -> Result<(TcpListener, SocketAddr), Error> {
    let bind = || {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok((listener, address))
    };
    bind().map_err(|cause| Error::Listen { server, address, cause })
}
