use crate::Sandbox;

#[test]
fn prints_v4_and_warns_of_changed_meanings() {
    let old = "<root><!-- why --><BehaviorTree><SubTree ID='S' to='goal'/></BehaviorTree></root>\n";
    let run = Sandbox::with(&[("old.xml", old)]).run("convert old.xml");
    assert_eq!(run.code, 0);
    assert_eq!(
        run.stdout,
        old.replace("<root", "<root BTCPP_format=\"4\"").replace("goal", "{goal}")
    );
    assert!(run.stderr.starts_with("warning[v3-meaning]"), "{run:?}");
}

#[test]
fn a_broken_file_is_refused_and_nothing_is_printed() {
    let sandbox = Sandbox::with(&[("cut.xml", "<root>\n<BehaviorTree>")]);
    for (file, start) in
        [("cut.xml", "error[xml-syntax]"), ("absent.xml", "error[unreadable-file]")]
    {
        let run = sandbox.run(&format!("convert {file}"));
        assert_eq!((run.code, run.stdout.as_str()), (2, ""));
        assert!(run.stderr.starts_with(start) && run.stderr.contains(file), "{run:?}");
    }
}
