//! Nav2's rules, release by release.

use crate::Sandbox;
use crate::run::tree;

/// It succeeds only where the first child follows the last.
const TURNS: &str = "<RoundRobin name='ways out'><AlwaysFailure/><AlwaysSuccess/></RoundRobin>";

fn sandbox() -> Sandbox {
    let with_port = "<RoundRobin wrap_around='true'><AlwaysSuccess/></RoundRobin>";
    Sandbox::with(&[
        ("v4.xml", &tree(TURNS)),
        ("v3.xml", &tree(TURNS).replace(r#" BTCPP_format="4""#, "")),
        ("port.xml", &tree(with_port)),
        ("newest.xml", &tree(&format!("<Sequence>{with_port}{TURNS}</Sequence>"))),
        ("s.yaml", "version: 1\ntree: v4.xml\nscenarios: [{name: gets out}]"),
        ("version_1.jsonl", include_str!("version_1.jsonl")),
    ])
}

#[test]
fn the_flag_comes_before_the_environment_and_that_before_the_file() {
    let sandbox = sandbox();
    for (distro, arguments, code) in [
        ("", "v4.xml --distro humble", 0),
        ("", "v4.xml --distro Kilted", 0),
        ("jazzy", "v4.xml --distro lyrical", 1),
        ("jazzy", "v4.xml", 0),
        ("foxy", "v4.xml", 0),
        ("rolling", "v4.xml", 1),
        ("zesty", "v4.xml", 1),
        ("lyrical", "v3.xml", 1),
        ("", "v3.xml", 0),
        ("", "newest.xml", 1),
        ("jazzy", "newest.xml", 0),
        ("", "port.xml", 0),
        ("", "v4.xml --distro jazy", 2),
    ] {
        let run = sandbox.run_in(distro, &format!("run --fast {arguments}"));
        assert_eq!(run.code, code, "{distro} {arguments}: {run:?}");
    }
}

#[test]
fn a_result_that_depends_on_the_release_is_refused_and_check_warns() {
    let sandbox = sandbox();
    for (command, code) in [
        ("run v4.xml", 2),
        ("trace v4.xml --ticks 1", 2),
        ("test s.yaml", 2),
        ("verify v4.xml", 2),
        ("check v4.xml", 0),
    ] {
        let run = sandbox.run(command);
        assert_eq!(run.code, code, "{run:?}");
        assert!(run.stderr.contains("`RoundRobin` `ways out`") && run.stderr.contains("--distro"));
        let run = sandbox.run(&format!("{command} --distro jazzy"));
        assert!(run.code == 0 && !run.stderr.contains("nav2-release"), "{run:?}");
    }
}

#[test]
fn what_a_release_lacks_runs_with_a_warning_and_is_not_among_its_models() {
    let body = "<NonblockingSequence><RateController hz='{f}'><AlwaysSuccess/></RateController></NonblockingSequence>";
    let run = Sandbox::with(&[("t.xml", &tree(body))]).run_in("humble", "run t.xml --set f=2");
    assert!(run.code == 0 && run.stderr.contains("no `NonblockingSequence` in humble"), "{run:?}");
    let sandbox = sandbox();
    assert!(sandbox.run_in("jazzy", "run port.xml").stderr.contains("no `wrap_around` in jazzy"));
    for (distro, is_new) in [("kilted", false), ("lyrical", true)] {
        let models = sandbox.run(&format!("models --distro {distro}")).stdout;
        assert_eq!(
            ["PersistentSequence", "wrap_around"].map(|it| models.contains(it)),
            [is_new; 2]
        );
    }
}

#[test]
fn a_recording_keeps_the_rules_of_its_run() {
    let sandbox = sandbox();
    for (made_in, file) in [("jazzy", "v4.xml"), ("", "v3.xml")] {
        assert_eq!(sandbox.run_in(made_in, &format!("run {file} --record r.jsonl")).code, 0);
        assert!(sandbox.run_in("lyrical", "replay r.jsonl").stdout.starts_with("identical"));
        assert_eq!(sandbox.run("replay r.jsonl --distro lyrical").code, 1);
    }
}

/// Its v3 tree has a check that goes on after a mismatch, and a `RoundRobin` that does not wrap.
#[test]
fn a_recording_of_version_1_replays_as_it_was_made() {
    for distro in ["", "humble"] {
        let run = sandbox().run_in(distro, "replay version_1.jsonl");
        assert!(run.stdout.starts_with("identical") && run.stdout.contains("FAILURE"), "{run:?}");
    }
}

#[test]
fn humble_does_not_see_the_retries_that_the_tree_writes() {
    let retry = r#"<RecoveryNode number_of_retries="{n}"><AlwaysFailure/><Script code="tries += 1"/></RecoveryNode>"#;
    let written = tree(&format!(r#"<Sequence><Script code="n := 3"/>{retry}</Sequence>"#));
    let sandbox = Sandbox::with(&[("given.xml", &tree(retry)), ("written.xml", &written)]);
    for (distro, arguments, tries) in [
        ("humble", "written.xml", 1),
        ("jazzy", "written.xml", 3),
        ("humble", "given.xml --set n=3", 3),
    ] {
        let run = sandbox.run_in(distro, &format!("run --set tries=0 {arguments}"));
        assert!(run.stdout.contains(&format!("tries = {tries}")), "{distro}: {run:?}");
        assert_eq!(run.stderr.contains("has no effect"), tries == 1, "{run:?}");
    }
}

#[test]
fn the_model_of_a_missions_follow_path_fits_in_every_release() {
    for distro in ["humble", "jazzy", "kilted", "lyrical"] {
        let run = crate::run::example().run_in(distro, "check relay --strict");
        assert_eq!(run.code, 0, "{distro}: {run:?}");
    }
}
