use std::fs;
use std::process::Command;

use tempfile::TempDir;
use tickwood_xml::{Document, MAX_FILE_BYTES, MAX_INCLUDE_DEPTH};

use crate::{codes, v4_file};

/// A file with one tree, `id`, that includes `paths`.
fn including(id: &str, paths: &[&str]) -> String {
    let includes: String = paths.iter().map(|path| format!("<include path='{path}'/>")).collect();
    format!("<root BTCPP_format='4'>{includes}<BehaviorTree ID='{id}'><A/></BehaviorTree></root>")
}

fn folder<C: AsRef<[u8]>>(files: &[(&str, C)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn tree_ids(document: &Document) -> Vec<&str> {
    document.trees().map(|tree| tree.id.as_str()).collect()
}

#[test]
fn includes_are_relative_to_their_file_and_load_once() {
    let folder = folder(&[
        ("p.btproj", including("Top", &["sub/left.xml", "sub\\right.xml"])),
        ("sub/left.xml", including("Left", &["../shared.xml"])),
        ("sub/right.xml", including("Right", &["./../shared.xml"])),
        ("shared.xml", including("Shared", &[])),
    ]);
    let mut document = Document::from_file(folder.path().join("p.btproj")).unwrap();
    document.add_file(folder.path().join("shared.xml")).unwrap();
    assert_eq!(tree_ids(&document), ["Shared", "Left", "Right", "Top"]);
    assert!(document.warnings().is_empty());
}

#[test]
fn broken_includes_are_all_reported() {
    let folder = folder(&[
        ("a.xml", including("A", &["absent.xml", "b.xml", ""])),
        ("b.xml", including("B", &["a.xml"])),
    ]);
    let errors = Document::from_file(folder.path().join("a.xml")).unwrap_err();
    assert_eq!(codes(&errors), ["unreadable-file", "include-cycle", "bad-include"]);
    assert_eq!(errors[0].span.as_ref().unwrap().text(), "absent.xml");
}

#[test]
fn include_chains_and_file_sizes_are_limited() {
    let folder = TempDir::new().unwrap();
    for n in 0..=MAX_INCLUDE_DEPTH {
        let text = including(&format!("T{n}"), &[&(n + 1).to_string()]);
        fs::write(folder.path().join(n.to_string()), text).unwrap();
    }
    assert_eq!(codes(&Document::from_file(folder.path().join("0")).unwrap_err()), ["limit"]);

    let huge = folder.path().join("huge.xml");
    fs::File::create(&huge).unwrap().set_len(MAX_FILE_BYTES as u64 + 1).unwrap();
    assert!(Document::from_file(huge).unwrap_err()[0].message.contains("64 MiB"));
}

#[test]
fn ros_packages_are_found_through_the_ament_prefixes() {
    let text = "<root><include ros_pkg='skills' path='bt/dock.xml'/></root>";
    if std::env::var_os("IN_SOURCED_WORKSPACE").is_some() {
        assert_eq!(tree_ids(&Document::from_text(text).unwrap()), ["Dock"]);
        let errors = Document::from_text(&text.replace("skills", "absent")).unwrap_err();
        return assert!(errors.to_string().contains("`absent` was not found"));
    }
    // Setting a variable is only safe for a new process, so the test runs itself again.
    let folder = folder(&[("install/share/skills/bt/dock.xml", including("Dock", &[]))]);
    let prefixes = [folder.path().join("other"), folder.path().join("install")];
    let output = Command::new(std::env::current_exe().unwrap())
        .arg("ros_packages_are_found")
        .env("IN_SOURCED_WORKSPACE", "1")
        .env("AMENT_PREFIX_PATH", std::env::join_paths(prefixes).unwrap())
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

#[test]
fn files_saved_in_other_encodings_load() {
    let text = v4_file("<A/>");
    let utf16 = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"<!-- caf\xe9 -->", text.as_bytes()].concat();
    let folder = folder(&[("utf16.xml", utf16), ("latin1.xml", latin1)]);
    for (name, warnings) in [("utf16.xml", &[][..]), ("latin1.xml", &["encoding"])] {
        let document = Document::from_file(folder.path().join(name)).unwrap();
        assert_eq!(
            (tree_ids(&document), &codes(document.warnings())[..]),
            (vec!["Main"], warnings)
        );
    }
}

#[test]
fn a_later_tree_replaces_its_namesake_with_a_warning() {
    let mut document = Document::from_text(&v4_file("<Old/>")).unwrap();
    document.add_text("new.xml", &v4_file("<New/>")).unwrap();
    assert_eq!(document.tree("Main").unwrap().root.id, "New");
    assert_eq!(codes(document.warnings()), ["duplicate-tree"]);
}

#[test]
fn the_main_tree_is_the_wanted_the_declared_or_the_only_one() {
    let main = |document: &Document, wanted| document.main_tree(wanted).map(|tree| tree.id.clone());
    let mut unnamed =
        Document::from_text("<root><BehaviorTree><A/></BehaviorTree></root>").unwrap();
    assert_eq!(main(&unnamed, None).unwrap(), "BehaviorTree_0");
    unnamed.add_text("b", &v4_file("<A/>")).unwrap();
    assert_eq!(main(&unnamed, None).unwrap_err().code, "no-main-tree");
    assert_eq!(main(&unnamed, Some("Mian")).unwrap_err().help.unwrap(), "did you mean `Main`?");

    let mut declared = Document::from_text(&v4_file("<A/>")).unwrap();
    declared.add_text("b", &including("Other", &[])).unwrap();
    assert_eq!(main(&declared, None).unwrap(), "Main");
    assert_eq!(main(&declared, Some("Other")).unwrap(), "Other");
}
