//! The viewer's web server. Only a request that has the viewer's key changes anything.

use std::io;
use std::net::{self, IpAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde::Deserialize;

use super::debugger::{Command, Debugger};
use super::news::News;
use super::page::page;
use super::state::ViewerState;
use crate::lock;

/// A request waits for news, because a browser slows the timers of a tab that is out of sight.
const LONGEST_WAIT: Duration = Duration::from_millis(500);
const LOOK_PERIOD: Duration = Duration::from_millis(25);

const SAFETY_HEADERS: [(&str, &str); 3] = [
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
    let router = Router::new()
        .route("/", get(index))
        .route("/api/news", get(news))
        .route("/api/control", post(control))
        .layer(middleware::from_fn_with_state(hosts, guard))
        .with_state(state);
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

/// 128 bits that nobody can guess.
pub(super) fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

async fn index() -> Result<impl IntoResponse, StatusCode> {
    let nonce = secret().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    let page = page(&nonce, &[]).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    let policy =
        format!("script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; frame-ancestors 'none'");
    Ok(([(header::CONTENT_SECURITY_POLICY, policy)], Html(page)))
}

/// Takes as long for a near miss as for a far one.
fn has_key(state: &ViewerState, headers: &HeaderMap) -> bool {
    let given = headers.get(header::AUTHORIZATION);
    let given = given.and_then(|given| given.as_bytes().strip_prefix(b"Bearer "));
    state.key.as_ref().zip(given).is_some_and(|(key, given)| {
        let difference = key.bytes().zip(given).fold(0, |sum, (a, b)| sum | a ^ b);
        key.len() == given.len() && std::hint::black_box(difference) == 0
    })
}

fn debugger(state: &ViewerState) -> Option<&Arc<Debugger>> {
    state.runs.back()?.debugger.as_ref()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Question {
    cursor: String,
    /// A number that the page has drawn, so that a closing viewer can wait for each.
    page: Option<u32>,
}

async fn news(
    State(state): SharedState,
    Query(Question { cursor, page }): Query<Question>,
    headers: HeaderMap,
) -> Json<Option<News>> {
    let asked = Instant::now();
    {
        let state = &mut *lock(&state);
        page.into_iter().for_each(|page| state.note_page(page, &cursor));
        debugger(state).filter(|_| has_key(state, &headers)).into_iter().for_each(|it| it.hear());
    }
    loop {
        let news = News::after(&cursor, &lock(&state));
        // A busy tree always has news, and the page needs them no more often than it draws.
        let is_due = |news: &News| news.more || cursor.is_empty() || asked.elapsed() >= LOOK_PERIOD;
        if news.as_ref().is_some_and(is_due) || asked.elapsed() >= LONGEST_WAIT {
            return Json(news);
        }
        tokio::time::sleep(LOOK_PERIOD).await;
    }
}

#[derive(Deserialize)]
struct Order {
    /// Node numbers mean something else in another run.
    run: u32,
    #[serde(flatten)]
    command: Command,
}

async fn control(
    State(state): SharedState,
    headers: HeaderMap,
    body: String,
) -> Result<(), (StatusCode, String)> {
    let refuse = |status, reason: &str| (status, reason.to_owned());
    let (debugger, command) = {
        let state = &mut *lock(&state);
        if !has_key(state, &headers) {
            let reason =
                "This needs the address, with its key, that a run with --web-debug prints.";
            return Err(refuse(StatusCode::FORBIDDEN, reason));
        }
        let Order { run, command } = serde_json::from_str(&body)
            .map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
        let debugger = state.run(run).and_then(|run| run.debugger.clone());
        (debugger.ok_or_else(|| refuse(StatusCode::CONFLICT, "That run is over."))?, command)
    };
    debugger.obey(command).await.map_err(|reason| (StatusCode::CONFLICT, reason))
}
