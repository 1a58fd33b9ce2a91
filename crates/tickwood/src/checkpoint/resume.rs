//! Making a new tree what a checkpoint says.

use super::{
    Checkpoint, CheckpointError,
    file::{StoredNode, shape},
};
use crate::{
    Blueprint, Child, Error, NodeId, Object, Result, State, Status, Tree, Value,
    identity::Labels,
    node::{Runtime, contain},
    state::{Mode, Reader, Watch, Writer},
};

impl Checkpoint {
    /// Makes sure that `blueprint` is the tree that ran. Layout and comments may differ.
    ///
    /// # Errors
    /// It names the first node that differs.
    pub fn check(&self, blueprint: &Blueprint) -> Result<(), CheckpointError> {
        let changed = |what| Err(CheckpointError::ChangedTree(what));
        if self.tree != blueprint.tree_id() {
            return changed(format!("it was `{}`, and is `{}`", self.tree, blueprint.tree_id()));
        }
        let labels = Labels::of(blueprint);
        let now = shape(blueprint, &labels);
        let mut pairs = blueprint.nodes().zip(now.iter().zip(&self.shape));
        match pairs.find(|(_, (is, was))| is != was) {
            None if now.len() == self.shape.len() => Ok(()),
            None => changed("it has other nodes".into()),
            Some((node, (is, was))) => {
                let what = match () {
                    () if is.has_tag_of(was) => "has more or fewer children".to_owned(),
                    () if is.0 == was.0 => "has other attributes".to_owned(),
                    () => format!("stands where `{}` stood", was.0.escape_debug()),
                };
                changed(format!("`{}` ({}) {what}", labels.path(node), node.span()))
            }
        }
    }
}

impl Tree {
    /// Gives a new tree the place, the counters, the timers and the entries of `checkpoint`. Its
    /// timers count on from now, so set the clock first.
    ///
    /// A node that was RUNNING goes on if it [lists its state](State), and else starts again. If the
    /// run had finished, the next tick only gives its result.
    ///
    /// # Errors
    /// The tree has been ticked or [has changed](Checkpoint::check), or an entry cannot be brought
    /// back; the tree is then as it was. Or a node cannot read its state; it then refuses to tick.
    pub fn resume(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        if self.ticked || self.is_cleaning_up() {
            return Err(CheckpointError::Ticked);
        }
        checkpoint.check(self.blueprint())?;
        let mut blackboard = self.blackboard().clone();
        blackboard.writes.now = self.clock().now();
        for entry in &checkpoint.entries {
            entry.restore(self.blueprint(), &mut blackboard)?;
        }
        self.runtime.blackboard = blackboard;

        let (root, blank) = (&mut self.root, StoredNode::default());
        let mut stored = checkpoint.nodes.iter().peekable();
        let restored = contain(&mut self.runtime, NodeId::ROOT, |runtime| {
            let mut result = Ok(());
            root.visit(&mut |child| {
                let own = stored.next_if(|it| it.index == child.header.uid.index());
                if result.is_ok() {
                    result = restore(child, own.unwrap_or(&blank), runtime);
                }
            });
            runtime.hand_over();
            result
        });
        self.poisoned |= restored.is_err();
        restored?;
        self.find_clean_ups();
        (self.ticked, self.unfinished, self.ending) = (true, true, checkpoint.ending);
        Ok(())
    }
}

fn restore(child: &mut Child, stored: &StoredNode, runtime: &mut Runtime) -> Result<()> {
    let now = runtime.blackboard.writes.now;
    let mut numbers = Writer::default();
    stored.fields.iter().for_each(|&number| numbers.number(number));
    let objects: Vec<_> =
        stored.values.iter().map(|it| Value::Object(Object::new(it.clone()))).collect();
    let timers: Vec<_> = stored.timers.iter().map(|&left| now.saturating_add(left)).collect();
    let watches: Vec<_> = stored.seen.iter().copied().map(Watch::having_seen).collect();
    let mut state =
        State::new(Mode::Restoring(Reader::of(&numbers.bytes, &objects, &timers, &watches)));
    (state.status, state.is_checkpoint) = (stored.status, true);
    child.node.state(&mut state);

    let uid = child.header.uid;
    let has_rest =
        matches!(&state.mode, Mode::Restoring(rest) if rest.bytes.len() + rest.objects.len() > 0);
    // A stand-in, as in a replay, has no use for the state of the leaf that ran.
    let node = runtime.structure.info(uid);
    let lists_less = has_rest && !node.is_substituted() && node.sensor_answers().is_none();
    if let Some(why) = state.fault.or(lists_less.then(|| "it lists less than it saved".into())) {
        return Err(runtime.place(Error::other(format!("cannot bring back its state: {why}")), uid));
    }
    runtime.set_status(&mut child.header, stored.status);
    if stored.status == Status::Running && (stored.restarts || state.said.is_unknown) {
        child.restart();
    }
    Ok(())
}
