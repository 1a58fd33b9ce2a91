//! The built-in nodes: BehaviorTree.CPP's, and a few of our own.

mod at_most_once;
pub(crate) mod blackboard_check;
mod branch;
mod entries;
pub(crate) mod finally;
mod for_each;
mod loops;
mod parallel;
mod reactive;
mod repeat;
mod results;
mod run_once;
mod scripts;
mod sequence;
mod sequence_with_memory;
pub(crate) mod subtree;
mod switch;
mod timers;
mod try_catch;
mod updated;

use crate::Registry;

impl Registry {
    /// A registry of BehaviorTree.CPP's built-in nodes.
    pub fn new() -> Self {
        let mut registry = Self::empty();
        register_controls(&mut registry);
        register_decorators(&mut registry);
        register_leaves(&mut registry);
        for definition in registry.definitions.values_mut() {
            definition.pure();
        }
        registry
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

fn register_controls(registry: &mut Registry) {
    registry
        .add_control::<sequence::Sequence>("Sequence")
        .promise(crate::Promise::ResumesAtChild, |_| true)
        .rearranges()
        .description("Ticks children in order until one fails; resumes at the running child.");
    registry
        .add_control::<sequence::Fallback>("Fallback")
        .promise(crate::Promise::ResumesAtChild, |_| true)
        .rearranges()
        .description("Ticks children in order until one succeeds; resumes at the running child.");
    registry
        .add_control::<sequence::AsyncSequence>("AsyncSequence")
        .rearranges()
        .description("A Sequence that ends the tick after a child that succeeds at once.");
    registry
        .add_control::<sequence::AsyncFallback>("AsyncFallback")
        .rearranges()
        .description("A Fallback that ends the tick after a child that fails at once.");
    registry
        .add_control::<sequence_with_memory::SequenceWithMemory>("SequenceWithMemory")
        .rearranges()
        .description("An AsyncSequence that resumes where it was after a failure or a halt.");
    registry
        .add_control::<reactive::ReactiveSequence>("ReactiveSequence")
        .rearranges()
        .description("A Sequence that starts from its first child on every tick.");
    registry
        .add_control::<reactive::ReactiveFallback>("ReactiveFallback")
        .rearranges()
        .description("A Fallback that starts from its first child on every tick.");
    registry
        .add_control::<parallel::Parallel>("Parallel")
        .rearranges()
        .description("Ticks all children until enough succeed or fail, then halts the rest.");
    registry
        .add_control::<parallel::ParallelAll>("ParallelAll")
        .rearranges()
        .description("Ticks all children until each has finished.");
    registry
        .add_control::<branch::IfThenElse>("IfThenElse")
        .children(2..=3)
        .description("Runs the second child if the first succeeds, and else the third.");
    registry
        .add_control::<branch::WhileDoElse>("WhileDoElse")
        .children(2..=3)
        .description("An IfThenElse that ticks its first child on every tick.");
    registry
        .add_control::<try_catch::TryCatch>("TryCatch")
        .children(2..)
        .description("A Sequence of all children but the last, which runs after a failure.");
    registry
        .add("Finally", finally::definition())
        .description("Runs its first child, and then its second exactly once, also after a halt.");
    for cases in 2..=6 {
        registry
            .add(&format!("Switch{cases}"), switch::definition(cases))
            .description("Ticks the child of the first matching case, or else the last child.");
    }
}

fn register_decorators(registry: &mut Registry) {
    registry
        .add_decorator::<results::Inverter>("Inverter")
        .description("Swaps its child's SUCCESS and FAILURE.");
    registry
        .add_decorator::<results::ForceSuccess>("ForceSuccess")
        .description("Succeeds when its child finishes.");
    registry
        .add_decorator::<results::ForceFailure>("ForceFailure")
        .description("Fails when its child finishes.");
    registry
        .add_decorator::<results::KeepRunningUntilFailure>("KeepRunningUntilFailure")
        .description("Runs its child again and again, until it fails.");
    registry
        .add_decorator::<repeat::Repeat>("Repeat")
        .description("Runs its child until it has succeeded a number of times, or fails.");
    registry
        .add_decorator::<repeat::Retry>("RetryUntilSuccessful")
        .description("Runs its child until it succeeds, or has failed a number of times.");
    registry
        .add_decorator::<run_once::RunOnce>("RunOnce")
        .description("Runs its child once in the life of the tree.");
    registry
        .add_decorator::<at_most_once::AtMostOnce>("AtMostOnce")
        .description("Runs its child, but fails if a resume from a checkpoint could repeat it.")
        .gives_way = true;
    registry
        .add_decorator::<timers::Timeout>("Timeout")
        .description("Halts its child and fails, if the child runs for too long.");
    registry.add_decorator::<timers::Delay>("Delay").description("Waits, then runs its child.");
    registry
        .add_decorator::<scripts::Precondition>("Precondition")
        .description("Starts its child only if a script holds.");
    registry
        .add_decorator::<updated::OnUpdate<true>>("SkipUnlessUpdated")
        .description("Runs its child if an entry was written, and else is SKIPPED.");
    registry
        .add_decorator::<updated::OnUpdate<false>>("WaitValueUpdate")
        .description("Waits until an entry is written, then runs its child.");
    let loops = [
        ("LoopInt", loops::definition::<i32>()),
        ("LoopBool", loops::definition::<bool>()),
        ("LoopDouble", loops::definition::<f64>()),
        ("LoopString", loops::definition::<String>()),
    ];
    for (id, definition) in loops {
        registry
            .add(id, definition)
            .description("Runs its child once for each item of a list, until the child fails.");
    }
    registry
        .add("ForEach", for_each::definition())
        .description("Runs its child once for each item of any list, until the child fails.")
        .gives_way(None);
}

fn register_leaves(registry: &mut Registry) {
    registry.add("AlwaysSuccess", results::always::<true>()).description("Succeeds.");
    registry.add("AlwaysFailure", results::always::<false>()).description("Fails.");
    registry.add_stateful::<timers::Sleep>("Sleep").description("Waits, then succeeds.");
    registry
        .add("Script", scripts::script_definition())
        .description("Runs a script, and succeeds.");
    registry
        .add("ScriptCondition", scripts::condition_definition())
        .description("Succeeds if a script holds.");
    registry
        .add_action::<entries::SetBlackboard>("SetBlackboard")
        .description("Writes a text, or a copy of an entry, to an entry.");
    registry.add("UnsetBlackboard", entries::unset_definition()).description("Removes an entry.");
    registry
        .add_action::<updated::WasEntryUpdated>("WasEntryUpdated")
        .description("Succeeds if an entry was written since this node last asked.");
}
