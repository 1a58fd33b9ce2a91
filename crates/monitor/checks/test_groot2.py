"""Pins the Groot2 server's replies, which are those of BehaviorTree.CPP 4.10."""

import json
import signal
import socket
import struct
import time
import unittest
from xml.etree import ElementTree

import msgpack
import zmq
from support import PATIENCE, Case, document, free_ports, is_listening, until

TREE = document(
    """<Sequence name="mission">
         <Script code="laps:=2; speed:=0.5; goal:='dock &lt;A&gt;'"/>
         <SubTree ID="Prepare" name="prepare" target="{goal}"/>
         <KeepRunningUntilFailure>
           <Sequence name="lap"><AlwaysSuccess name="gate"/><Sleep msec="30"/></Sequence>
         </KeepRunningUntilFailure>
       </Sequence>""",
    '<BehaviorTree ID="Prepare"><Script code="seen:=target"/></BehaviorTree>',
)
GATE = 7


def hook(**changes):
    fields = {"enabled": True, "uid": GATE, "mode": 0, "once": False, "position": 0}
    return fields | {"desired_status": "SKIPPED"} | changes


def unlock(status, remove=False):
    fields = {"uid": GATE, "position": 0}
    return fields | {"desired_status": status, "remove_when_done": remove}


class Connected(Case):
    options = ()

    def setUp(self):
        super().setUp()
        self.port = free_ports()
        self.tree = self.run_tree(TREE, "--groot-port", self.port, *self.options)
        until(lambda: is_listening(self.port + 1))
        self.context = zmq.Context()
        self.addCleanup(self.context.destroy, linger=0)
        self.requests = self.connect(zmq.REQ, self.port)
        self.notifications = self.connect(zmq.SUB, self.port + 1)
        self.notifications.subscribe(b"")
        until(lambda: self.statuses()[5] == 1)

    def connect(self, kind, port):
        client = self.context.socket(kind)
        self.addCleanup(client.close, linger=0)
        client.rcvtimeo = PATIENCE * 1000
        client.connect(f"tcp://127.0.0.1:{port}")
        return client

    def exchange(self, *frames):
        self.requests.send_multipart(frames)
        return self.requests.recv_multipart()

    def ask(self, kind, argument=None):
        """The frames after the header, which must echo the request's."""
        header = struct.pack("<BcI", 2, kind.encode(), 0xC0FFEE)
        if isinstance(argument, dict | list):
            argument = json.dumps(argument)
        reply = self.exchange(header, *([argument.encode()] if argument else []))
        self.assertEqual((reply[0][:6], len(reply[0])), (header, 22), reply)
        return reply[1:]

    def statuses(self):
        return dict(struct.iter_unpack("<HB", self.ask("S")[0]))

    def hooks(self):
        return json.loads(self.ask("D")[0])

    def transitions(self):
        return [
            (int.from_bytes(micros, "little"), uid, status)
            for micros, uid, status in struct.iter_unpack("<6sHB", self.ask("t")[0])
        ]

    def stop_at_gate(self):
        # A replacing hook announces itself on every lap, which shows when the subscription holds.
        self.ask("I", hook(uid=6, mode=1))
        until(lambda: self.ask("S") and self.notifications.poll(50))
        self.ask("R", {"uid": 6, "position": 0})
        self.ask("I", hook())
        while (notification := self.notifications.recv_multipart())[1] != b"7":
            pass
        self.assertEqual((notification[0][:2], len(notification[0])), (b"\x02N", 6))

    def assert_ticking(self):
        self.ask("r", "start")
        until(lambda: any(uid == GATE for _, uid, _ in self.transitions()))


class TimeLimit(Connected):
    options = ("--time-limit", 10)

    def test_it_ends_a_breakpoint(self):
        self.stop_at_gate()

        def has_ended():
            # Requests keep the breakpoint from lapsing.
            if self.requests.poll(0, zmq.POLLOUT):
                self.requests.send(b"\x02S\0\0\0\0")
            if self.requests.poll(50):
                self.requests.recv_multipart()
            return self.tree.poll() is not None

        until(has_ended)
        self.assertEqual(self.tree.returncode, 1)
        self.assertIn("halted at the time limit", self.tree.stdout.read())


class Replies(Connected):
    def test_the_tree_has_uids_paths_and_models(self):
        root = ElementTree.fromstring(self.ask("T")[0])
        main, prepare, models = root
        self.assertEqual(root.attrib, {"BTCPP_format": "4"})
        self.assertEqual(main.attrib, {"ID": "Main", "_fullpath": ""})
        self.assertEqual(prepare.attrib, {"ID": "Prepare", "_fullpath": "prepare"})
        self.assertEqual(
            main.find(".//SubTree").attrib,
            {"ID": "Prepare", "_fullpath": "prepare", "_uid": "3", "target": "{goal}"},
        )
        self.assertEqual(
            prepare[0].attrib, {"name": "Script", "_uid": "4", "code": "seen:=target"}
        )
        self.assertIsNotNone(
            models.find("Action[@ID='Sleep']/input_port[@name='msec']")
        )
        self.assertIsNotNone(models.find("Control[@ID='Sequence']"))

    def test_statuses_come_by_subtree_and_remember_the_last_result(self):
        statuses = self.statuses()
        self.assertEqual(list(statuses), [1, 2, 3, 5, 6, 7, 8, 4])
        self.assertEqual([statuses[uid] for uid in (1, 2, 3, 4, 5)], [1, 2, 2, 12, 1])

    def test_blackboards_are_messagepack_by_name(self):
        main = {"laps": 2, "speed": 0.5, "goal": "dock <A>"}
        until(lambda: msgpack.unpackb(self.ask("B", "Main")[0]) == {"Main": main})
        self.assertEqual(
            msgpack.unpackb(self.ask("B", "prepare;nothing")[0]),
            {"ROOT": main, "prepare": {"seen": "dock <A>"}},
        )
        self.assertEqual(self.ask("B", "nothing"), [b"\xc0"])

    def test_a_recording_has_every_transition_from_its_start(self):
        (started,) = self.ask("r", "start")
        self.assertAlmostEqual(int(started) / 1e6, time.time(), delta=PATIENCE)
        seen = []
        until(lambda: seen.extend(self.transitions()) or len(seen) > 20)
        self.assertEqual(self.ask("r", "stop"), [])
        self.assertEqual(seen, sorted(seen, key=lambda record: record[0]))
        self.assertLess(seen[0][0], PATIENCE * 1e6)
        steps = [record[1:] for record in seen]
        lap = [(6, 1), (7, 2), (8, 1), (8, 2), (7, 0), (8, 0), (6, 2), (6, 0)]
        self.assertEqual(steps[steps.index((6, 1)) :][:8], lap)

    def test_hooks_are_inserted_dumped_disabled_and_removed(self):
        before, after = hook(uid=2), hook(uid=2, position=1, mode=1)
        self.assertEqual(self.ask("I", [before, after, hook(uid=999)]), [])
        self.assertEqual(self.hooks(), [before, after])
        self.ask("X")
        self.assertEqual([each["enabled"] for each in self.hooks()], [False, False])
        self.ask("R", {"uid": 2, "position": 0})
        self.assertEqual([each["position"] for each in self.hooks()], [1])
        self.ask("A")
        self.assertEqual(self.hooks(), [])

    def test_a_hook_replaces_a_result(self):
        self.requests.send_multipart(
            [
                b"\x02I\0\0\0\0",
                json.dumps(hook(mode=1, position=1, desired_status="FAILURE")).encode(),
            ]
        )
        self.assertEqual(self.tree.wait(PATIENCE), 1)

    def test_a_breakpoint_holds_the_tree_until_it_is_unlocked(self):
        self.stop_at_gate()
        self.ask("r", "start")
        time.sleep(0.2)
        self.assertEqual(self.transitions(), [])
        self.ask("U", unlock("SKIPPED"))
        self.assertEqual(self.notifications.recv_multipart()[1], b"7")
        self.ask("U", unlock("SUCCESS", remove=True))
        self.assert_ticking()
        self.assertEqual(self.hooks(), [])

    def test_a_client_that_vanishes_at_a_breakpoint_frees_the_tree(self):
        self.stop_at_gate()
        self.ask("r", "start")
        self.requests.close(linger=0)
        time.sleep(8)
        self.requests = self.connect(zmq.REQ, self.port)
        self.assertIn((GATE, 2), [record[1:] for record in self.transitions()])

    def test_bad_requests_are_refused(self):
        absent = json.dumps(unlock("SUCCESS")).encode()
        for frames, reason in [
            ([b"junk"], b"wrong request header"),
            ([b"\x02?\0\0\0\0"], b"Request not recognized"),
            ([b"\x02B\0\0\0\0"], b"must be 2 parts message"),
            ([b"\x02U\0\0\0\0", absent], b"Node ID not found"),
            ([b"\x02R\0\0\0\0", absent], b"Node ID not found"),
        ]:
            self.assertEqual(self.exchange(*frames), [b"error", reason])
        for junk in (b"{", b"[1]", b'{"uid":"x"}', b"\xff"):
            self.assertEqual(self.exchange(b"\x02I\0\0\0\0", junk)[0], b"error")
        self.assert_ticking()


class Robustness(Connected):
    def test_an_interrupt_ends_a_run_held_at_a_breakpoint(self):
        self.stop_at_gate()
        self.tree.send_signal(signal.SIGINT)

        def ended_while_the_client_stays():
            if self.requests.poll(0, zmq.POLLOUT):
                self.requests.send(b"\x02S\0\0\0\0")
            if self.requests.poll(20):
                self.requests.recv_multipart()
            return self.tree.poll() is not None

        until(ended_while_the_client_stays)
        self.assertEqual(self.tree.returncode, 130)

    def test_broken_framing_and_stalled_clients_harm_nobody_else(self):
        greeting = (b"\xff" + bytes(8) + b"\x7f\x03\0NULL").ljust(64, b"\0")
        ready = greeting + b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03REQ"
        huge_frame = b"\x02" + struct.pack(">Q", 1 << 60)
        unread = b"\x01\0\0\x06\x02T\0\0\0\0" * 3000
        for junk in (b"GET /\r\n", greeting[:9], ready + huge_frame, ready + unread):
            for port in (self.port, self.port + 1):
                stray = self.enterContext(socket.create_connection(("127.0.0.1", port)))
                stray.sendall(junk)
        self.assert_ticking()

    def test_a_busy_port_is_refused_and_a_freed_one_is_taken_at_once(self):
        second = self.run_tree(TREE, "--groot-port", self.port)
        self.assertIn(f"127.0.0.1:{self.port}", second.communicate(timeout=PATIENCE)[1])
        self.assertEqual(second.returncode, 2)
        self.tree.kill()
        self.tree.wait()
        self.run_tree(TREE, "--groot-port", self.port)
        until(lambda: is_listening(self.port))
        self.requests = self.connect(zmq.REQ, self.port)
        self.assert_ticking()


if __name__ == "__main__":
    unittest.main()
