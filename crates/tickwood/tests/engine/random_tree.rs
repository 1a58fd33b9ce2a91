//! Seeded random trees of built-in and Navigation2 nodes, over the leaves `A`, `B` and `C`.

use fastrand::Rng;

/// Each with its least and most children.
const CONTROLS: [(&str, usize, usize); 20] = [
    ("Sequence", 1, 3),
    ("Fallback", 1, 3),
    ("AsyncSequence", 2, 2),
    ("AsyncFallback", 2, 2),
    ("SequenceWithMemory", 2, 3),
    ("ReactiveSequence", 2, 3),
    ("ReactiveFallback", 2, 3),
    ("Parallel", 2, 2),
    (r#"Parallel success_count="1" failure_count="2""#, 2, 3),
    ("ParallelAll", 2, 2),
    ("IfThenElse", 2, 3),
    ("WhileDoElse", 2, 3),
    (r#"TryCatch catch_on_halt="true""#, 2, 3),
    (r#"Switch2 variable="{n}" case_1="0" case_2="1""#, 3, 3),
    ("PipelineSequence", 2, 3),
    ("NonblockingSequence", 2, 2),
    ("RecoveryNode", 2, 2),
    ("RoundRobin", 2, 3),
    (r#"RoundRobin wrap_around="true""#, 2, 2),
    (r#"PersistentSequence current_child_idx="{place}""#, 2, 2),
];

const DECORATORS: [&str; 12] = [
    "Inverter",
    "ForceSuccess",
    "ForceFailure",
    "KeepRunningUntilFailure",
    "RunOnce",
    "SingleTrigger",
    r#"Repeat num_cycles="2""#,
    r#"RetryUntilSuccessful num_attempts="2""#,
    r#"Precondition if="n != 1" else="SKIPPED""#,
    r#"SkipUnlessUpdated entry="n""#,
    r#"WaitValueUpdate entry="n""#,
    r#"LoopInt queue="4;5""#,
];

const TIMED: [&str; 4] = [
    r#"Timeout msec="15""#,
    r#"Timeout msec="30""#,
    r#"Delay delay_msec="20""#,
    r#"RateController hz="40""#,
];

const LEAVES: [&str; 9] = [
    "A",
    "A",
    "B",
    "B",
    "C",
    "C",
    "AlwaysFailure",
    r#"WasEntryUpdated entry="n""#,
    r#"ScriptCondition code="n == 1""#,
];

const CONDITIONS: [&str; 7] = [
    r#"_skipIf="n == 1""#,
    r#"_while="n != 2""#,
    r#"_failureIf="n == 2""#,
    r#"_onSuccess="n = n == 3 ? 0 : n + 1""#,
    r#"_post="n = n == 3 ? 0 : n + 1""#,
    r#"_onFailure="n = n == 3 ? 0 : n + 1""#,
    r#"_onHalted="n = 3 - n""#,
];

/// A file whose tree has at most `depth` levels above its leaves. Its entries `n` and `place` must
/// start as 0; `n` then stays below 4.
pub(crate) fn random_tree(rng: &mut Rng, depth: usize, timed: bool) -> String {
    format!(
        r#"<root BTCPP_format="4"><BehaviorTree>{}</BehaviorTree></root>"#,
        node(rng, depth, timed)
    )
}

fn node(rng: &mut Rng, depth: usize, timed: bool) -> String {
    let (tag, children) = match if depth == 0 { rng.usize(..2) } else { rng.usize(1..12) } {
        0 if timed && rng.bool() => (r#"Sleep msec="20""#, 0),
        0 | 1 => (rng.choice(LEAVES).unwrap(), 0),
        2 | 3 if timed => (rng.choice(TIMED).unwrap(), 1),
        2..=4 => (rng.choice(DECORATORS).unwrap(), 1),
        _ => rng.choice(CONTROLS).map(|(tag, least, most)| (tag, rng.usize(least..=most))).unwrap(),
    };
    let condition = if rng.usize(..5) < 2 { rng.choice(CONDITIONS).unwrap() } else { "" };
    let below: String = (0..children).map(|_| node(rng, depth - 1, timed)).collect();
    format!("<{tag} {condition}>{below}</{}>", tag.split(' ').next().unwrap())
}
