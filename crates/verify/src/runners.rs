//! Shares attempts among threads. Their outcomes, and so the whole search, are the same however
//! many threads there are.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use tickwood::Diagnostic;

use crate::{
    attempt::{Attempt, Outcome, Runner},
    subject::Subject,
    trail::Trails,
};

/// The attempts times the nodes for which another thread is worth starting.
const WORK_PER_THREAD: usize = 4096;
/// So many leaves that no attempt has to run again cost as much as one other node.
const RESUMABLE_PER_NODE: usize = 16;
/// As much as a main thread has, for deep trees.
const STACK_BYTES: usize = 8 << 20;

pub(crate) struct Runners<'a> {
    pub(crate) main: Runner<'a>,
    /// One for each further thread, made when it is first needed.
    others: Vec<Runner<'a>>,
    threads: usize,
    /// How many entries a new tree has.
    entries: usize,
    /// What one attempt costs, in nodes.
    cost: usize,
}

impl<'a> Runners<'a> {
    pub(crate) fn new(subject: &'a Subject) -> Result<Self, Diagnostic> {
        let main = Runner::new(subject)?;
        let (threads, entries) = (subject.options.threads.get(), entries(&main));
        let resumable = subject.resumable.iter().filter(|&&it| it).count();
        let cost = subject.blueprint.nodes().len() - resumable + resumable / RESUMABLE_PER_NODE;
        Ok(Self { main, others: Vec::new(), threads, entries, cost })
    }

    /// The outcomes, in order, at least up to the first that ends the search.
    pub(crate) fn run(&mut self, attempts: &[Attempt], trails: &Trails) -> Vec<Outcome> {
        let work = attempts.len().saturating_mul(self.cost);
        let threads = self.threads.min(attempts.len()).min(work / WORK_PER_THREAD);
        if threads > 1 && self.have_same_entries() {
            let outcomes = self.run_on(threads, attempts, trails);
            if self.have_same_entries() {
                return outcomes;
            }
            // After an error, the main tree may be unfit to run the earlier attempts again.
            if let Ok(fresh) = Runner::new(self.main.subject) {
                self.others.push(std::mem::replace(&mut self.main, fresh));
            }
        }
        self.run_on(1, attempts, trails)
    }

    /// Each tree numbers the keys that are first named in a tick in its own way. From then on one
    /// tree cannot read another's snapshots.
    fn have_same_entries(&self) -> bool {
        self.others.iter().chain([&self.main]).all(|runner| entries(runner) == self.entries)
    }

    fn run_on(&mut self, threads: usize, attempts: &[Attempt], trails: &Trails) -> Vec<Outcome> {
        while self.others.len() + 1 < threads
            && let Ok(runner) = Runner::new(self.main.subject)
        {
            self.others.push(runner);
        }
        let next = AtomicUsize::new(0);
        let work = |runner: &mut Runner<'_>| {
            let mut outcomes = Vec::new();
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(attempt) = attempts.get(index)
            {
                let outcome = runner.run(attempt, trails);
                if outcome.ends_search() {
                    next.store(attempts.len(), Ordering::Relaxed);
                }
                outcomes.push((index, outcome));
            }
            outcomes
        };
        let mut outcomes = thread::scope(|scope| {
            // Whatever a thread that cannot be started would have done is left to the others.
            let started = self.others.iter_mut().take(threads - 1).filter_map(|runner| {
                let thread = thread::Builder::new().stack_size(STACK_BYTES);
                thread.spawn_scoped(scope, || work(runner)).ok()
            });
            let started: Vec<_> = started.collect();
            let mut outcomes = work(&mut self.main);
            for thread in started {
                outcomes.extend(thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            }
            outcomes
        });
        outcomes.sort_by_key(|(index, _)| *index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// Gives the main runner what the others have noticed on their way.
    pub(crate) fn gather(&mut self) {
        for mut other in self.others.drain(..) {
            self.main.monitor().gather(other.monitor());
            let unset = &mut other.decisions.lock().unset_inputs;
            self.main.decisions.lock().unset_inputs.append(unset);
        }
    }
}

fn entries(runner: &Runner<'_>) -> usize {
    runner.tree.blackboard().entries().count()
}
