//! The ways in which a node can finish, as far as the file alone tells.

use tickwood::Outcome;
use tickwood::xml::Element;

bitflags::bitflags! {
    /// A set of results. It errs on the side of holding too many.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Endings: u8 {
        const NEVER = 0;
        const SUCCESS = 1;
        const FAILURE = 2;
        const SKIPPED = 4;
    }
}

impl Endings {
    /// Whether a parent that waits for `result` can move on. It does so after a skip too.
    pub(crate) fn can_pass(self, result: Self) -> bool {
        self.intersects(result | Self::SKIPPED)
    }

    pub(crate) fn outcomes(self) -> impl Iterator<Item = Outcome> {
        let both = [(Self::SUCCESS, Outcome::Success), (Self::FAILURE, Outcome::Failure)];
        both.into_iter()
            .filter_map(move |(ending, outcome)| self.intersects(ending).then_some(outcome))
    }

    /// Exchanges success and failure for what a decorator makes of them.
    fn map(self, on_success: Self, on_failure: Self) -> Self {
        let when = |result, then| if self.intersects(result) { then } else { Self::NEVER };
        (self & Self::SKIPPED) | when(Self::SUCCESS, on_success) | when(Self::FAILURE, on_failure)
    }

    /// How `node` can end, given how its children can.
    pub(crate) fn of(node: &Element, children: &[Self]) -> Self {
        let (success, failure, never) = (Self::SUCCESS, Self::FAILURE, Self::NEVER);
        match (node.id.as_str(), children) {
            ("AlwaysSuccess" | "Script" | "Sleep" | "UnsetBlackboard", []) => success,
            ("SetBlackboard", [])
                if node.attribute("value").is_some_and(|value| !value.value.contains('{')) =>
            {
                success
            }
            ("AlwaysFailure", []) => failure,
            (_, []) => success | failure,
            ("Inverter", [child]) => child.map(failure, success),
            ("ForceSuccess", [child]) => child.map(success, success),
            ("ForceFailure", [child]) => child.map(failure, failure),
            ("KeepRunningUntilFailure", [child]) => child.map(never, failure),
            ("Repeat", [child]) if count(node) == Some(-1) => child.map(never, failure),
            ("RetryUntilSuccessful", [child]) if count(node) == Some(-1) => {
                child.map(success, never)
            }
            ("Repeat", [child]) => *child | success,
            ("RetryUntilSuccessful" | "Timeout", [child]) => *child | failure,
            ("Delay" | "AtMostOnce", [child]) => *child,
            ("Finally", [work, clean_up]) if *work != never => {
                let passed_on = if clean_up.can_pass(success) { *work } else { never };
                passed_on | (*clean_up & failure)
            }
            ("Finally", [_, _]) => never,
            (id, _) => result_that_moves_on(id)
                .map_or(Self::all(), |result| Self::in_turn(children, result)),
        }
    }

    /// How a node ends that ticks `children` in turn for as long as they give `result`.
    fn in_turn(children: &[Self], result: Self) -> Self {
        let mut endings = Self::NEVER;
        for child in children {
            endings |= *child - result - Self::SKIPPED;
            if !child.can_pass(result) {
                return endings;
            }
        }
        let all_skip = children.iter().all(|child| child.intersects(Self::SKIPPED));
        endings | result | if all_skip { Self::SKIPPED } else { Self::NEVER }
    }

    /// Adds the results that `node`'s preconditions can give in its place.
    pub(crate) fn with_preconditions(self, node: &Element) -> Self {
        node.attributes.iter().fold(self, |endings, attribute| match attribute.name.as_str() {
            "_successIf" => endings | Self::SUCCESS,
            "_failureIf" => endings | Self::FAILURE,
            "_skipIf" | "_while" => endings | Self::SKIPPED,
            _ => endings,
        })
    }
}

/// The result after which a sequence or fallback ticks its next child.
pub(crate) fn result_that_moves_on(id: &str) -> Option<Endings> {
    match id {
        "Sequence" | "SequenceWithMemory" | "ReactiveSequence" | "AsyncSequence"
        | "PipelineSequence" => Some(Endings::SUCCESS),
        "Fallback" | "ReactiveFallback" | "AsyncFallback" => Some(Endings::FAILURE),
        _ => None,
    }
}

/// How often a `Repeat` or `RetryUntilSuccessful` runs its child, if that is a literal.
pub(crate) fn count(node: &Element) -> Option<i32> {
    let port = match node.id.as_str() {
        "Repeat" => "num_cycles",
        "RetryUntilSuccessful" => "num_attempts",
        _ => return None,
    };
    node.attribute(port)?.value.trim().parse().ok()
}
