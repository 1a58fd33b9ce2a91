use std::net::{Ipv4Addr, SocketAddr, TcpStream};

use tickwood::Status;
use tickwood_monitor::{Error, Groot2Server};

use crate::{HANG, oversized, tree};

/// Ports below those that the system hands out, so that nobody takes a freed one.
fn bind_anywhere() -> (Groot2Server, SocketAddr) {
    let addresses = (21_000..32_000).step_by(2).map(|port| (Ipv4Addr::LOCALHOST, port).into());
    addresses
        .into_iter()
        .find_map(|address| Some((Groot2Server::bind(address).ok()?, address)))
        .unwrap()
}

#[test]
fn a_server_comes_and_goes_on_one_port_while_the_tree_runs() {
    let (mut tree, _) = tree(HANG);
    let (mut server, address) = bind_anywhere();
    for _ in 0..20 {
        let attached = server.attach(&mut tree).unwrap();
        let _client = TcpStream::connect(attached.address()).unwrap();
        assert_eq!(tree.tick().unwrap(), Status::Running);
        let busy = Groot2Server::bind(address).unwrap_err().to_string();
        assert!(
            busy.starts_with(&format!("the Groot2 server cannot listen on {address}: ")),
            "{busy}"
        );
        attached.detach(&mut tree);
        server = Groot2Server::bind(address).unwrap();
    }
    assert!(matches!(
        server.attach(&mut oversized()),
        Err(Error::TooManyNodes { nodes: 65_536, .. })
    ));
}
