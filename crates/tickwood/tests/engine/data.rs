//! Fields, items and `ForEach`.

use serde_json::json;
use tickwood::Status::{Failure, Running, Success};
use tickwood::{Json, PortValue, Query, Registry, ScopeId, Script, Status, Tree, Value};

use crate::{Bench, xml};

/// Has no JSON to fall back on.
#[derive(Clone, Debug)]
struct Squares;

impl PortValue for Squares {
    fn parse(_: &str) -> Result<Self, String> {
        Ok(Self)
    }

    fn query(&self, query: Query<'_>) -> Result<Value, String> {
        query.of_list(1 << 30, |place, rest| (place as i64 * place as i64).query(rest))
    }
}

fn evaluate(code: &str) -> Result<Json, String> {
    let mut tree = Bench::new().tree("<AlwaysSuccess/>");
    let blackboard = tree.blackboard_mut();
    let entries = json!({
        "goals": [{"x": 1.5, "tags": ["a", "b"]}, {"x": 4, "true": null}],
        "order": r#"{"id": 7, "ship to": "dock"}"#,
        "one": "1", "len": 3, "word": "abc",
    });
    blackboard.import_json(ScopeId::ROOT, &entries).unwrap();
    blackboard.set("scan", vec![0.5, f64::INFINITY]).unwrap();
    blackboard.set("squares", Squares).unwrap();
    let script = Script::compile(code, blackboard, ScopeId::ROOT).map_err(|it| it.to_string())?;
    script.evaluate(blackboard).map(|value| value.to_json()).map_err(|it| it.to_string())
}

#[test]
fn scripts_read_fields_items_and_lengths() {
    for (code, expected) in [
        ("goals[0].x", json!(1.5)),
        ("goals[-1].x", json!(4)),
        ("-goals[len(goals) - 1].x * 2", json!(-8.0)),
        ("goals[one]['x']", json!(4)),
        ("goals[0].tags[1]..goals[0].tags[0]", json!("ba")),
        ("first := goals[0]; len(first.tags)", json!(2)),
        ("goals[0].tags", json!(["a", "b"])),
        ("(len > 2 ? goals : scan)[0].x", json!(1.5)),
        ("order.id .. order['ship to']", json!("7dock")),
        ("scan[1] > 1e300 && len(scan) == 2", json!(1.0)),
        ("len(goals) > 2 && goals[2].x", json!(0.0)),
        ("squares[1000]", json!(1_000_000)),
        ("len (1)", json!(1)),
    ] {
        assert_eq!(evaluate(code), Ok(expected), "{code}");
    }
}

#[test]
fn a_missing_part_is_an_error_that_names_it() {
    let deep = format!("goals{}", "[0]".repeat(100_000));
    for (code, cause) in [
        ("goals[2]", "entry `goals`: there is no item 2 in a list of 2"),
        ("goals[-3]", "no item -3"),
        ("goals[0].y", "there is no field `y` among "),
        ("goals.x", "a list has no field `x`"),
        ("goals[0][0]", "expected a list, but found the fields "),
        ("goals[1].true", "null is no value"),
        ("goals[0.5]", "`[]` cannot be applied to the number 0.5"),
        ("goals[0].x.y", "the number 1.5 has no field `y`"),
        ("len(word)", "the text 'abc' is no list"),
        ("'[1,'[0]", "is no JSON"),
        ("absent.x", "entry `absent` has no value"),
        ("goals[0].x = 1", "fields and items can only be read"),
        ("goals.", "expected a field"),
        ("goals[0", "expected `]`"),
        (&deep, "nest deeper than the limit"),
    ] {
        let error = evaluate(code).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

/// Notes each item in `seen`, and fails at the one that equals `bad`.
fn walker(ports: &str) -> Tree {
    let mut tree = Bench::new().tree(&format!(
        r#"<ForEach {ports} item="{{it}}" index="{{at}}"><Sequence>
             <ScriptCondition code="seen += at .. '=' .. it .. ' '; it .. '' != bad"/>
           </Sequence></ForEach>"#
    ));
    let entries = json!({"seen": "", "bad": "", "list": ["a", "b", "c"]});
    tree.blackboard_mut().import_json(ScopeId::ROOT, &entries).unwrap();
    tree
}

/// Ticks to the end, and takes what was seen.
fn finish(tree: &mut Tree) -> (Status, String) {
    let status = (0..100).map(|_| tree.tick().unwrap()).find(|&it| it != Running).unwrap();
    let seen = tree.blackboard().get("seen").unwrap();
    tree.blackboard_mut().set("seen", String::new()).unwrap();
    (status, seen)
}

#[test]
fn for_each_takes_any_list() {
    for (items, seen) in [
        ("{list}", "0=a 1=b 2=c "),
        ("007;dock", "0=007 1=dock "),
        ("[3, 4]", "0=3 1=4 "),
        ("json:[]", ""),
        ("{native}", "0=8 1=9 "),
    ] {
        let mut tree = walker(&format!(r#"items="{items}""#));
        tree.blackboard_mut().set("native", vec![8_u8, 9]).unwrap();
        for _ in 0..2 {
            assert_eq!(finish(&mut tree), (Success, seen.to_owned()), "{items}");
        }
    }
    let mut tree = walker(r#"items="{number}""#);
    tree.blackboard_mut().set("number", 3).unwrap();
    assert!(tree.tick().unwrap_err().to_string().contains("`items`: the number 3 is no list"));
    let broken = xml(r#"<ForEach items="[1,"><AlwaysSuccess/></ForEach>"#, "");
    assert!(Registry::new().load_text(&broken).unwrap_err().to_string().contains("is no JSON"));
}

#[test]
fn for_each_walks_the_list_as_it_was_at_its_start() {
    let mut tree = walker(r#"items="{list}""#);
    assert_eq!(tree.tick().unwrap(), Running);
    tree.blackboard_mut().set("list", json!(["z"])).unwrap();
    assert_eq!(finish(&mut tree), (Success, "0=a 1=b 2=c ".into()));
    assert_eq!(finish(&mut tree), (Success, "0=z ".into()));
}

#[test]
fn for_each_resumes_only_if_asked_and_only_in_the_same_list() {
    for (resume, list, after) in [
        (false, json!(["a", "b", "c"]), "0=a 1=b 2=c "),
        (true, json!(["a", "b", "c"]), "1=b 2=c "),
        (true, json!(["x", "y"]), "0=x 1=y "),
    ] {
        for is_halted in [false, true] {
            let mut tree = walker(&format!(r#"items="{{list}}" resume="{resume}""#));
            if is_halted {
                tree.tick().and_then(|_| tree.halt()).unwrap();
                tree.blackboard_mut().set("seen", String::new()).unwrap();
            } else {
                tree.blackboard_mut().set("bad", "b".to_owned()).unwrap();
                assert_eq!(finish(&mut tree), (Failure, "0=a 1=b ".into()));
            }
            let entries = json!({"bad": "", "list": list});
            tree.blackboard_mut().import_json(ScopeId::ROOT, &entries).unwrap();
            assert_eq!(finish(&mut tree), (Success, after.into()));
        }
    }
}

#[test]
fn a_snapshot_keeps_the_place_of_for_each() {
    let mut tree = walker(r#"items="{list}""#);
    tree.tick().unwrap();
    let snapshot = tree.snapshot().unwrap();
    let whole = finish(&mut tree);
    tree.restore(&snapshot);
    assert_eq!(finish(&mut tree), whole);
}
