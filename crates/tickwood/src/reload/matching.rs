//! Which node of an edited tree is which of the old one.
//!
//! Children of paired nodes are paired. Under most nodes a child's place is its meaning. Under one
//! that [rearranges](crate::Definition::rearranges), the two lists are aligned as a diff does. In
//! its place, a branch may have gained or lost wrappers: parents that only one of the trees has.

use std::{cmp::Reverse, collections::BTreeSet, iter};

use crate::{Blueprint, NodeId, NodeInfo, ScopeId, identity::digest};

/// Past this many pairs, the children that differ are not aligned, but only looked up.
const MAX_ALIGNED: usize = 1 << 22;
/// How many nodes below a wrapper may be the branch, and how many pairs of siblings are searched.
const MAX_WRAPPED: usize = 64;
const MAX_SEARCHED: usize = 1 << 12;
/// The likeness from which a node at another depth is the old one: it has the same name, or the
/// same tag and a child in common.
const SAME_BRANCH: u32 = 7;

/// An old node and a new one.
type Pair<'a> = (NodeInfo<'a>, NodeInfo<'a>);

/// Where a new node comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    New,
    /// The old node itself.
    Kept(NodeId),
    /// A control or a decorator with other attributes, which takes on the old one's state.
    Carried(NodeId),
}

pub(super) struct Matching {
    /// By new node.
    pub(super) fates: Vec<Fate>,
    /// By new node, the old one in whose place it stands. It counts as finished if that one had.
    pub(super) origins: Vec<Option<NodeId>>,
    /// By new scope: the old one of its subtree, and whether its names mean what they meant.
    pub(super) scopes: Vec<Option<(ScopeId, bool)>>,
    old: Digests,
    new: Digests,
}

/// By node: a digest of its tag, and one of that with all below it.
struct Digests(Vec<(u64, u64)>);

impl Digests {
    fn of(blueprint: &Blueprint) -> Self {
        let mut all = vec![(0, 0); blueprint.nodes().len()];
        for node in blueprint.nodes().rev() {
            let own = node.signature();
            let parts =
                iter::once(own).chain(node.children().map(|child| all[child.uid.index()].1));
            all[node.uid.index()] = (own, digest(parts.flat_map(u64::to_le_bytes)));
        }
        Self(all)
    }

    fn own(&self, node: NodeInfo<'_>) -> u64 {
        self.0[node.uid.index()].0
    }

    fn whole(&self, node: NodeInfo<'_>) -> u64 {
        self.0[node.uid.index()].1
    }
}

impl Matching {
    pub(super) fn of(old: &Blueprint, new: &Blueprint) -> Self {
        let mut scopes = vec![None; new.scopes().len()];
        scopes[0] = Some((ScopeId::ROOT, true));
        let fates = vec![Fate::New; new.nodes().len()];
        let origins = vec![None; fates.len()];
        let mut matching =
            Self { fates, origins, scopes, old: Digests::of(old), new: Digests::of(new) };
        matching.pair(old.root(), new.root());
        matching
    }

    fn pair(&mut self, was: NodeInfo<'_>, is: NodeInfo<'_>) {
        let (old, new) = self.unwrapped(was, is).unwrap_or((was, is));
        if self.likeness(old, new) > 0 {
            self.origins[is.uid.index()] = Some(was.uid);
            self.inherit(old, new);
        }
    }

    /// The branch that both have, if the edit has added, removed or exchanged its wrappers.
    fn unwrapped<'a>(&self, was: NodeInfo<'a>, is: NodeInfo<'a>) -> Option<Pair<'a>> {
        if self.old.whole(was) == self.new.whole(is) {
            return None;
        }
        // A `Finally` that is removed must halt its work before it cleans up.
        let (olds, news) = (wrapped_by(was, |it| !it.is_finally()), wrapped_by(is, |_| true));
        let direct = self.likeness(was, is);
        let are_exchanged = direct == 0 && is_decorator(was) && is_decorator(is);
        let exchanged = olds.first().copied().zip(news.first().copied()).filter(|_| are_exchanged);
        let pairs = (olds.iter().map(|&old| (old, is)))
            .chain(news.iter().map(|&new| (was, new)))
            .chain(exchanged);
        let rated = pairs.map(|(old, new)| (self.likeness(old, new), (old, new)));
        let better = rated.filter(|(likeness, _)| *likeness >= SAME_BRANCH.max(direct + 1));
        better.min_by_key(|(likeness, _)| Reverse(*likeness)).map(|(_, pair)| pair)
    }

    fn inherit(&mut self, was: NodeInfo<'_>, is: NodeInfo<'_>) {
        let is_same = self.old.own(was) == self.new.own(is)
            && was.template().remapping == is.template().remapping
            && matches!(self.scopes[is.scope_number()], Some((_, true)));
        let (before, after): (Vec<_>, Vec<_>) = (was.children().collect(), is.children().collect());
        let rearranges = is.template().properties.rearranges;
        let fits = rearranges || before.len() == after.len();
        let fate = match () {
            () if fits && is_same => Fate::Kept,
            () if fits && is.is_pure() && !after.is_empty() => Fate::Carried,
            () => return,
        };
        self.fates[is.uid.index()] = fate(was.uid);
        if let (Some(scope), Some(root)) = (was.inner_scope(), after.first()) {
            self.scopes[root.scope_number()] = Some((scope, is_same));
        }
        let pairs = match rearranges {
            true => self.align(&before, &after),
            false => (0..after.len()).map(|place| (place, place)).collect(),
        };
        for (old, new) in pairs {
            self.pair(before[old], after[new]);
        }
    }

    /// Zero for nodes that cannot be paired.
    fn likeness(&self, was: NodeInfo<'_>, is: NodeInfo<'_>) -> u32 {
        let kind = |node: NodeInfo<'_>| (node.kind(), node.is_substituted(), node.is_v3());
        if was.id() != is.id() || kind(was) != kind(is) {
            return 0;
        }
        let has_same_name = was.name() == is.name() && is.name() != is.id();
        let whole = self.old.whole(was) == self.new.whole(is);
        let own = self.old.own(was) == self.new.own(is);
        // Of several edited branches with one tag, the old one is that which shares a child.
        let shares_child = || {
            let is_old = |child| {
                was.children().take(16).any(|it| self.old.whole(it) == self.new.whole(child))
            };
            is.children().take(16).any(is_old)
        };
        let shares = whole || shares_child();
        1 + 16 * u32::from(has_same_name)
            + 8 * u32::from(whole)
            + 3 * (u32::from(own) + u32::from(shares))
    }

    /// The places of the pairs, old and new.
    fn align(&self, before: &[NodeInfo<'_>], after: &[NodeInfo<'_>]) -> Vec<(usize, usize)> {
        let is_equal = |(was, is): &(&NodeInfo<'_>, &NodeInfo<'_>)| {
            self.old.whole(**was) == self.new.whole(**is)
        };
        let head = before.iter().zip(after).take_while(is_equal).count();
        let tail = before[head..]
            .iter()
            .rev()
            .zip(after[head..].iter().rev())
            .take_while(is_equal)
            .count();
        let (old_end, new_end) = (before.len() - tail, after.len() - tail);
        let middle = self.best_order(&before[head..old_end], &after[head..new_end]);
        let mut pairs: Vec<_> = (0..head).map(|place| (place, place)).collect();
        pairs.extend(middle.into_iter().map(|(old, new)| (head + old, head + new)));
        pairs.extend((old_end..before.len()).zip(new_end..));

        // What is left, but stands unchanged elsewhere in the list, was moved.
        let (mut old_taken, mut new_taken) = (vec![false; before.len()], vec![false; after.len()]);
        pairs.iter().for_each(|&(old, new)| (old_taken[old], new_taken[new]) = (true, true));
        let mut left = foldhash::HashMap::<_, Vec<_>>::default();
        for old in (head..old_end).rev().filter(|&old| !old_taken[old]) {
            left.entry(self.old.whole(before[old])).or_default().push(old);
        }
        let moved = (head..new_end).filter(|&new| !new_taken[new]);
        pairs.extend(
            moved.filter_map(|new| Some((left.get_mut(&self.new.whole(after[new]))?.pop()?, new))),
        );
        pairs.extend(self.rewrapped(before, after, &pairs));
        pairs
    }

    /// The pairs, among the children that are in none of `pairs`, that differ by wrappers.
    fn rewrapped(
        &self,
        before: &[NodeInfo<'_>],
        after: &[NodeInfo<'_>],
        pairs: &[(usize, usize)],
    ) -> Vec<(usize, usize)> {
        let mut olds: BTreeSet<_> = (0..before.len()).collect();
        let mut news: BTreeSet<_> = (0..after.len()).collect();
        pairs.iter().for_each(|(old, new)| _ = (olds.remove(old), news.remove(new)));
        if olds.len().saturating_mul(news.len()) > MAX_SEARCHED {
            return Vec::new();
        }
        // A control that may stand for several steps must not count as finished with one of them.
        let is_one_step =
            |outer: NodeInfo<'_>, inner: NodeInfo<'_>, left: &BTreeSet<usize>, at: usize| {
                let upwards = iter::successors(inner.parent(), |node| node.parent());
                upwards.take_while(|node| outer.contains(node.uid)).all(is_decorator)
                    || left.range(at.saturating_sub(1)..=at + 1).count() == 1
            };
        let (mut found, mut free) = (Vec::new(), news.clone());
        for &old in &olds {
            let fits = |&new: &usize| {
                self.unwrapped(before[old], after[new]).is_some_and(|(was, is)| {
                    is_one_step(after[new], is, &olds, old)
                        && is_one_step(before[old], was, &news, new)
                })
            };
            if let Some(new) = free.iter().copied().find(fits) {
                free.remove(&new);
                found.push((old, new));
            }
        }
        found
    }

    /// The pairs in the same order whose likeness adds up to the most.
    fn best_order(&self, before: &[NodeInfo<'_>], after: &[NodeInfo<'_>]) -> Vec<(usize, usize)> {
        if before.len().saturating_mul(after.len()) > MAX_ALIGNED {
            return Vec::new();
        }
        let at = |old: usize, new: usize| old * (after.len() + 1) + new;
        let mut best = vec![0; at(before.len() + 1, 0)];
        for old in (0..before.len()).rev() {
            for new in (0..after.len()).rev() {
                let paired = self.likeness(before[old], after[new]) + best[at(old + 1, new + 1)];
                best[at(old, new)] = paired.max(best[at(old + 1, new)]).max(best[at(old, new + 1)]);
            }
        }
        let (mut old, mut new, mut pairs) = (0, 0, Vec::new());
        while old < before.len() && new < after.len() {
            let (likeness, most) = (self.likeness(before[old], after[new]), best[at(old, new)]);
            if likeness > 0 && likeness + best[at(old + 1, new + 1)] == most {
                pairs.push((old, new));
                (old, new) = (old + 1, new + 1);
            } else if best[at(old + 1, new)] == most {
                old += 1;
            } else {
                new += 1;
            }
        }
        pairs
    }
}

fn is_decorator(node: NodeInfo<'_>) -> bool {
    node.children().take(2).count() == 1
}

/// The nodes below `outer`, nearest first, that would mean the same in its place. That leaves out
/// subtrees' nodes, clean-ups, and the children of a node that `may_wrap` turns down.
fn wrapped_by(outer: NodeInfo<'_>, may_wrap: fn(NodeInfo<'_>) -> bool) -> Vec<NodeInfo<'_>> {
    let setting = |node: NodeInfo<'_>| (node.scope_number(), node.is_in_clean_up());
    let (mut nodes, mut next) = (vec![outer], 0);
    while let Some(&node) = nodes.get(next) {
        let room = if may_wrap(node) { MAX_WRAPPED + 1 - nodes.len() } else { 0 };
        nodes.extend(node.children().filter(|&it| setting(it) == setting(outer)).take(room));
        next += 1;
    }
    nodes.split_off(1)
}
