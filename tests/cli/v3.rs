//! Nodes that only v3 has.

use crate::{Finished, Sandbox};

fn run(body: &str, options: &str) -> Finished {
    let file = format!("<root><BehaviorTree>{body}</BehaviorTree></root>");
    Sandbox::with(&[("t.xml", &file)]).run(&format!("run t.xml --fast{options}"))
}

#[test]
fn a_blackboard_check_halts_its_child_when_the_values_come_to_differ() {
    let run = run(
        r#"<BlackboardCheckInt value_A="{gear}" value_B="1" return_on_mismatch="SUCCESS"><Sequence>
             <SetBlackboard output_key="gear" value="2"/><Sleep msec="900" _onHalted="cut := 1"/><AlwaysFailure/>
           </Sequence></BlackboardCheckInt>"#,
        " --set gear=1",
    );
    assert!(run.code == 0 && run.stdout.contains("cut = 1") && run.stderr.is_empty(), "{run:?}");
}

#[test]
fn what_is_unset_or_of_another_type_is_a_mismatch() {
    for (kind, literal, set, code) in [
        ("Int", "1", "", 1),
        ("Int", "1", " --set robot.mode=fast", 1),
        ("Bool", "true", " --set robot.mode=3", 1),
        ("String", "it's", " --set robot.mode=7", 1),
        ("String", "it's", " --set robot.mode=it's", 0),
        ("String", "", " --set robot.mode=", 0),
        ("Double", "0.3", " --set robot.mode=0.30000001", 0),
    ] {
        let ports = format!(r#"value_A="{{robot.mode}}" value_B="{literal}""#);
        let run = run(
            &format!("<BlackboardCheck{kind} {ports}><AlwaysSuccess/></BlackboardCheck{kind}>"),
            set,
        );
        assert!(run.code == code && run.stderr.is_empty(), "{kind} {set}: {run:?}");
    }
}
