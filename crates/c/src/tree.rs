//! Trees.

use std::ffi::c_char;
use std::time::Duration;

use serde_json::json;
use tickwood::{
    Blackboard, Clock, Diagnostic, Document, Interceptor, Json, NodeInfo, Observer, ObserverId,
    Outcome, Registry, SharedBlackboard, SharedTree, Status, Transition, Tree,
};
use tickwood_monitor::Outline;
use tickwood_plugin::raw::nanoseconds;
use tickwood_replay::Recorder;

use crate::call::{Text, User, answers, frees, guarded, makes, succeeds};

pub(crate) type Detach = Box<dyn FnOnce(&mut Tree)>;

/// `tickwood_tree`. The tree is dropped first, so that its last halt is recorded.
pub(crate) struct Hosted {
    pub(crate) tree: SharedTree,
    pub(crate) monitors: Vec<Option<Detach>>,
    hooks: Hooks,
    follower: Option<ObserverId<Hooks>>,
    _recorder: Option<Recorder>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Hooks {
    user: User,
    now_ns: extern "C" fn(User) -> u64,
    transition: extern "C" fn(User, u32, u32),
    intercepts: extern "C" fn(User) -> bool,
    intercept: extern "C" fn(User, u32, u32, bool) -> u32,
    wants_halt: extern "C" fn(User) -> bool,
}

#[repr(C)]
struct Tick {
    status: u32,
    failed_node: u32,
    wake_ns: u64,
}

impl Clock for Hooks {
    fn now(&self) -> Duration {
        Duration::from_nanos((self.now_ns)(self.user))
    }
}

impl Observer for Hooks {
    fn transition(&mut self, change: &Transition<'_>) {
        (self.transition)(self.user, change.node.uid().get(), change.to as u32);
    }

    fn interceptor(&mut self) -> Option<&mut dyn Interceptor> {
        (self.intercepts)(self.user).then_some(self)
    }
}

impl Hosted {
    /// Tells whether the host waits to halt the tree, which it cannot do during a tick.
    pub(crate) fn wants_halt(&self) -> impl Fn() -> bool + Send + use<> {
        let Hooks { user, wants_halt, .. } = self.hooks;
        move || wants_halt(user)
    }
}

impl Hooks {
    fn ask(&self, node: NodeInfo<'_>, status: Status, after: bool) -> Option<Outcome> {
        let answer = (self.intercept)(self.user, node.uid().get(), status as u32, after);
        Outcome::try_from(*Status::ALL.get(answer as usize)?).ok()
    }
}

impl Interceptor for Hooks {
    fn before_node(&mut self, node: NodeInfo, now: Status, _: &mut Blackboard) -> Option<Outcome> {
        self.ask(node, now, false)
    }

    fn after_node(&mut self, node: NodeInfo, now: Status, _: &mut Blackboard) -> Option<Outcome> {
        self.ask(node, now, true)
    }
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_new(
    registry: &Registry,
    document: &Document,
    tree_id: Text,
    board: &SharedBlackboard,
    hooks: &Hooks,
    recording: Text,
) -> Option<Box<Hosted>> {
    makes(|| {
        // A log that breaks off, or a second error during a halt, is told of nowhere else.
        let filter = env_logger::Env::new().filter_or("TICKWOOD_LOG", "tickwood=warn");
        let _ = env_logger::try_init_from_env(filter);
        let blueprint = registry.load(document, tree_id.optional().as_deref())?;
        let (tree, recorder) = match recording.optional() {
            Some(file) => Recorder::start_on(document, &blueprint, board, &*file)
                .map(|(tree, recorder)| (tree, Some(recorder)))?,
            None => (blueprint.instantiate_on(board)?, None),
        };
        let mut tree = tree.with_clock(*hooks);
        let follower = Some(tree.lock()?.observe(*hooks));
        Ok(Hosted { tree, monitors: Vec::new(), hooks: *hooks, follower, _recorder: recorder })
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_free(hosted: Option<Box<Hosted>>) {
    frees(hosted);
}

fn describe(node: NodeInfo<'_>) -> Json {
    let attributes = node.attributes().iter();
    let attributes: Json = attributes.map(|given| (&given.name, given.value.as_str())).collect();
    json!({
        "id": node.id(),
        "name": node.name(),
        "path": node.path(),
        "kind": node.kind().as_str(),
        "parent": node.parent().map_or(0, |parent| parent.uid().get()),
        "scope": node.scope_number(),
        "substituted": node.is_substituted(),
        "attributes": attributes,
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_describe(hosted: &mut Hosted) -> *const c_char {
    answers(|| {
        let blueprint = hosted.tree.lock()?.blueprint().clone();
        let warnings: Json = blueprint.warnings().iter().map(Diagnostic::to_string).collect();
        let nodes: Json = blueprint.nodes().map(describe).collect();
        Ok(json!({ "id": blueprint.tree_id(), "warnings": warnings, "nodes": nodes }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_xml(hosted: &mut Hosted) -> *const c_char {
    answers(|| Ok(Outline::from(hosted.tree.lock()?.blueprint()).to_xml()))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_board(
    hosted: &mut Hosted,
    scope: usize,
) -> Option<Box<SharedBlackboard>> {
    makes(|| Ok(hosted.tree.blackboard(scope).ok_or("the tree has no such scope")?))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_tick(hosted: &mut Hosted, result: &mut Tick) -> bool {
    succeeds(|| {
        *result = Tick { status: Status::Idle as u32, failed_node: 0, wake_ns: u64::MAX };
        let mut tree = hosted.tree.lock()?;
        let status = tree.tick().inspect_err(|error| {
            result.failed_node = error.node().map_or(0, |node| node.get());
        })?;
        result.status = status as u32;
        result.wake_ns = tree.next_wakeup().map_or(u64::MAX, nanoseconds);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_halt(hosted: &mut Hosted) -> bool {
    succeeds(|| Ok(hosted.tree.halt()?))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_is_cleaning_up(hosted: &mut Hosted) -> bool {
    guarded(|| Ok(hosted.tree.lock()?.is_cleaning_up()))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_follow(hosted: &mut Hosted, follow: bool) -> bool {
    succeeds(|| {
        let mut tree = hosted.tree.lock()?;
        if let Some(follower) = hosted.follower.take() {
            tree.remove_observer(follower);
        }
        hosted.follower = follow.then(|| tree.observe(hosted.hooks));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tickwood_tree_statuses(
    hosted: &mut Hosted,
    out: *mut u8,
    count: usize,
) -> bool {
    succeeds(|| {
        let statuses = hosted.tree.lock()?.statuses();
        // SAFETY: the header demands room for so many.
        let out = unsafe { std::slice::from_raw_parts_mut(out, count) };
        out.iter_mut().zip(statuses).for_each(|(place, status)| *place = status as u8);
        Ok(())
    })
}
