use serde_json::json;
use tickwood::{JournalMark, ScopeId, Status::*};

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

#[test]
fn the_journal_tells_each_reader_what_changed_since_it_last_looked() {
    let mut tree = Bench::new().tree(
        r#"<Sequence>
             <Script code="n += 1; text := 'a'; n += 1"/>
             <SetBlackboard output_key="copy" value="{n}"/>
             <UnsetBlackboard key="old"/>
           </Sequence>"#,
    );
    tree.blackboard_mut()
        .import_json(ScopeId::ROOT, &json!({"n": 0, "old": 1, "still": 2}))
        .unwrap();
    tree.blackboard_mut().keep_journal();
    let keys = |tree: &tickwood::Tree, mark: &mut JournalMark| -> Vec<String> {
        tree.blackboard().written_since(mark).map(|entry| entry.key().to_owned()).collect()
    };
    let (mut prompt, mut late) = Default::default();
    assert!(keys(&tree, &mut prompt).is_empty());
    tree.tick().unwrap();
    assert_eq!(keys(&tree, &mut prompt), ["text", "n", "copy", "old"]);
    assert!(keys(&tree, &mut prompt).is_empty());
    tree.blackboard_mut().set("n", 7).unwrap();
    assert_eq!(keys(&tree, &mut prompt), ["n"]);
    assert_eq!(keys(&tree, &mut late), ["text", "copy", "old", "n"]);
}

#[test]
fn the_journal_agrees_with_a_list_of_all_writes() {
    let mut blackboard = Bench::new().tree("<AlwaysSuccess/>").blackboard().clone();
    blackboard.keep_journal();
    let (mut random, mut mark) = (fastrand::Rng::with_seed(3), JournalMark::default());
    for _ in 0..500 {
        let mut expected = Vec::new();
        for _ in 0..random.u8(..10) {
            let key = random.char('a'..='h').to_string();
            blackboard.set(&key, 1).unwrap();
            expected.retain(|earlier| *earlier != key);
            expected.push(key);
        }
        let written: Vec<_> =
            blackboard.written_since(&mut mark).map(|entry| entry.key()).collect();
        assert_eq!(written, expected);
    }
}
