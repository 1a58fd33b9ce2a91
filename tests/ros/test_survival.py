"""Clean-ups, edits and resuming, with an independent action server."""

import signal

import messages as ros
from rig import until
from test_serve import connect, serve, wait

ENDLESS = '<FollowPath name="drive" path_index="100000"/>'
PATIENT = ("--cancel-timeout", 50, "--stall-limit", 50)


def test_a_clean_up_sends_its_goal_after_a_signal(rig):
    server = rig.server("cyclone")
    run = rig.run(f'<Finally timeout="60s">{ENDLESS}<FollowPath path_index="3"/></Finally>', *PATIENT)
    server.expect("accepted")
    run.child.send_signal(signal.SIGTERM)
    assert run.wait() == 130
    work, clean_up = server.events("received")
    assert (server.events("canceled"), server.events("succeeded")) == ([work], [clean_up])


def test_an_edit_elsewhere_does_not_cancel_a_running_goal(rig):
    server, tree = rig.server("cyclone"), rig.tree(f"<Sequence>{ENDLESS}</Sequence>")
    run = rig.tickwood("run", tree, "--ros", "--watch", *PATIENT)
    server.expect("accepted")
    tree.write_text(tree.read_text().replace(ENDLESS, f"<AlwaysSuccess/>{ENDLESS}<Script code='edited := 1'/>"))
    run.expect("kept `drive`; halted nothing")
    assert (len(server.events("received")), server.events("cancel")) == (1, [])

    tree.write_text(tree.read_text().replace("100000", "3"))
    assert run.wait() == 0
    first, second = server.events("received")
    assert (server.events("canceled"), server.events("succeeded")) == ([first], [second])
    assert "edited = 1" in run.output


def test_a_resume_cancels_the_old_goal_before_it_sends_another(rig):
    server, state = rig.server("cyclone"), rig.folder / "state.json"
    tree = rig.tree(f'<Sequence><FollowPath path_index="3"/>{ENDLESS}</Sequence>')
    command = ("run", tree, "--ros", "--checkpoint", state, "--resume", *PATIENT)
    run = rig.tickwood(*command)
    until("the second goal", lambda: len(server.events("accepted")) == 2)
    _, old = server.events("accepted")
    until("its checkpoint", lambda: str(list(bytes.fromhex(old))).replace(" ", "") in state.read_text())
    run.kill()
    rig.tickwood(*command)
    until("the goal after the resume", lambda: len(server.events("accepted")) == 3)
    until("the old goal's end", lambda: server.events("canceled") == [old])
    assert server.output.index(f"cancel {old}") < server.output.rindex("received")
    assert len(server.events("succeeded")) == 1


def test_serve_takes_over_an_edit_and_keeps_a_tree_that_no_longer_loads(rig):
    follower, server = rig.server("cyclone"), serve(rig, "--watch", "--record", rig.folder / "goal.jsonl", *PATIENT)
    client, file = connect(rig.node("cyclone")), rig.folder / "trees/Drive.xml"
    goal, text = client.send(target_tree="Drive", payload=""), file.read_text()
    wait(client, "the drive", lambda: follower.events("accepted"))
    file.write_text(text.replace("<FollowPath", "<FolowPath"))
    server.expect("nothing has changed")
    assert follower.events("cancel") == []

    file.write_text(text.replace("100000", "3"))
    assert wait(client, "the result", lambda: goal.result).status == ros.SUCCEEDED
    later = client.send(target_tree="Drive", payload="")
    assert wait(client, "the next result", lambda: later.result).status == ros.SUCCEEDED
    assert rig.tickwood("replay", rig.folder / "goal-001-Drive.jsonl").wait() == 0
