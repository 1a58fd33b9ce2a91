//! What the viewer's server tells a page. `checks/` drives the page itself.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tickwood::{Outcome, Registry};
use tickwood_monitor::Viewer;

use crate::{HANG, tree};

fn news(address: SocketAddr, cursor: &str) -> Value {
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET /api/news?cursor={cursor} HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
    stream.read_to_string(&mut reply).unwrap();
    serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
}

/// Each event's node and kind.
fn events(news: &Value) -> Value {
    news["events"].as_array().unwrap().chunks(5).map(|it| json!([it[1], it[2]])).collect()
}

#[test]
fn a_tick_that_hangs_shows_the_way_to_its_leaf() {
    let mut viewer = Viewer::start(0).unwrap();
    let (address, mut registry) = (viewer.address(), Registry::new());
    registry.add_fn("Hang", move |()| {
        let deadline = Instant::now() + Duration::from_secs(60);
        let mut replies = std::iter::repeat_with(|| {
            std::thread::sleep(Duration::from_millis(100));
            news(address, "")
        });
        let is_seen = |news: &Value| {
            news["state"]["stall"]["node"] == 2 && events(news) == json!([[0, 1], [1, 2]])
        };
        let last = replies.find(|news| is_seen(news) || Instant::now() > deadline);
        Ok(Outcome::from(last.is_some_and(|news| is_seen(&news))))
    });
    let xml =
        "<root><BehaviorTree><Sequence><AlwaysSuccess/><Hang/></Sequence></BehaviorTree></root>";
    let mut tree = registry.load_text(xml).unwrap().instantiate();
    tree.track_activity();
    viewer.watch(&mut tree).unwrap();
    assert_eq!(tree.tick().unwrap(), Outcome::Success.into());
}

#[test]
fn a_page_gets_every_run_in_turn() {
    let mut viewer = Viewer::start(0).unwrap();
    for body in ["<AlwaysFailure/>", HANG] {
        let (mut tree, _) = tree(body);
        viewer.watch(&mut tree).unwrap();
        tree.tick().unwrap();
    }
    let first = news(viewer.address(), "");
    assert_eq!((events(&first), &first["latest"]), (json!([[0, 3], [0, 13]]), &json!(false)));
    let second = news(viewer.address(), first["cursor"].as_str().unwrap());
    assert_eq!(events(&second), json!([[0, 1], [-1, 20], [0, 11]]));
    assert_eq!(news(viewer.address(), second["cursor"].as_str().unwrap()), Value::Null);
}
