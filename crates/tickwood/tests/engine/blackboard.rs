use serde_json::json;
use tickwood::{ScopeId, Status::*};

use crate::Bench;

#[test]
fn a_backup_brings_back_every_scope() {
    let subtree = r#"<BehaviorTree ID="S"><Script code="own += 1; @seen := own"/></BehaviorTree>"#;
    let mut tree = Bench::new().blueprint(r#"<SubTree ID="S" own="10"/>"#, subtree).instantiate();
    let backup = tree.blackboard().clone();
    tree.tick().unwrap();
    tree.tick().unwrap();
    tree.blackboard_mut().set("later", true).unwrap();

    tree.blackboard_mut().restore(&backup);

    assert_eq!(tree.blackboard().to_json(ScopeId::ROOT), json!({}));
    tree.tick().unwrap();
    assert_eq!(tree.blackboard().get::<i32>("seen").unwrap(), 11);
}

#[test]
fn an_export_imports_to_the_same_entries() {
    let entries = json!({"n": 3, "speed": 0.5, "on": true, "mode": "auto", "route": [1, 2]});
    let mut tree =
        Bench::new().tree(r#"<ScriptCondition code="on && n * speed == 1.5 && mode == 'auto'"/>"#);
    tree.blackboard_mut().import_json(ScopeId::ROOT, &entries).unwrap();
    assert_eq!(tree.tick().unwrap(), Success);
    assert_eq!(tree.blackboard().get::<Vec<i32>>("route").unwrap(), [1, 2]);
    assert_eq!(tree.blackboard().to_json(ScopeId::ROOT), entries);
}

#[test]
fn a_bad_import_writes_nothing() {
    let mut tree = Bench::new().tree(r#"<Sleep msec="{pause}"/>"#);
    let error = tree.blackboard_mut().import_json(ScopeId::ROOT, &json!({"a": 1, "pause": "long"}));
    assert!(error.unwrap_err().to_string().contains("`pause`"));
    assert_eq!(tree.blackboard().to_json(ScopeId::ROOT), json!({}));
}

#[test]
fn typed_text_must_fit_its_entry_whole() {
    let mut tree = Bench::new().tree(r#"<Repeat num_cycles="{laps}"><AlwaysSuccess/></Repeat>"#);
    assert!(tree.blackboard_mut().set_text("laps", "2.5").is_err());
    for (key, text) in [("laps", "2"), ("speed", "0.5"), ("on", "True"), ("word", "nan")] {
        tree.blackboard_mut().set_text(key, text).unwrap();
    }
    let expected = json!({"laps": 2, "speed": 0.5, "on": true, "word": "nan"});
    assert_eq!(tree.blackboard().to_json(ScopeId::ROOT), expected);
}
