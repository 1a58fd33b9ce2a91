//! Building a tree's nodes.

use tickwood::{
    Child, Context, Control, Decorator, Definition, Error, Leaf, Result, Setup, Status, Status::*,
};

use crate::{Bench, Journal};

/// A node of any kind, which cannot be built if an entry has its name.
struct Noted(Journal, String);

impl Noted {
    fn build(journal: &Journal) -> impl Fn(&mut Setup) -> Result<Self> + use<> {
        let journal = journal.clone();
        move |setup| {
            let name = setup.node().name();
            if let Ok(why) = setup.blackboard_mut().get::<String>(name) {
                return Err(Error::other(why));
            }
            if name == "spoiler" {
                setup.blackboard_mut().set("arm", "no arm is fitted".to_owned())?;
            }
            journal.note(name);
            Ok(Self(journal.clone(), name.to_owned()))
        }
    }
}

impl Drop for Noted {
    fn drop(&mut self) {
        self.0.note(format!("drop {}", self.1));
    }
}

impl Leaf for Noted {
    fn tick(&mut self, _: &mut Context) -> Result<Status> {
        Ok(Success)
    }
}

impl Decorator for Noted {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        child.tick(cx)
    }
}

impl Control for Noted {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        children[0].tick(cx)
    }
}

fn bench() -> Bench {
    let mut bench = Bench::new();
    bench.registry.add("L", Definition::try_leaf(Vec::new(), Noted::build(&bench.journal)));
    bench.registry.add("D", Definition::try_decorator(Vec::new(), Noted::build(&bench.journal)));
    bench.registry.add("C", Definition::try_control(Vec::new(), Noted::build(&bench.journal)));
    bench
}

const SPOILED: &str =
    r#"<C name="spoiler"><Drive/><D name="arm"><L name="grip"/></D><L name="last"/></C>"#;

#[test]
fn parents_are_built_before_their_children() {
    let bench = bench();
    let mut tree = bench.tree(r#"<C name="a"><D name="b"><L name="c"/></D><L name="d"/></C>"#);
    assert_eq!(bench.journal.take(), ["a", "b", "c", "d"]);
    assert_eq!(tree.tick().unwrap(), Success);
}

#[test]
fn a_node_that_cannot_be_built_is_named_and_the_earlier_ones_are_dropped() {
    let bench = bench();
    let error = bench.blueprint(SPOILED, "").try_instantiate().unwrap_err();
    assert!(error.to_string().ends_with("in `arm`: no arm is fitted"), "{error}");
    assert_eq!(bench.journal.take(), ["spoiler", "drop spoiler"]);
}

#[test]
fn a_tree_that_is_not_whole_never_runs() {
    let bench = bench();
    let mut tree = bench.tree(SPOILED);
    for _ in 0..2 {
        assert!(tree.tick().unwrap_err().to_string().ends_with("in `arm`: no arm is fitted"));
    }
    assert_eq!(tree.statuses(), [Idle; 5]);
    assert_eq!(bench.journal.take(), ["spoiler"]);
}

#[test]
fn a_hook_replaces_wraps_or_refuses_each_leaf() {
    let bench = bench();
    let blueprint =
        bench.blueprint(r#"<Sequence><Drive name="a"/><Drive name="b"/></Sequence>"#, "");
    let stand_in = Noted::build(&bench.journal);
    let tree = blueprint.instantiate_with(|setup, usual| match setup.node().name() {
        "a" => Ok(Some(Box::new(stand_in(setup)?))),
        _ => usual.build_leaf(setup).map(Some),
    });
    assert_eq!(tree.unwrap().tick().unwrap(), Running);
    assert_eq!(bench.journal.take(), ["a", "start b", "halt b", "drop a"]);

    let error = blueprint.instantiate_with(|_, _| Err(Error::other("no"))).unwrap_err();
    assert_eq!(error.path(), Some("a"));
}
