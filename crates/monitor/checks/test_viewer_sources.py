"""The viewer around a run's end: processes that exit, hang or restart, cut logs, and saved pages."""

import hashlib
import re
import signal
import sqlite3
from contextlib import closing

from browser import PageCase, expect_drawn, find, scrub
from firefox import firefox
from playwright.sync_api import expect
from support import PATIENCE, document, free_ports, is_listening, until

MARKUP = "</script><img src=x onerror=alert(1)><!--<script>"
ESCAPED = MARKUP.replace("<", "&lt;")
FAILING = document(f"""<Sequence><Script code="n := 1; note := '{ESCAPED}'"/>
  <Sleep msec="1000"/><Script code="n := 2"/>
  <ScriptCondition name="last" code="n == 3"/></Sequence>""")
WAITING = document(
    """<Sequence><Script code="n := 1"/><SubTree ID="Wait" name="a;b"/></Sequence>""",
    """<BehaviorTree ID="Wait"><Sequence><Script code="inner := 7"/>
      <Sleep name="long" msec="600000"/></Sequence></BehaviorTree>""",
)
BUSY = document('<Repeat num_cycles="-1"><Sleep msec="10"/></Repeat>')

# Delays every request by 300 ms.
SLOW_LINK = """const quick = fetch;
window.fetch = async (...request) => {
  await new Promise((resolve) => setTimeout(resolve, 300));
  return quick(...request);
};"""


class Sources(PageCase):
    def test_every_open_page_keeps_the_whole_run_after_the_process_has_ended(self):
        port = free_ports()
        run = self.run_tree(WAITING, "--web", port)
        pages = [self.open(port), self.open(port, SLOW_LINK)]
        for page in pages:
            expect_drawn(page, "^121121$")
        run.send_signal(signal.SIGINT)
        self.assertEqual(run.wait(PATIENCE), 130)
        for page in pages:
            expect(page.locator("#mode")).to_have_text("ended")
            expect(page.locator("#result")).to_contain_text("interrupted at")
            page.click("#rotate")
            page.click("#fold")
            expect(page.locator("#diagram")).to_have_attribute("data-visible", "3")
            scrub(page, 0.5)
            expect_drawn(page, "^121121$")

        self.run_tree(BUSY, "--web", port)
        expect(page.locator("#runs option")).to_have_count(2)
        expect_drawn(page, "^121121$")
        page.select_option("#runs", index=1)
        expect_drawn(page, "^1.$")

    def test_a_reload_is_a_new_run_beside_the_old_one(self):
        port = free_ports()
        self.run_tree(WAITING, "--watch", "--web", port)
        page = self.open(port)
        expect_drawn(page, "^121121$")
        edited = WAITING.replace("</Sequence>", "<AlwaysSuccess/></Sequence>", 1)
        (self.folder / "tree.xml").write_text(edited)
        expect(page.locator("#runs option")).to_have_text(
            ["1. Main (reloaded)", "2. Main"]
        )
        expect_drawn(page, "^1.11.10$")
        expect(page.locator("#mode")).to_have_text("live")
        expect(page.locator("#recent")).to_contain_text("The tree was reloaded.")
        expect(page.locator("#blackboard")).to_contain_text("n plot1")

    def test_a_hung_process_is_marked_and_no_step_needs_it(self):
        port = free_ports()
        run = self.run_tree(WAITING, "--web", port)
        page = self.open(port)
        expect_drawn(page, "^121121$")
        run.send_signal(signal.SIGSTOP)
        expect(page.locator("#mode")).to_have_text("not responding", timeout=10_000)
        expect(page.locator("#diagram")).to_have_class("stale")
        for key in ",,,,.":
            page.keyboard.press(key)
        expect_drawn(page, "^121000$")
        run.send_signal(signal.SIGCONT)
        expect(page.locator("#mode")).to_have_text("live")
        run.kill()
        expect(page.locator("#mode")).to_have_text("disconnected")

    def test_connect_marks_a_stale_tree_and_keeps_its_history(self):
        groot = free_ports()
        run = self.run_tree(WAITING, "--groot-port", groot)
        until(lambda: is_listening(groot + 1))
        port = free_ports()
        view = self.start("view", "--connect", f"127.0.0.1:{groot}", "--web", port)
        page = self.open(port)
        mode, recent = page.locator("#mode"), page.locator("#recent")
        expect_drawn(page, "^121121$")
        find(page, "a;b")
        expect(page.locator("#blackboard")).to_have_text("inner plot7")
        page.keyboard.press("Escape")

        run.send_signal(signal.SIGSTOP)
        expect(mode).to_have_text("stale")
        self.assertIn("lost the Groot2 publisher", view.stderr.readline())
        run.send_signal(signal.SIGCONT)
        expect(mode).to_have_text("live")
        expect(recent).to_contain_text(re.compile("answers again.*stopped.*long"))

        run.kill()
        expect(mode).to_have_text("stale")
        expect(page.locator("#diagram")).to_have_class("stale")
        run = self.run_tree(WAITING, "--groot-port", groot)
        expect(recent).to_contain_text(re.compile("has restarted.*answers again"))
        run.kill()
        run.wait()
        self.run_tree(BUSY, "--groot-port", groot)
        expect_drawn(page, "^1.$")
        page.reload()
        expect(page.locator("#runs option")).to_have_count(2)
        page.select_option("#runs", index=0)
        expect(recent).to_contain_text("answers again")

    def test_connect_shows_the_result_of_a_run_that_ends(self):
        groot = free_ports()
        run = self.run_tree(WAITING, "--groot-port", groot)
        until(lambda: is_listening(groot + 1))
        port = free_ports()
        self.start("view", "--connect", f"127.0.0.1:{groot}", "--web", port)
        page = self.open(port)
        expect_drawn(page, "^121121$")
        run.send_signal(signal.SIGINT)
        self.assertEqual(run.wait(PATIENCE), 130)
        expect(page.locator("#mode")).to_have_text("ended")
        expect(page.locator("#result")).to_contain_text("halted")

        self.run_tree(FAILING.replace("1000", "3000"), "--groot-port", groot)
        expect(page.locator("#result")).to_contain_text("FAILURE", timeout=30_000)
        expect(page.locator("#mode")).to_have_text("ended")

    def test_a_killed_db3_is_not_changed_and_is_called_cut_short(self):
        def digests():
            files = self.folder.iterdir()
            return {it.name: hashlib.sha256(it.read_bytes()).digest() for it in files}

        run = self.run_tree(BUSY, "--log", "run.db3")
        log, wal = self.folder / "run.db3", self.folder / "run.db3-wal"
        until(lambda: wal.exists() and wal.stat().st_size > 100_000)
        # The run's start moves into the file, as it does by itself in a longer run.
        with closing(sqlite3.connect(log)) as reader:
            reader.execute("PRAGMA wal_checkpoint")
        run.kill()
        run.wait()
        for missing in ([], ["run.db3-wal", "run.db3-shm"]):
            for name in missing:
                (self.folder / name).unlink()
            before = digests()
            page = self.view(log)
            expect(page.locator("#notice")).to_contain_text("This log is cut short")
            self.assertEqual(digests(), before)

    def test_a_saved_page_holds_the_run_and_opens_in_firefox_too(self):
        self.run_tree(FAILING, "--fast", "--record", "run.rec").wait()
        self.assertEqual(self.start("view", "run.rec", "--save", "a.html").wait(), 0)
        self.assertEqual(self.start("view", "run.rec", "--save", "run.rec").wait(), 2)
        served = self.view("run.rec")
        expect(served.locator("#mode")).to_have_text("replay")
        with served.expect_download() as download:
            served.click("#save")
        download.value.save_as(self.folder / "b.html")
        result = "FAILURE at 1.000 s: last failed: n == 3 is false"
        for name in ("a.html", "b.html"):
            page = self.visit((self.folder / name).as_uri())
            expect(page.locator("#mode")).to_have_text("saved")
            expect(page.locator("#result")).to_have_text(result)
            expect(page.locator("#blackboard")).to_contain_text(MARKUP)
            scrub(page, 0.5)
            expect(page.locator("#blackboard")).to_contain_text("n plot1")

        drawn = """const [result, diagram] = document.querySelectorAll("#result, #diagram");
          return [result.textContent, diagram.dataset.statuses].join();"""
        with firefox(self.folder) as ask:
            for url in (served.url, (self.folder / "b.html").as_uri()):
                ask("WebDriver:Navigate", url=url)
                until(
                    lambda: (
                        ask("WebDriver:ExecuteScript", script=drawn, args=[])
                        == {"value": f"{result},dcccd"}
                    )
                )
