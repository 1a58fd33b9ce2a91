"""Pins the log layouts, which are those of BehaviorTree.CPP 4.10, with independent readers."""

import json
import resource
import signal
import sqlite3
import struct
import time
import unittest
from contextlib import closing
from xml.etree import ElementTree

from support import PATIENCE, Case, document, until

NAME = "wait <\"'&\\ é"
TREE = document(
    """<Sequence name="mission"><AlwaysSuccess/><SubTree ID="Rest" name="rest"/></Sequence>""",
    '<BehaviorTree ID="Rest"><Sleep name="wait &lt;&quot;\'&amp;\\ é" msec="250"/></BehaviorTree>',
)
STEPS = [
    (1, 1),
    (2, 2),
    (3, 1),
    (4, 1),
    (4, 2),
    (4, 0),
    (3, 2),
    (2, 0),
    (3, 0),
    (1, 2),
    (1, 0),
]
BUSY = '<Repeat num_cycles="{}"><Sequence>{}<Sleep msec="1"/></Sequence></Repeat>'
LOGS = ["--log", "run.btlog", "--log", "run.db3", "--log", "run.json"]


class Logs(Case):
    def btlog(self):
        data = (self.folder / "run.btlog").read_bytes()
        signature, version, length = struct.unpack_from("<18sBi", data)
        self.assertEqual((signature, version), (b"BTCPP4-FileLogger2", 1))
        xml, started = struct.unpack_from(f"<{length}sq", data, 23)
        records = data[31 + length :]
        records = struct.iter_unpack("<6sHB", records[: len(records) // 9 * 9])
        return (
            xml,
            started,
            [(int.from_bytes(t, "little"), *rest) for t, *rest in records],
        )

    def query(self, sql):
        with closing(sqlite3.connect(self.folder / "run.db3")) as database:
            return database.execute(sql).fetchall()

    def trace(self):
        return json.loads((self.folder / "run.json").read_bytes())["traceEvents"]

    def test_the_btlog_layout(self):
        self.assertEqual(self.run_tree(TREE, "--fast", *LOGS).wait(PATIENCE), 0)
        xml, started, records = self.btlog()
        self.assertEqual(ElementTree.fromstring(xml).find(".//Sleep").get("name"), NAME)
        self.assertAlmostEqual(started / 1e6, time.time(), delta=PATIENCE)
        self.assertEqual([record[1:] for record in records], STEPS)
        self.assertEqual([record[0] for record in records], [0] * 4 + [250_000] * 7)

    def test_the_sqlite_schema(self):
        self.assertEqual(self.run_tree(TREE, "--fast", *LOGS).wait(PATIENCE), 0)
        for table, columns in {
            "Transitions": "timestamp session_id node_uid duration state extra_data",
            "Nodes": "session_id fullpath node_uid",
            "Definitions": "session_id date xml_tree",
        }.items():
            found = self.query(f"SELECT name FROM pragma_table_info('{table}')")
            self.assertEqual(" ".join(name for (name,) in found), columns)
        self.assertEqual(
            self.query("SELECT * FROM Nodes"),
            [
                (1, "mission", 1),
                (1, "AlwaysSuccess::2", 2),
                (1, "rest", 3),
                (1, f"rest/{NAME}", 4),
            ],
        )
        self.assertEqual(
            self.query("SELECT xml_tree FROM Definitions")[0][0].encode(),
            self.btlog()[0],
        )
        self.assertEqual(self.query("SELECT node_uid, state FROM Transitions"), STEPS)
        [(duration,)] = self.query(
            "SELECT duration FROM Transitions WHERE node_uid=4 AND state=2"
        )
        self.assertAlmostEqual(duration, 250_000, delta=10)
        self.assertEqual(
            [path.name for path in self.folder.glob("run.db3*")], ["run.db3"]
        )

    def test_the_trace_events(self):
        self.assertEqual(self.run_tree(TREE, "--fast", *LOGS).wait(PATIENCE), 0)
        self.assertEqual(
            [
                (event["ph"], event["cat"], event["name"], event["ts"])
                for event in self.trace()
            ],
            [
                ("B", "Control", "mission", 0),
                ("I", "Action", "AlwaysSuccess", 0),
                ("B", "SubTree", "rest", 0),
                ("B", "Action", NAME, 0),
                ("E", "Action", NAME, 250_000),
                ("E", "SubTree", "rest", 250_000),
                ("E", "Control", "mission", 250_000),
            ],
        )

    def test_every_log_reads_after_kill_9(self):
        tree = self.run_tree(document(BUSY.format(-1, "<AlwaysSuccess/>")), *LOGS)
        files = [
            self.folder / name for name in ("run.btlog", "run.db3-wal", "run.json")
        ]
        until(
            lambda: all(file.exists() and file.stat().st_size > 100 for file in files)
        )
        until(lambda: self.query("SELECT name FROM sqlite_master"))
        until(lambda: self.query("SELECT * FROM Transitions") and self.btlog()[2])
        # Stopping first lets a write that is under way finish, as it nearly always does.
        tree.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        tree.kill()
        tree.wait()
        start = [(1, 1), (2, 1), (3, 2), (4, 1)]
        self.assertEqual([record[1:] for record in self.btlog()[2][:4]], start)
        self.assertEqual(
            self.query("SELECT node_uid, state FROM Transitions LIMIT 4"), start
        )
        self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(self.trace()[0]["name"], "Repeat")

    def test_an_interrupt_is_logged_to_the_last_transition(self):
        tree = self.run_tree(
            document('<Inverter><Sleep msec="600000"/></Inverter>'), *LOGS
        )
        trace = self.folder / "run.json"
        until(lambda: trace.exists() and b"Sleep" in trace.read_bytes())
        tree.send_signal(signal.SIGINT)
        self.assertEqual(tree.wait(PATIENCE), 130)
        steps = [(1, 1), (2, 1), (2, 0), (1, 0)]
        self.assertEqual([record[1:] for record in self.btlog()[2]], steps)
        self.assertEqual(self.query("SELECT node_uid, state FROM Transitions"), steps)
        self.assertEqual("".join(event["ph"] for event in self.trace()), "BBEE")

    def test_a_full_disk_is_reported_and_the_tree_finishes(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

        xml = document(BUSY.format(1000, "<AlwaysSuccess/>" * 50))
        tree = self.run_tree(xml, "--fast", *LOGS, preexec_fn=limit_file_size)
        _, warnings = tree.communicate(timeout=PATIENCE)
        self.assertEqual(tree.returncode, 0)
        for name in LOGS[1::2]:
            self.assertRegex(warnings, rf"{name}: .* the tree carries on")
            self.assertRegex(warnings, rf"{name}: \d+ of \d+ transitions were dropped")
        self.assertGreater(len(self.btlog()[2]), 10_000)
        self.assertIsInstance(self.trace(), list)


if __name__ == "__main__":
    unittest.main()
