//! A blackboard that exists apart from any tree.
//!
//! There is one set of entries, and it moves: whoever works on it takes it out of its store, and
//! puts it back afterwards. So a tick reads and writes as it does on a blackboard of its own.

use std::{
    fmt,
    marker::PhantomData,
    mem,
    ops::{Deref, DerefMut},
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread::{self, ThreadId},
    time::Duration,
};

use spin::mutex::{SpinMutex, SpinMutexGuard};

use crate::{Blackboard, ErrorKind, PortValue, Result, ScopeId, Value};

/// One scope of a blackboard that exists before its trees, outlives them, and serves any thread.
/// Clones mean the same scope. [`Blueprint::instantiate_on`](crate::Blueprint::instantiate_on) puts
/// a tree on it.
///
/// One thread at a time holds the entries, and the others wait in turn. A tick holds them from its
/// start to its end, except where a node [lends](crate::Context::lend) them.
#[derive(Clone)]
pub struct SharedBlackboard {
    scope: ScopeId,
    owned: Arc<OwnedScopes>,
}

/// Scopes that are freed together.
struct OwnedScopes {
    store: Arc<Store>,
    scopes: Vec<ScopeId>,
    /// Their names may lead to its entries.
    _outer: Option<Arc<OwnedScopes>>,
}

struct Store {
    /// A foreign node takes this for each port, and only for an instant. Unlike the standard mutex,
    /// it needs no atomic exchange to unlock.
    queue: SpinMutex<Queue>,
    /// Where threads sleep until their turn.
    waiting: Mutex<()>,
    returned: Condvar,
}

#[derive(Default)]
struct Queue {
    /// While `holder` has them: `None`, or the empty blackboard of its tree.
    entries: Option<Blackboard>,
    holder: Option<ThreadId>,
    /// Threads are served in the order of their tickets, so that a busy tree starves no one.
    next_ticket: u64,
    serving: u64,
    /// Scopes to free once the entries are back.
    dropped: Vec<ScopeId>,
}

impl Store {
    #[inline]
    fn queue(&self) -> SpinMutexGuard<'_, Queue> {
        self.queue.try_lock().unwrap_or_else(|| self.wait_for_queue())
    }

    /// Sleeps between its tries, so that a holder of a lower real-time priority gets to run.
    #[cold]
    fn wait_for_queue(&self) -> SpinMutexGuard<'_, Queue> {
        loop {
            for _ in 0..100 {
                if let Some(queue) = self.queue.try_lock() {
                    return queue;
                }
                std::hint::spin_loop();
            }
            thread::sleep(Duration::from_micros(20));
        }
    }

    /// Waits until this thread is the holder. The caller then moves the entries out.
    #[inline(always)]
    fn acquire(&self) -> Result<SpinMutexGuard<'_, Queue>> {
        thread_local!(static THIS_THREAD: ThreadId = thread::current().id());
        let (this_thread, mut queue) = (Some(THIS_THREAD.with(|id| *id)), self.queue());
        if queue.serving == queue.next_ticket {
            queue.next_ticket += 1;
        } else {
            queue = self.wait_in_turn(queue, this_thread)?;
        }
        queue.holder = this_thread;
        Ok(queue)
    }

    #[cold]
    fn wait_in_turn<'a>(
        &'a self,
        mut queue: SpinMutexGuard<'a, Queue>,
        this_thread: Option<ThreadId>,
    ) -> Result<SpinMutexGuard<'a, Queue>> {
        if queue.holder == this_thread {
            return Err(ErrorKind::BlackboardHeld.into());
        }
        let ticket = queue.next_ticket;
        queue.next_ticket += 1;
        drop(queue);
        let waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.returned.wait_while(waiting, |()| self.queue().serving != ticket));
        Ok(self.queue())
    }

    /// Ends the holder's turn, once the entries are back in `queue`.
    #[inline(always)]
    fn release(&self, mut queue: SpinMutexGuard<'_, Queue>) {
        queue.holder = None;
        queue.serving += 1;
        if queue.serving != queue.next_ticket || !queue.dropped.is_empty() {
            self.hand_on(queue);
        }
    }

    #[cold]
    fn hand_on(&self, mut queue: SpinMutexGuard<'_, Queue>) {
        let removed = queue.free_dropped_scopes();
        drop(queue);
        // A waiter holds this from its look at the queue until it sleeps.
        drop(self.waiting.lock());
        self.returned.notify_all();
        drop(removed);
    }
}

impl Queue {
    /// Gives their values, to drop once this is unlocked: a destructor may use the blackboard.
    fn free_dropped_scopes(&mut self) -> Vec<Value> {
        let mut removed = Vec::new();
        if let Self { entries: Some(entries), holder: None, dropped, .. } = self {
            dropped.drain(..).for_each(|scope| entries.remove_scope(scope, &mut removed));
        }
        removed
    }
}

impl Drop for OwnedScopes {
    fn drop(&mut self) {
        let mut queue = self.store.queue();
        queue.dropped.append(&mut self.scopes);
        let removed = queue.free_dropped_scopes();
        drop(queue);
        drop(removed);
    }
}

impl SharedBlackboard {
    /// The root scope of an empty blackboard.
    pub fn new() -> Self {
        let queue = Queue { entries: Some(Blackboard::new(Arc::default())), ..Queue::default() };
        let store = Arc::new(Store {
            queue: SpinMutex::new(queue),
            waiting: Mutex::new(()),
            returned: Condvar::new(),
        });
        let owned = Arc::new(OwnedScopes { store, scopes: Vec::new(), _outer: None });
        Self { scope: ScopeId::ROOT, owned }
    }

    /// A new scope below this one, like a subtree's. It reaches the root scope as `@key`, and with
    /// `autoremap` it shares every key of this one that does not start with `_`. It is freed with
    /// its last handle and tree.
    ///
    /// # Errors
    /// As [`SharedBlackboard::lock`].
    pub fn child(&self, autoremap: bool) -> Result<Self> {
        let scope = self.lock()?.layout_mut().add_scope(autoremap.then_some(self.scope));
        Ok(self.owning(vec![scope]).at(scope))
    }

    /// Waits for the entries, and holds them until the guard is dropped.
    ///
    /// # Errors
    /// This thread holds them already, and would wait for ever: it has another guard, or is in a
    /// node that has not [lent](crate::Context::lend) them.
    pub fn lock(&self) -> Result<BlackboardGuard<'_>> {
        let entries = self.owned.store.acquire()?.entries.take();
        let mut guard =
            BlackboardGuard { entries, store: &self.owned.store, on_its_thread: PhantomData };
        guard.scope = self.scope;
        Ok(guard)
    }

    /// Runs `work` on the entries if no one has them or waits for them. This is the quickest way to
    /// reach them, but `work` must be short, and must not use this blackboard.
    #[inline(always)]
    pub fn if_free<R>(&self, work: impl FnOnce(&mut Blackboard) -> R) -> Option<R> {
        let mut queue = self.owned.store.queue();
        let is_free = queue.serving == queue.next_ticket;
        let entries = queue.entries.as_mut().filter(|_| is_free)?;
        entries.scope = self.scope;
        Some(work(entries))
    }

    /// As [`SharedBlackboard::if_free`], but it waits for the entries if it must.
    ///
    /// # Errors
    /// As [`SharedBlackboard::lock`].
    #[inline]
    pub fn briefly<R>(&self, mut work: impl FnMut(&mut Blackboard) -> R) -> Result<R> {
        self.if_free(&mut work).map_or_else(|| Ok(work(&mut *self.lock()?)), Ok)
    }

    /// Reads an entry as `T`.
    ///
    /// # Errors
    /// As [`SharedBlackboard::lock`] and [`Blackboard::get`].
    pub fn get<T: PortValue>(&self, key: &str) -> Result<T> {
        self.lock()?.get(key)
    }

    /// Writes an entry. Unlike [`Handle::set`](crate::Handle::set), it does so now, and wakes no tree.
    ///
    /// # Errors
    /// As [`SharedBlackboard::lock`] and [`Blackboard::set`].
    pub fn set(&self, key: &str, value: impl PortValue) -> Result<()> {
        self.lock()?.set(key, value)
    }

    /// The scope in which it looks up keys.
    pub fn scope(&self) -> ScopeId {
        self.scope
    }

    /// A handle to another scope, which must live as long as this one's.
    pub(crate) fn at(&self, scope: ScopeId) -> Self {
        Self { scope, owned: Arc::clone(&self.owned) }
    }

    /// A handle whose last clone frees `scopes`.
    pub(crate) fn owning(&self, scopes: Vec<ScopeId>) -> Self {
        let (store, _outer) = (Arc::clone(&self.owned.store), Some(Arc::clone(&self.owned)));
        Self { scope: self.scope, owned: Arc::new(OwnedScopes { store, scopes, _outer }) }
    }
}

impl Default for SharedBlackboard {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for SharedBlackboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SharedBlackboard(scope {})", self.scope.index())
    }
}

/// The entries of a [`SharedBlackboard`], held by this thread.
pub struct BlackboardGuard<'a> {
    /// `None` only while it is dropped.
    entries: Option<Blackboard>,
    store: &'a Store,
    on_its_thread: PhantomData<*const ()>,
}

impl Deref for BlackboardGuard<'_> {
    type Target = Blackboard;

    fn deref(&self) -> &Blackboard {
        self.entries.as_ref().expect("a guard holds the entries")
    }
}

impl DerefMut for BlackboardGuard<'_> {
    fn deref_mut(&mut self) -> &mut Blackboard {
        self.entries.as_mut().expect("a guard holds the entries")
    }
}

impl Drop for BlackboardGuard<'_> {
    fn drop(&mut self) {
        let mut queue = self.store.queue();
        queue.entries = self.entries.take();
        self.store.release(queue);
    }
}

/// A tree's part in a shared blackboard.
pub(crate) struct Share {
    pub(crate) shared: SharedBlackboard,
    /// Whether the tree holds the entries. It has an empty blackboard otherwise, which keeps its
    /// time and its enums.
    is_held: bool,
}

impl Share {
    pub(crate) fn new(shared: SharedBlackboard) -> Self {
        Self { shared, is_held: false }
    }

    /// Moves the shared entries to the tree's `place`. Tells whether they were there already.
    #[inline(always)]
    pub(crate) fn take(&mut self, place: &mut Blackboard) -> Result<bool> {
        if self.is_held {
            return Ok(true);
        }
        if let Some(entries) = &mut self.shared.owned.store.acquire()?.entries {
            mem::swap(place, entries);
            (place.writes.now, place.scope) = (entries.writes.now, self.shared.scope);
            if !Arc::ptr_eq(&entries.enums, &place.enums) {
                place.enums = Arc::clone(&entries.enums);
            }
        }
        self.is_held = true;
        Ok(false)
    }

    /// Moves them back. Tells whether they were in `place`.
    #[inline(always)]
    pub(crate) fn put_back(&mut self, place: &mut Blackboard) -> bool {
        if !mem::take(&mut self.is_held) {
            return false;
        }
        let store = &self.shared.owned.store;
        let mut queue = store.queue();
        if let Some(entries) = &mut queue.entries {
            mem::swap(place, entries);
            place.writes.now = entries.writes.now;
        }
        store.release(queue);
        true
    }
}
