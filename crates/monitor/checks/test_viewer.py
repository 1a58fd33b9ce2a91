"""Drives the viewer in headless Chromium."""

import re
import shutil
import signal
import unittest
from http.client import HTTPConnection
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from support import PATIENCE, Case, document, free_ports, is_listening, until

MARKUP = "<img src=x onerror=alert(1)>"
ESCAPED = MARKUP.replace("<", "&lt;")
REST = '<BehaviorTree ID="Rest"><Sleep name="nap" msec="{pause}"/></BehaviorTree>'
# Uids: the Sequence 1, the Script 2, `first` 3 with its Sleep 4, `second` 5 with its Sleep 6.
MISSION = f"""<Sequence>
  <Script name="{ESCAPED}" code="note:='{ESCAPED}'; short:=1000"/>
  <SubTree ID="Rest" name="first" pause="{{short}}"/>
  <SubTree ID="Rest" name="second" pause="1000"/>
</Sequence>"""
ONCE = document(MISSION, REST)
FOREVER = document(f'<Repeat num_cycles="-1">{MISSION}</Repeat>', REST)

expect.set_options(timeout=PATIENCE * 1000)


class Viewer(Case):
    @classmethod
    def setUpClass(cls):
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium")
        )

    def open(self, port):
        until(lambda: is_listening(port))
        page = self.browser.new_page()
        self.addCleanup(page.close)
        faults = []
        self.addCleanup(self.assertEqual, faults, [])
        origin = f"http://127.0.0.1:{port}/"
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda sent: sent.url.startswith(origin) or faults.append(sent.url),
        )
        page.goto(origin)
        return page

    def expect_drawn(self, page, statuses):
        """One digit per node: 0 idle, 1 running, 2 success, c idle after success."""
        expect(page.locator("#diagram")).to_have_attribute(
            "data-statuses", re.compile(statuses)
        )

    def has_running_colour(self, page):
        return page.evaluate("""() => {
          const canvas = document.getElementById("diagram");
          const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          return new Uint32Array(data.buffer).includes(0xff0082d9);
        }""")

    def find(self, page, text):
        page.fill("#search", text)
        page.press("#search", "Enter")

    def test_a_live_tree_shows_status_changes_ports_and_the_blackboard(self):
        port = free_ports()
        tree = self.run_tree(FOREVER, "--web", port)
        page = self.open(port)
        self.expect_drawn(page, "^11211..$")
        self.expect_drawn(page, "^1122c11$")
        self.assertTrue(self.has_running_colour(page))
        expect(page.locator("#mode")).to_have_text("live")
        expect(page.locator("#blackboard")).to_contain_text(MARKUP)

        self.find(page, "onerror")
        expect(page.locator("#node strong")).to_have_text(MARKUP)
        self.assertEqual(page.locator("aside img").count(), 0)

        page.click("#fold")
        expect(page.locator("#diagram")).to_have_attribute("data-visible", "5")
        self.find(page, "nap")
        expect(page.locator("#matches")).to_have_text("1 of 2")
        expect(page.locator("#diagram")).to_have_attribute("data-visible", "6")
        expect(page.locator("#ports")).to_contain_text("{pause} = 1000")

        tree.send_signal(signal.SIGINT)
        expect(page.locator("#mode")).to_have_text(re.compile("ended|disconnected"))

    def test_a_replay_is_scrubbed_and_stepped(self):
        logs = ["run.btlog", "run.db3"]
        tree = self.run_tree(ONCE, "--fast", "--log", logs[0], "--log", logs[1])
        self.assertEqual(tree.wait(PATIENCE), 0)
        for log in logs:
            port = free_ports()
            self.start("view", log, "--web", port)
            page = self.open(port)
            self.expect_drawn(page, "^cccccc$")
            self.assertFalse(self.has_running_colour(page))
            track = page.locator("#scrub").bounding_box()
            for fraction, statuses in [(0.25, "^121100$"), (0.75, "^122c11$")]:
                page.click("#scrub", position={"x": track["width"] * fraction, "y": 10})
                self.expect_drawn(page, statuses)
            self.assertTrue(self.has_running_colour(page))
            page.click("#back")
            self.expect_drawn(page, "^122c10$")
            page.click("#play")
            self.expect_drawn(page, "^cccccc$")

    def test_the_robot_and_the_blackboard_follow_the_timeline(self):
        port = free_ports()
        mission = Path(__file__).resolve().parents[3] / "examples" / "relay"
        self.start("run", mission, "--fast", "--web", port, "--web-hold")
        page = self.open(port)
        expect(page.locator("#mode")).to_have_text("ended")
        expect(page.locator("#robot-paths")).to_have_attribute("d", re.compile("L"))
        expect(page.locator("#blackboard")).to_have_text("score3")
        final_pose = page.inner_text("#pose")
        page.click("#scrub", position={"x": 20, "y": 10})
        expect(page.locator("#blackboard")).to_have_text("score0")
        expect(page.locator("#pose")).not_to_have_text(final_pose)

    def test_connect_follows_a_publisher_through_a_change_of_tree(self):
        groot = free_ports()
        tree = self.run_tree(FOREVER, "--groot-port", groot)
        until(lambda: is_listening(groot + 1))
        port = free_ports()
        self.start("view", "--connect", f"127.0.0.1:{groot}", "--web", port)
        page = self.open(port)
        self.expect_drawn(page, "^1122c11$")
        expect(page.locator("#blackboard")).to_contain_text("short")
        tree.kill()
        expect(page.locator("#mode")).to_have_text("waiting")
        self.run_tree(document('<Sleep msec="600000"/>'), "--groot-port", groot)
        self.expect_drawn(page, "^1$")

    def test_a_tree_of_2000_nodes_opens_folded_around_its_running_node(self):
        branch = f"<Sequence>{'<AlwaysSuccess/>' * 36}</Sequence>"
        port = free_ports()
        xml = document(f'<Sequence>{branch * 54}<Sleep msec="600000"/></Sequence>')
        self.run_tree(xml, "--web", port)
        page = self.open(port)
        self.expect_drawn(page, "^1(2c{36}){54}1$")
        expect(page.locator("#diagram")).to_have_attribute("data-visible", "56")
        self.assertTrue(self.has_running_colour(page))
        page.click("#unfold")
        expect(page.locator("#diagram")).to_have_attribute("data-visible", "2000")

    def test_other_hosts_and_origins_are_refused(self):
        port = free_ports()
        self.run_tree(FOREVER, "--web", port, "--web-host", "robot.test")
        until(lambda: is_listening(port))
        for headers, status in [
            ({}, 200),
            ({"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}, 200),
            ({"Host": "Robot.test:80"}, 200),
            ({"Host": "other.test"}, 403),
            ({"Host": "localhost.other.test"}, 403),
            ({"Origin": "http://other.test"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            for path in ("/", "/api/tree"):
                connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
                connection.request("GET", path, headers=headers)
                self.assertEqual(connection.getresponse().status, status, headers)
                connection.close()


if __name__ == "__main__":
    unittest.main()
