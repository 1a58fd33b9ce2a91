//! Typed services.

use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};

use crate::cdr::{self, Encode, Reader};
use crate::{Availability, Bus, Error, Guard, Service, lock, raw, remember};

impl Bus {
    /// A client of the service `name`. It does not wait for a server.
    pub fn client<S: Service>(&self, name: &str) -> Result<Client<S>, Error> {
        self.client_as(name, S::TYPE)
    }

    /// The same, with the type's name given at run time.
    pub fn client_as<S: Service>(&self, name: &str, ros_type: &str) -> Result<Client<S>, Error> {
        let unsent = Unsent::<S>::default();
        let waiting = unsent.clone();
        let on_change = Arc::new(move || {
            let calls: Vec<_> = lock(&waiting).iter().filter_map(Weak::upgrade).collect();
            calls.iter().for_each(|call| call.wake());
        });
        let raw = self.transport.connect(name, ros_type, on_change)?;
        Ok(Client(Arc::new(Link { raw, unsent, decode: Arc::new(self.decoder(name)) })))
    }

    /// Answers each request of the service `name` at once, until the guard is dropped.
    pub fn serve<S: Service>(
        &self,
        name: &str,
        answer: impl Fn(S::Request) -> S::Response + Send + Sync + 'static,
    ) -> Result<Guard, Error> {
        self.serve_later::<S>(name, move |request, reply| reply.send(&answer(request)))
    }

    /// Offers a service whose answers may come later, and from any thread.
    pub fn serve_later<S: Service>(
        &self,
        name: &str,
        on_request: impl Fn(S::Request, Reply<S::Response>) + Send + Sync + 'static,
    ) -> Result<Guard, Error> {
        let decode = self.decoder(name);
        let on_request: raw::OnRequest = Arc::new(move |body, respond, _| {
            if let Ok(request) = decode(body) {
                on_request(request, Reply(respond, PhantomData));
            }
        });
        self.transport.serve(name, S::TYPE, on_request)
    }
}

/// Answers one request.
pub struct Reply<T>(raw::Responder, PhantomData<fn(&T)>);

impl<T: Encode> Reply<T> {
    /// Sends the answer. A failure is logged, as a server can do nothing about it.
    pub fn send(self, response: &T) {
        respond(self.0, response);
    }
}

pub(crate) fn respond(responder: raw::Responder, response: &impl Encode) {
    let sent = cdr::to_bytes(response).map_err(Error::from).and_then(|body| responder(&body));
    if let Err(error) = sent {
        log::warn!("a reply was not sent: {error}");
    }
}

/// Why a call got no response.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// The server has another type or QoS.
    #[error("{0}")]
    Mismatch(String),
    /// The server went away, or the request could not be sent.
    #[error("{0}")]
    Lost(String),
    /// The server's answer could not be decoded.
    #[error("the server's answer is malformed: {0}")]
    Malformed(cdr::Error),
}

type Unsent<S> = Arc<Mutex<Vec<Weak<Answer<<S as Service>::Response>>>>>;
type Decoder<T> = Arc<dyn Fn(Reader<'_>) -> Result<T, cdr::Error> + Send + Sync>;

struct Link<S: Service> {
    raw: Box<dyn raw::Client>,
    unsent: Unsent<S>,
    decode: Decoder<S::Response>,
}

struct Answer<T> {
    response: Mutex<Option<Result<T, CallError>>>,
    waker: Mutex<Option<Waker>>,
}

impl<T> Answer<T> {
    fn give(&self, response: Result<T, CallError>) {
        *lock(&self.response) = Some(response);
        self.wake();
    }

    fn wake(&self) {
        let waker = lock(&self.waker).clone();
        waker.into_iter().for_each(Waker::wake);
    }
}

/// Calls a service. Clones are the same client.
pub struct Client<S: Service>(Arc<Link<S>>);

impl<S: Service> Client<S> {
    /// Whether there is a server.
    pub fn availability(&self) -> Availability {
        self.0.raw.availability()
    }

    /// Sends a request now, or, if there is no server, at the first poll that finds one.
    pub fn call(&self, request: &S::Request) -> Result<Call<S>, Error> {
        let answer = Arc::new(Answer { response: Mutex::new(None), waker: Mutex::new(None) });
        let unsent = Some(cdr::to_bytes(request)?);
        let mut call = Call { link: self.0.clone(), unsent, answer, _guard: None };
        call.send();
        if !call.is_sent() {
            let mut unsent = lock(&self.0.unsent);
            unsent.retain(|other| other.strong_count() > 0);
            unsent.push(Arc::downgrade(&call.answer));
        }
        Ok(call)
    }
}

impl<S: Service> Clone for Client<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A request and its coming response. Dropping it neither withdraws nor reverts a sent request.
#[must_use = "a request that waits for its server is sent only by a poll"]
pub struct Call<S: Service> {
    link: Arc<Link<S>>,
    unsent: Option<Vec<u8>>,
    answer: Arc<Answer<S::Response>>,
    _guard: Option<Guard>,
}

impl<S: Service> Call<S> {
    /// Whether the wait for a server is over.
    pub fn is_sent(&self) -> bool {
        self.unsent.is_none()
    }

    /// Takes the response, or has `waker` woken when there is news.
    pub fn poll(&mut self, waker: &Waker) -> Poll<Result<S::Response, CallError>> {
        remember(&mut lock(&self.answer.waker), waker);
        self.send();
        lock(&self.answer.response).take().map_or(Poll::Pending, Poll::Ready)
    }

    fn send(&mut self) {
        let Some(request) = &self.unsent else { return };
        let sent = match self.link.raw.availability() {
            Availability::Absent => return,
            Availability::Mismatch(reason) => Err(CallError::Mismatch(reason)),
            Availability::Ready => {
                let (answer, decode) = (self.answer.clone(), self.link.decode.clone());
                let on_reply: raw::OnReply = Arc::new(move |reply| {
                    let reply = reply.map_err(CallError::Lost);
                    answer.give(reply.and_then(|body| decode(body).map_err(CallError::Malformed)));
                });
                let sent = self.link.raw.call(request, on_reply);
                sent.map_err(|error| CallError::Lost(error.to_string()))
            }
        };
        self.unsent = None;
        self._guard = sent.map_err(|error| self.answer.give(Err(error))).ok();
    }
}

impl<S: Service> Future for Call<S> {
    type Output = Result<S::Response, CallError>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Call::poll(self.get_mut(), cx.waker())
    }
}
