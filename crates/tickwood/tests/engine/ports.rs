use tickwood::{
    Action, Context, Diagnostic, Direction, Document, InOut, Input, Outcome, Output, PortValue,
    Ports, Result, Status::*,
};

use crate::{Bench, xml};

#[derive(Clone, Debug, PartialEq)]
struct Cell(u8, u8);

impl PortValue for Cell {
    fn parse(text: &str) -> Result<Self, String> {
        match Vec::<u8>::parse(text)?[..] {
            [row, column] => Ok(Self(row, column)),
            _ => Err("expected `row;column`".into()),
        }
    }
}

#[derive(Ports)]
struct Step {
    /// Where it stands.
    from: Input<Cell>,
    #[port(name = "by", default = 1)]
    rows: Input<u8>,
    to: Output<Cell>,
    visited: Option<InOut<Vec<u8>>>,
}

impl Action for Step {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let &Cell(row, column) = self.from.get(cx)?;
        let to = Cell(row + self.rows.get(cx)?, column);
        self.to.set(cx, to)?;
        if let Some(visited) = &mut self.visited {
            visited.update(cx, |rows| rows.push(row))?;
        }
        Ok(Outcome::Success)
    }
}

fn bench() -> Bench {
    let mut bench = Bench::new();
    bench.registry.add_action::<Step>("Step");
    bench
}

fn findings(bench: &Bench, body: &str, subtrees: &str) -> Vec<Diagnostic> {
    let document = Document::from_text(&xml(body, subtrees)).unwrap();
    bench.registry.analyze(&document, None).diagnostics.into_iter().collect()
}

fn codes(bench: &Bench, body: &str) -> Vec<(&'static str, bool)> {
    findings(bench, body, "").iter().map(|finding| (finding.code, finding.is_error())).collect()
}

#[test]
fn fields_declare_their_ports() {
    let model = bench().registry.get("Step").unwrap().model("Step");
    let names: Vec<_> =
        model.ports.iter().map(|port| (port.name.as_str(), port.direction)).collect();
    use Direction::*;
    assert_eq!(names, [("from", Input), ("by", Input), ("to", Output), ("visited", InOut)]);
    assert_eq!(model.ports[0].description, "Where it stands.");
    assert_eq!(model.ports[0].type_name.as_deref(), Some("Cell"));
    assert_eq!(model.ports[1].default.as_deref(), Some("1"));
}

#[test]
fn a_users_type_passes_from_text_through_entries() {
    let mut tree = bench().tree(
        r#"<Sequence>
             <Step from="1;2" to="{at}" visited="{=}"/>
             <Step from=" {at} " by="5" to="{at}" visited="{=}"/>
           </Sequence>"#,
    );
    tree.blackboard_mut().set_text("visited", "9").unwrap();
    assert_eq!(tree.tick().unwrap(), Success);
    assert_eq!(tree.blackboard().get::<Cell>("at").unwrap(), Cell(7, 2));
    assert_eq!(tree.blackboard().get::<Vec<u8>>("visited").unwrap(), [9, 1, 2]);
}

#[test]
fn an_input_follows_its_entry() {
    let mut tree = bench().tree(r#"<Step from="{at}" to="{at}"/>"#);
    let error = tree.tick().unwrap_err().to_string();
    assert!(error.ends_with("in `Step::1`: port `from`: entry `at` has no value"), "{error}");

    tree.blackboard_mut().set("at", Cell(0, 0)).unwrap();
    (0..3).for_each(|_| assert_eq!(tree.tick().unwrap(), Success));
    assert_eq!(tree.blackboard().get::<Cell>("at").unwrap(), Cell(3, 0));
    assert!(tree.blackboard_mut().set("at", 1.5).is_err());
}

#[test]
fn an_enum_names_a_number_in_ports_and_scripts() {
    let mut bench = bench();
    bench.registry.add_enum("FAR", 7);
    let mut tree = bench.tree(r#"<Step from="0;0" by="FAR" to="{at}" _post="far := FAR * 2"/>"#);
    tree.tick().unwrap();
    assert_eq!(tree.blackboard().get::<Cell>("at").unwrap(), Cell(7, 0));
    assert_eq!(tree.blackboard().get::<i32>("far").unwrap(), 14);
}

#[test]
fn the_loader_tells_what_cannot_run_from_what_is_doubtful() {
    let bench = bench();
    assert_eq!(codes(&bench, r#"<Step from="1;2" by="" to="" _description="x"/>"#), []);
    assert_eq!(codes(&bench, r#"<Step from="1"/>"#), [("bad-literal", true)]);
    assert_eq!(codes(&bench, r#"<Step from="1;2" bye="1"/>"#), [("unknown-port", true)]);
    assert_eq!(codes(&bench, r#"<Step from="{a}" by="{a}"/>"#), [("type-clash", true)]);
    assert_eq!(codes(&bench, "<Step/>"), [("missing-port", false)]);
    assert_eq!(codes(&bench, r#"<Step from="1;2" by="2.5"/>"#), [("lossy-literal", false)]);
    assert_eq!(codes(&bench, r#"<Step from="1;2" to="at"/>"#), [("output-literal", false)]);
    assert_eq!(codes(&bench, r#"<Step from="1;2" _skipif="1"/>"#), [("ignored-attribute", false)]);
}

#[test]
fn a_clash_inside_a_subtree_is_reported_once() {
    let subtree = r#"<BehaviorTree ID="S"><Step from="0;0" by="{n}"/></BehaviorTree>"#;
    let body = r#"<Sequence><Step from="{at}"/><SubTree ID="S" n="{at}"/><SubTree ID="S" n="{at}"/></Sequence>"#;
    let found = findings(&bench(), body, subtree);
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].message, "port `by` takes uint8_t, but entry `at` holds Cell");
}

#[test]
fn a_subtree_literal_takes_the_type_of_the_port_that_reads_it() {
    #[derive(tickwood::Inputs)]
    struct Badge {
        code: String,
    }
    let mut bench = Bench::new();
    bench.registry.add_condition_fn("IsBond", |Badge { code }| Ok(code == "007"));
    let subtree = r#"<BehaviorTree ID="S"><IsBond code="{code}"/></BehaviorTree>"#;
    let mut tree = bench.blueprint(r#"<SubTree ID="S" code="007"/>"#, subtree).instantiate();
    assert_eq!(tree.tick().unwrap(), Success);
}

#[test]
fn a_shared_name_with_other_ports_is_an_unknown_node() {
    let mut bench = Bench::new();
    bench.registry.add_action::<Step>("Step").shared_name();
    assert_eq!(codes(&bench, r#"<Step from="1;2"/>"#), []);
    assert_eq!(codes(&bench, r#"<Step from="1;2" gait="trot"/>"#), [("unknown-node", false)]);
    assert_eq!(codes(&bench, "<Step/>"), [("unknown-node", false)]);
    assert!(bench.registry.load_text(&xml("<Step/>", "")).is_err());
}
