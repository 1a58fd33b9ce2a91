//! The part of a reload that happens between two ticks.

use std::{mem, sync::Arc};

use super::{Edit, Prepared, Reload, Reloaded, matching::Fate, prepare::EntryChanges};
use crate::{
    Blackboard, Child, Context, NodeId, NodeInfo, Result, State, Status, Tree, Value,
    guards::Guards,
    node::{BranchHooks, Node, Runtime, contain},
    state::{Mode, Reader, Watch, Writer},
};

impl Tree {
    /// Lets `edit` take over. Unchanged nodes go on as they are, changed and removed ones are
    /// halted, and the entries stay.
    ///
    /// Nodes get new numbers, so every observer is removed unless it
    /// [outlasts a reload](crate::Observer::outlasts_reload). Attach logs and viewers anew.
    ///
    /// # Errors
    /// An error or a panic in a node, after which the whole tree has been halted.
    pub fn reload(&mut self, edit: Edit) -> Result<Reload> {
        let base = &edit.0.base;
        if !Arc::ptr_eq(&base.layout, &self.blackboard().layout)
            || !Arc::ptr_eq(&base.blueprint.loaded, &self.blueprint.loaded)
            || base.handle != self.runtime.handle
        {
            return Ok(Reload::Outdated);
        }
        self.runtime.blackboard.writes.now = self.clock().now();
        self.busy_with(|tree| tree.offer(edit)).inspect_err(|error| {
            self.poisoned |= matches!(error.kind(), crate::ErrorKind::Panic(_));
            if let Err(later) = self.halt() {
                log::error!("while halting: {later}");
            }
        })
    }

    fn offer(&mut self, Edit(mut edit): Edit) -> Result<Reload> {
        let converted = match edit.entries.convert(self.blackboard()) {
            Ok(converted) => converted,
            Err(error) => {
                self.runtime.clean_ups.retired.clear();
                return Ok(Reload::Refused(error));
            }
        };
        let (root, heirs) = (&mut self.root, &edit.heirs);
        let mut halted = edit.halted.take();
        let (is_ready, statuses) = contain(&mut self.runtime, NodeId::ROOT, |runtime| {
            if halted.is_none() {
                runtime.clean_ups.retired.clear();
                retire(root, heirs, runtime, halted.insert(Vec::new()))?;
            }
            let is_ready = runtime.clean_ups.pending.iter().all(|it| heirs[it.index()].is_some());
            let mut statuses = Vec::with_capacity(heirs.len());
            if is_ready {
                root.visit(&mut |child| statuses.push(child.status()));
                halt_leaving(root, heirs, runtime, halted.get_or_insert_default())?;
            }
            runtime.hand_over();
            Ok((is_ready, statuses))
        })?;
        edit.halted = halted;
        if !is_ready {
            return Ok(Reload::Waiting(Edit(edit)));
        }
        edit.entries.apply(converted, &mut self.runtime.blackboard);
        self.take_over(edit, &statuses).map(Reload::Done)
    }

    fn take_over(&mut self, mut edit: Box<Prepared>, statuses: &[Status]) -> Result<Reloaded> {
        let Prepared { blueprint, fates, origins, nodes, heirs, branch_hooks, is_wrapped, .. } =
            &mut *edit;
        let (runtime, old) =
            (&mut self.runtime, mem::replace(&mut self.blueprint, blueprint.clone()));
        let observers = runtime.observers.remove_for_reload();
        runtime.watched = !runtime.observers.is_empty();
        runtime.structure = Arc::clone(&blueprint.structure);
        runtime.is_wrapped |= *is_wrapped;
        runtime.clean_ups.start_over(blueprint.nodes().filter(|node| node.is_finally()).count());
        let is_kept = |new: &NodeId| matches!(fates[new.index()], Fate::Kept(_));
        branch_hooks.inherit(&mut runtime.branch_hooks, |old| heirs[old.index()].filter(is_kept));
        mem::swap(&mut runtime.branch_hooks, branch_hooks);

        let mut parts = Vec::new();
        parts.resize_with(heirs.len(), Child::placeholder);
        dismantle(mem::replace(&mut self.root, Child::placeholder()), &mut parts);
        let mut assembly = Assembly {
            parts: &mut parts,
            nodes,
            fates,
            origins,
            statuses,
            hooks: &runtime.branch_hooks,
            reporting: Arc::default(),
            tracks: self.tracked.then_some(runtime.is_wrapped),
            kept: Vec::new(),
        };
        self.root = assembly.child(blueprint.root());
        let (kept, root) = (assembly.kept, &mut self.root);
        // Nodes' own hooks run only now, so that a panic leaves a whole tree to halt.
        let settled = contain(runtime, NodeId::ROOT, |_| {
            root.visit(&mut |child| {
                let new = blueprint.structure.info(child.header.uid);
                if let Fate::Kept(was) | Fate::Carried(was) = fates[new.uid.index()] {
                    if !is_kept(&new.uid) {
                        carry(&mut parts[was.index()], child);
                    }
                    rearrange(child, old.structure.info(was), new, origins);
                }
            });
            Ok(())
        });
        self.find_clean_ups();
        self.keeper.iter_mut().for_each(|keeper| keeper.copy_all_entries());
        self.runtime.wake_at = Some(self.runtime.blackboard.writes.now);
        let (new, halted) = (self.blueprint.clone(), edit.halted.take().unwrap_or_default());
        settled.map(|()| Reloaded {
            old,
            new,
            kept,
            halted,
            observers,
            _remains: Box::new((edit, parts)),
        })
    }
}

fn note_running_leaves(branch: &mut Child, leaves: &mut Vec<NodeId>) {
    branch.visit(&mut |child| {
        if child.status() == Status::Running && child.node.children().is_empty() {
            leaves.push(child.header.uid);
        }
    });
}

/// Halts the outermost `Finally` nodes that have no heir, and keeps them from starting again.
fn retire(
    child: &mut Child,
    heirs: &[Option<NodeId>],
    runtime: &mut Runtime,
    halted: &mut Vec<NodeId>,
) -> Result<()> {
    match child.node.as_finally().filter(|_| heirs[child.header.uid.index()].is_none()) {
        Some(finally) => {
            runtime.clean_ups.retired.push(child.header.uid);
            finally
                .attached()
                .iter_mut()
                .take(1)
                .for_each(|work| note_running_leaves(work, halted));
            finally.detach(&mut Context::new(runtime, &mut child.header))
        }
        None => {
            child.node.children().iter_mut().try_for_each(|it| retire(it, heirs, runtime, halted))
        }
    }
}

fn halt_leaving(
    child: &mut Child,
    heirs: &[Option<NodeId>],
    runtime: &mut Runtime,
    halted: &mut Vec<NodeId>,
) -> Result<()> {
    if heirs[child.header.uid.index()].is_some() {
        return child
            .node
            .children()
            .iter_mut()
            .try_for_each(|it| halt_leaving(it, heirs, runtime, halted));
    }
    let Some(path) = path_to_heir(child, heirs) else {
        return halt_branch(child, runtime, halted);
    };
    // A wrapper is halted without the branch that stays, and without that branch's commands.
    let mut spared = BranchHooks::default();
    spared.inherit(&mut runtime.branch_hooks, |old| heirs[old.index()].map(|_| old));
    let branch = mem::replace(follow(child, &path), Child::placeholder());
    let swept = halt_branch(child, runtime, halted);
    *follow(child, &path) = branch;
    runtime.branch_hooks.inherit(&mut spared, Some);
    swept.and_then(|()| halt_leaving(follow(child, &path), heirs, runtime, halted))
}

fn halt_branch(child: &mut Child, runtime: &mut Runtime, halted: &mut Vec<NodeId>) -> Result<()> {
    note_running_leaves(child, halted);
    let swept = child.sweep(runtime);
    runtime.stop_branch(child.header.uid);
    swept
}

/// The places among their siblings of the first node that has an heir, and of those above it.
fn path_to_heir(child: &mut Child, heirs: &[Option<NodeId>]) -> Option<Vec<usize>> {
    if heirs[child.header.uid.index()].is_some() {
        return Some(Vec::new());
    }
    child.node.children().iter_mut().enumerate().find_map(|(place, below)| {
        let mut path = path_to_heir(below, heirs)?;
        path.push(place);
        Some(path)
    })
}

fn follow<'a>(child: &'a mut Child, path: &[usize]) -> &'a mut Child {
    path.iter().rev().fold(child, |parent, &place| &mut parent.node.children()[place])
}

/// Puts each node at its index, without its children.
fn dismantle(mut child: Child, parts: &mut [Child]) {
    for below in child.node.children() {
        dismantle(mem::replace(below, Child::placeholder()), parts);
    }
    let index = child.header.uid.index();
    parts[index] = child;
}

struct Assembly<'a> {
    parts: &'a mut [Child],
    nodes: &'a mut [Option<Box<dyn Node>>],
    fates: &'a [Fate],
    origins: &'a [Option<NodeId>],
    /// Those of the old nodes, before any was halted.
    statuses: &'a [Status],
    hooks: &'a BranchHooks,
    reporting: Arc<Guards>,
    /// In a tree that tracks its activity, whether it [is wrapped](Runtime::is_wrapped).
    tracks: Option<bool>,
    kept: Vec<NodeId>,
}

impl Assembly<'_> {
    fn child(&mut self, info: NodeInfo<'_>) -> Child {
        let (fate, hollow) = (self.fates[info.uid.index()], || Child::placeholder().node);
        let node = match fate {
            Fate::Kept(old) => mem::replace(&mut self.parts[old.index()].node, hollow()),
            _ => self.nodes[info.uid.index()].take().unwrap_or_else(hollow),
        };
        let reporting = || self.hooks.has_any_in(info).then(|| Arc::clone(&self.reporting));
        let mut child = Child::new(info.uid, node, info.record().guards.clone().or_else(reporting));
        let status = |old: NodeId| self.statuses[old.index()];
        let finished = self.origins[info.uid.index()].map(status).filter(|it| it.is_finished());
        child.header.status = match fate {
            Fate::Kept(old) | Fate::Carried(old) if status(old) == Status::Running => {
                Status::Running
            }
            _ => finished.unwrap_or(Status::Idle),
        };
        if let Some(is_wrapped) = self.tracks.filter(|_| !matches!(fate, Fate::Kept(_))) {
            child.track(info, is_wrapped);
        }
        if !info.is_leaf() {
            let children: Vec<_> = info.children().map(|below| self.child(below)).collect();
            if fate == Fate::New && children.iter().any(|it| it.status() == Status::Running) {
                child.start_above_running();
            }
            child.node.adopt(children);
        } else if child.status() == Status::Running {
            self.kept.push(info.uid);
        }
        child
    }
}

/// Gives `new` what `old` lists. A timer is not left to run out on an old length.
fn carry(old: &mut Child, new: &mut Child) {
    let mut state = State::new(Mode::Saving(Writer::default()));
    state.status = new.status();
    old.node.state(&mut state);
    let is_unknown = state.said.is_unknown;
    let Writer { bytes, objects, timers, watches, .. } = state.into_writer();
    let watches: Vec<_> = watches.iter().map(|&(_, seen)| Watch::having_seen(seen)).collect();
    let mut state = State::new(Mode::Restoring(Reader::of(&bytes, &objects, &timers, &watches)));
    state.status = new.status();
    new.node.state(&mut state);
    if new.status() == Status::Running && (is_unknown || !timers.is_empty()) {
        new.restart();
    }
}

/// Tells a control where its children have gone, if any has moved.
fn rearrange(child: &mut Child, was: NodeInfo<'_>, is: NodeInfo<'_>, origins: &[Option<NodeId>]) {
    let origin = |node: NodeInfo<'_>| origins[node.uid.index()];
    if !is.template().properties.rearranges
        || is.children().map(origin).eq(was.children().map(|it| Some(it.uid)))
    {
        return;
    }
    let before: Vec<_> = was.children().map(NodeInfo::uid).collect();
    let mut moves = vec![None; before.len()];
    for (place, node) in is.children().enumerate() {
        if let Some(Ok(old)) = origin(node).map(|old| before.binary_search(&old)) {
            moves[old] = Some(place);
        }
    }
    child.node.rearrange(&moves);
}

impl EntryChanges {
    /// The value of each retyped entry in its new type.
    fn convert(&self, blackboard: &Blackboard) -> Result<Vec<Option<Value>>> {
        let convert = |&(entry, fixed): &(_, Option<crate::Type>)| {
            let typed = blackboard.value(entry).zip(fixed.filter(|fixed| !fixed.is_text()));
            let converted =
                typed.map(|(value, fixed)| blackboard.convert(value, fixed)).transpose();
            converted.map_err(|reason| blackboard.type_error(entry, reason))
        };
        self.retyped.iter().map(convert).collect()
    }

    fn apply(&mut self, converted: Vec<Option<Value>>, blackboard: &mut Blackboard) {
        let known = blackboard.slots.len();
        mem::swap(&mut blackboard.layout, &mut self.fresh.layout);
        mem::swap(&mut blackboard.enums, &mut self.fresh.enums);
        blackboard.slots.extend(self.fresh.slots.drain(known..));
        for (&(entry, fixed), value) in self.retyped.iter().zip(converted) {
            let slot = &mut blackboard.slots[entry.index()];
            (slot.declared, slot.fixed) = (true, fixed);
            slot.value.change(|own| *own = value.or(own.take()));
        }
        for &(from, to) in &self.moved {
            let slot = &mut blackboard.slots[from.index()];
            if let (Some(value), fixed) = (slot.value.take(), slot.fixed)
                && let Err(error) = blackboard.set_as(to, value, fixed)
            {
                log::warn!("the edit has dropped a value: {error}");
            }
        }
        self.dropped.iter().for_each(|&entry| blackboard.unset(entry));
    }
}
