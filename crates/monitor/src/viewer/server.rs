//! The viewer's web server. No request changes anything.

use std::io;
use std::net::{self, IpAddr};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::extract::{DefaultBodyLimit, Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde::Serialize;
use serde_json::{Value, json};
use tickwood_xml::PortModel;

use super::frame::{Frame, FrameQuery};
use super::layout::{LayoutRequest, lay_out};
use super::state::{Mode, ViewerState};
use crate::{Outline, OutlineNode, lock};

macro_rules! asset {
    ($path:literal, $name:literal, $media_type:literal) => {
        ($path, concat!($media_type, "; charset=utf-8"), include_str!(concat!("../../web/", $name)))
    };
}

const ASSETS: [(&str, &str, &str); 11] = [
    asset!("/", "index.html", "text/html"),
    asset!("/icon.svg", "icon.svg", "image/svg+xml"),
    asset!("/style.css", "style.css", "text/css"),
    asset!("/main.js", "main.js", "text/javascript"),
    asset!("/api.js", "api.js", "text/javascript"),
    asset!("/camera.js", "camera.js", "text/javascript"),
    asset!("/diagram.js", "diagram.js", "text/javascript"),
    asset!("/dom.js", "dom.js", "text/javascript"),
    asset!("/paint.js", "paint.js", "text/javascript"),
    asset!("/panels.js", "panels.js", "text/javascript"),
    asset!("/timeline.js", "timeline.js", "text/javascript"),
];

const SAFETY_HEADERS: [(&str, &str); 4] = [
    ("content-security-policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

type SharedState = State<Arc<Mutex<ViewerState>>>;

pub(super) async fn serve(
    listener: net::TcpListener,
    state: Arc<Mutex<ViewerState>>,
    names: Vec<String>,
) -> io::Result<()> {
    let hosts = Arc::new(Hosts { loopback_only: listener.local_addr()?.ip().is_loopback(), names });
    let mut router = Router::new()
        .route("/api/tree", get(tree))
        .route("/api/frame", get(frame))
        .route("/api/layout", post(layout).layer(DefaultBodyLimit::max(32 << 20)));
    for (path, media_type, text) in ASSETS {
        router = router.route(path, get(([(header::CONTENT_TYPE, media_type)], text)));
    }
    let router = router.layer(middleware::from_fn_with_state(hosts, guard)).with_state(state);
    let listener = tokio::net::TcpListener::from_std(listener)?;
    axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
}

/// The names by which a browser may reach the server. Any other could be a hostile site that has
/// pointed its own name here.
struct Hosts {
    loopback_only: bool,
    names: Vec<String>,
}

impl Hosts {
    fn allow(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        self.names
            .iter()
            .map(String::as_str)
            .chain(["localhost"])
            .any(|known| known.eq_ignore_ascii_case(name))
            || (name.trim_matches(['[', ']']).parse::<IpAddr>())
                .is_ok_and(|address| address.is_loopback() || !self.loopback_only)
    }

    fn check(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let host = (headers.get(header::HOST).and_then(|host| host.to_str().ok()))
            .filter(|host| self.allow(host))
            .ok_or(
                "This host name is not allowed. Use an IP address, or add it with --web-host.\n",
            )?;
        let own = |origin: &header::HeaderValue| {
            let origin = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
            origin.is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
        };
        match headers.get(header::ORIGIN).is_none_or(own) {
            true => Ok(()),
            false => Err("Requests from other sites are not allowed.\n"),
        }
    }
}

async fn guard(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    match hosts.check(request.headers()) {
        Ok(()) => (SAFETY_HEADERS, next.run(request).await).into_response(),
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
    }
}

async fn tree(State(state): SharedState) -> Json<Value> {
    let (generation, title, outline, paths) = {
        let ViewerState { generation, title, history, paths, .. } = &*lock(&state);
        let outline = history.as_ref().map(|history| Arc::clone(&history.outline));
        (*generation, title.clone(), outline, Arc::clone(paths))
    };
    let outline = outline.as_deref().map(describe);
    Json(json!({"generation": generation, "title": title, "outline": outline, "paths": *paths}))
}

/// The `Outline` of `web/api.js`.
fn describe(outline: &Outline) -> Value {
    let node = |node: &OutlineNode| {
        json!({
            "uid": node.uid, "id": node.id, "name": node.name, "path": node.path,
            "kind": node.kind.as_str(), "attributes": node.attributes,
            "parent": node.parent, "scope": node.scope,
        })
    };
    let port = |port: &PortModel| {
        json!({
            "name": port.name, "direction": port.direction.tag(), "type_name": port.type_name,
            "default": port.default, "description": port.description,
        })
    };
    let scopes = outline.scopes.iter().map(|scope| json!({"id": scope.id, "path": scope.path}));
    let models = (outline.models.iter()).map(
        |model| json!({"id": model.id, "ports": Value::from_iter(model.ports.iter().map(port))}),
    );
    Value::from_iter([
        ("nodes", Value::from_iter(outline.nodes.iter().map(node))),
        ("scopes", Value::from_iter(scopes)),
        ("models", Value::from_iter(models)),
    ])
}

async fn frame(State(state): SharedState, Query(query): Query<FrameQuery>) -> Response {
    #[derive(Serialize)]
    struct Reply<'a> {
        generation: u32,
        mode: Mode,
        frame: Option<Frame<'a>>,
    }
    let state = &mut *lock(&state);
    state.last_seen = Some((Instant::now(), state.mode));
    let frame = state.history.as_ref().map(|history| Frame::new(history, &query));
    Json(Reply { generation: state.generation, mode: state.mode, frame }).into_response()
}

async fn layout(Json(request): Json<LayoutRequest>) -> impl IntoResponse {
    lay_out(&request).map(Json).map_err(|reason| (StatusCode::BAD_REQUEST, reason))
}
