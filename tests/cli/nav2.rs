//! Proofs and replays of Nav2's controls and decorators that look outside the tree.

use crate::Sandbox;
use crate::run::tree;

#[test]
fn verify_finds_that_a_gate_can_start_its_child_beside_a_running_sibling() {
    for gate in ["DistanceController", "SpeedController", "PathLongerOnApproach", "GoalUpdater"] {
        let under = |parent| tree(&format!("<{parent}><{gate}><Wait/></{gate}><Spin/></{parent}>"));
        let files = [("apart.xml", under("Sequence")), ("beside.xml", under("PipelineSequence"))];
        let sandbox = Sandbox::with(&files.each_ref().map(|(name, text)| (*name, &**text)));
        let proof = sandbox.run_in("jazzy", "verify apart.xml --exclusive Wait,Spin");
        assert!(proof.code == 0 && proof.stdout.contains("sensors give any of"), "{proof:?}");
        let refuted = sandbox.run_in("jazzy", "verify beside.xml --exclusive Wait,Spin");
        assert!(refuted.code == 1 && refuted.stdout.contains(gate), "{refuted:?}");
    }
}

#[test]
fn verify_tries_every_pause_and_resumption() {
    let node = "<PauseResumeController pause_service_name='pause' resume_service_name='resume'>
        <Spin/><Wait/><BackUp/><DriveOnHeading/></PauseResumeController>";
    let sandbox = Sandbox::with(&[("t.xml", &tree(node))]);
    let proof =
        sandbox.run_in("lyrical", "verify t.xml --exclusive Spin,Wait,BackUp,DriveOnHeading");
    assert!(proof.code == 0 && !proof.stderr.contains("never run"), "{proof:?}");
}

#[test]
fn a_replay_takes_the_robots_distance_from_the_recording() {
    let body = "<PipelineSequence>
        <DistanceController distance='0.3'><ComputePathToPose goal='{goal}' path='{path}'/></DistanceController>
        <FollowPath path='{path}'/></PipelineSequence>";
    let edited = tree(&body.replace("0.3", "0.4"));
    let sandbox = Sandbox::with(&[("t.xml", &tree(body)), ("edited.xml", &edited)]);
    assert_eq!(sandbox.run_in("jazzy", "run t.xml --goal 1;0;0 --fast --record r.rec").code, 0);
    let replayed = sandbox.run("replay r.rec");
    assert_eq!(replayed.code, 0, "{replayed:?}");
    assert_eq!(sandbox.run("replay r.rec --against edited.xml").code, 1);
}
