"""Breakpoints, steps and writes from the page, and who may order them."""

import json
import re
import signal
from http.client import HTTPConnection

from browser import PageCase, expect_drawn, find
from playwright.sync_api import expect
from support import PATIENCE, document, free_ports, is_listening, until

TREE = document("""<Sequence><Script name="one" code="n := 1"/>
  <ScriptCondition name="two" code="n == 5"/><AlwaysFailure name="three"/>
  <Sleep name="four" msec="600000" _while="n == 5"/></Sequence>""")


def request(port, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    method = "GET" if body is None else "POST"
    connection.request(method, path, body and json.dumps(body), headers)
    reply = connection.getresponse()
    status, text = reply.status, reply.read().decode()
    connection.close()
    return status, text


def news(port):
    until(lambda: is_listening(port))
    return until(lambda: json.loads(request(port, "/api/news")[1]))


class Control(PageCase):
    def debug(self, *options):
        port = free_ports()
        run = self.run_tree(TREE, "--web", port, *options)
        url = next(line for line in run.stderr if line.startswith("viewer:")).split()[1]
        return run, port, url

    def test_a_page_with_the_key_breaks_steps_and_writes(self):
        run, port, url = self.debug("--web-pause")
        page = self.visit(url)
        held = page.locator("#held")
        expect(held).to_have_text("held before the first tick")
        self.assertNotIn("key", page.url)
        onlooker = self.open(port)
        expect(onlooker.locator("#keyless")).to_be_visible()
        expect(onlooker.locator("#orders")).to_be_hidden()

        find(page, "two")
        page.click("#breakpoint")
        page.click("#resume")
        expect(held).to_have_text("held before two")
        expect(page.locator("#mode")).to_have_text("paused")
        expect_drawn(page, "^12000$")

        def set_entry(key, value):
            page.fill("#set-key", key)
            page.fill("#set-value", value)
            page.press("#set-value", "Enter")

        set_entry("m", "5")
        expect(page.locator("#refusal")).to_contain_text("an entry `m`")
        set_entry("n", "5")
        expect(page.locator("#blackboard tr:has-text('n plot5')")).to_have_attribute(
            "title", re.compile("from the viewer")
        )
        page.click("#step")
        expect(held).to_have_text("held before three")
        page.click("#succeed")
        expect(held).to_have_text("held before four")
        page.click("#resume")
        expect_drawn(page, "^12221$")
        set_entry("n", "6")
        expect(page.locator("#result")).to_contain_text("SUCCESS")
        self.assertEqual(run.wait(PATIENCE), 0)

    def test_only_the_key_controls_a_tree_and_only_if_the_run_allows_it(self):
        run, port, url = self.debug("--web-pause")
        key = url.partition("#key=")[2]
        self.assertRegex(key, "^[0-9a-f]{32}$")
        order = {"run": news(port)["run"], "command": "resume"}
        for headers in [
            {},
            {"Authorization": "Bearer "},
            {"Authorization": f"Bearer {key[:-1]}"},
            {"Authorization": f"Bearer {key[::-1]}"},
            {"Authorization": f"Bearer {key}", "Origin": "http://other.test"},
            {"Authorization": f"Bearer {key}", "Host": "other.test"},
        ]:
            self.assertEqual(request(port, "/api/control", order, **headers)[0], 403)
        self.assertNotIn(key, request(port, "/")[1] + request(port, "/api/news")[1])
        until(lambda: news(port)["state"]["control"]["held"] == -1)
        run.send_signal(signal.SIGINT)
        self.assertEqual(run.wait(PATIENCE), 130)

        _, port, url = self.debug("--web-hold")
        self.assertNotIn("#", url)
        self.assertIsNone(news(port)["state"]["control"])
        order = {"run": news(port)["run"], "command": "pause"}
        for given in ("", key):
            reply = request(
                port, "/api/control", order, Authorization=f"Bearer {given}"
            )
            self.assertEqual(reply[0], 403)

    def test_a_held_tree_goes_on_once_no_page_has_the_key(self):
        run, port, url = self.debug("--web-pause")
        until(lambda: news(port)["state"]["control"]["held"] == -1)
        order = {"run": news(port)["run"], "command": "step"}
        key = f"Bearer {url.partition('#key=')[2]}"
        self.assertEqual(
            request(port, "/api/control", order, Authorization=key)[0], 200
        )
        self.assertEqual(run.wait(PATIENCE), 1)
        seconds = re.search(r"FAILURE after ([\d.]+) s", run.stdout.read())[1]
        self.assertGreater(float(seconds), 1)

    def test_the_time_limit_ends_a_hold(self):
        run, _, url = self.debug("--web-pause", "--time-limit", 2)
        page = self.visit(url)
        expect(page.locator("#held")).to_have_text("held before the first tick")
        page.click("#step")
        self.assertEqual(run.wait(PATIENCE), 1)
        self.assertIn("halted at the time limit", run.stdout.read())
