"""The viewer says why a run failed, and shows each moment as it was."""

import re
import shutil

from browser import RELAY, PageCase, expect_drawn, find, scrub
from playwright.sync_api import expect
from support import document, free_ports, until

GUARDED = document("""<Sequence><Script code="ok := 1"/><Parallel>
  <Sequence><ForceSuccess><AlwaysFailure name="early"/></ForceSuccess>
    <Sleep msec="500"/><Script name="trip" code="ok := 0"/></Sequence>
  <ReactiveSequence name="guarded">
    <ScriptCondition name="safe" code="ok == 1"/><Sleep name="drive" msec="9000"/>
  </ReactiveSequence></Parallel></Sequence>""")


class Why(PageCase):
    def test_a_red_leaf_shows_its_reason_live_and_in_a_recording(self):
        mission = shutil.copytree(RELAY, self.folder / "relay")
        (mission / "path/trajectory/6.csv").unlink()
        simulation = mission / "simulation/config.yaml"
        simulation.write_text(simulation.read_text().replace("sec: 3.5", "sec: 900.0"))
        # Without its timeout, the goal at the shut gate runs until the robot counts as blocked.
        tree = mission / "tree/main.xml"
        tree.write_text(
            tree.read_text()
            .replace('msec="3500"', 'msec="0"')
            .replace('path_index="6"/>', 'path_index="6" _skipIf="skip"/>')
        )
        for skip, leaf, reason in [
            ("false", "line up", "there is no path 6"),
            ("true", "through the gate", "blocked"),
        ]:
            port = free_ports()
            arguments = ("--set", f"skip={skip}", "--record", f"{skip}.rec")
            self.start(
                "run", mission, "--fast", *arguments, "--web", port, "--web-hold"
            )
            page = self.open(port)
            expect(page.locator("#mode")).to_have_text("ended")
            page.click("#next-failure")
            expect(page.locator("#node strong")).to_have_text(leaf)
            expect(page.locator("#node .reason")).to_contain_text(reason)
            expect(page.locator("#callout")).to_contain_text(reason)

        recording = self.folder / "false.rec"
        until(lambda: recording.read_text().endswith('{"end":true}\n'))
        page = self.view(recording)
        expect(page.locator("#result")).to_contain_text("there is no path 6")
        expect(page.locator("#blackboard")).to_contain_text("score plot3")

    def test_an_error_is_in_the_header_and_one_click_leads_to_its_line(self):
        body = '<Sequence><Sleep msec="5"/>\n\n<Script name="sum" code="a := b + 1"/></Sequence>'
        page = self.open_ended(document(body))
        expect_drawn(page, "^bc5$")
        result = page.locator("#result")
        expect(result).to_contain_text("halted by an error at 0.005 s")
        expect(result).to_contain_text("entry `b` has no value")
        result.click()
        expect(page.locator("#node strong")).to_have_text("sum")
        expect(page.locator("#node-status")).to_have_text("error")
        expect(page.locator("#node .place")).to_have_text(re.compile(r"tree.xml:3:\d"))
        expect(page.locator("#why")).to_contain_text("b, which nothing has written")

    def test_a_halt_leads_to_its_guard_and_to_the_writer_of_its_entry(self):
        page = self.open_ended(GUARDED)
        expect(page.locator("#result")).to_have_text(
            "FAILURE at 0.500 s: safe failed: ok == 1 is false"
        )
        find(page, "drive")
        expect(page.locator("#why li")).to_have_text(
            [
                "drive was halted at 0.500 s",
                "guarded halted drive at 0.500 s",
                re.compile("^safe failed.*read ok = 0, written by trip at 0.500 s$"),
            ]
        )
        page.click("#why button:text('trip')")
        expect(page.locator("#node strong")).to_have_text("trip")

        self.assertEqual(page.get_attribute("#failures", "d").count("M"), 2)
        for key, node in [("[", "early"), ("]", "safe"), ("]", "drive")]:
            page.keyboard.press(key)
            expect(page.locator("#node strong")).to_have_text(node)

    def test_an_entry_that_changed_while_a_node_ran_is_given_at_both_ends(self):
        body = """<Sequence><Script name="early" code="n := 30"/>
          <Timeout msec="{n}"><Sequence><Sleep msec="10"/><Script name="late" code="n := 90"/>
            <Sleep msec="900"/></Sequence></Timeout></Sequence>"""
        own = """<Sequence><Script name="early" code="n := 30"/>
          <ScriptCondition name="late" code="n == 90" _post="n := 90"/></Sequence>"""
        for tree in (body, own):
            expect(self.open_ended(document(tree)).locator("#why .read")).to_have_text(
                [
                    re.compile("^started with n = 30, written by early"),
                    re.compile("^by then had n = 90, written by late"),
                ]
            )

    def test_a_log_has_the_chain_without_the_entries(self):
        self.run_tree(GUARDED, "--fast", "--log", "run.btlog").wait()
        page = self.view("run.btlog")
        expect(page.locator("#result")).to_contain_text("FAILURE at 0.500 s: safe")
        find(page, "drive")
        expect(page.locator("#callout")).to_have_text("was halted by guarded")

    def test_a_step_shows_the_values_of_its_moment(self):
        body = """<Sequence><Script code="n := 2"/><ScriptCondition code="n == 2"/>
          <Script code="n := 3"/></Sequence>"""
        page = self.open_ended(document(body))
        for _ in range(9):
            page.keyboard.press(",")
        for statuses, entry in [("1000", 0), ("1200", 2), ("1220", 2), ("1222", 3)]:
            page.keyboard.press(".")
            expect_drawn(page, statuses)
            values = page.locator("#blackboard [data-plot='0:n']")
            expect(values).to_have_count(min(entry, 1))
            if entry:
                expect(page.locator("#blackboard")).to_contain_text(f"n plot{entry}")

    def test_forgotten_remapped_and_skipped_are_shown_for_what_they_are(self):
        body = f"""<Sequence><Script code="n := 0; speed := 4; pad := '{"x" * 2000}'"/>
          <Repeat num_cycles="700"><Sequence>
            <SubTree ID="Inner" name="mapped" pace="{{speed}}"/>
            <AlwaysSuccess name="once" _skipIf="n > 0"/>
            <Script code="n += 1; text := pad .. 'y'"/><Sleep msec="10"/>
          </Sequence></Repeat>
          <SubTree ID="Inner" name="sharing" _autoremap="true"/></Sequence>"""
        inner = '<BehaviorTree ID="Inner"><AlwaysSuccess name="in"/></BehaviorTree>'
        page = self.open_ended(document(body, inner))
        text = page.locator("#blackboard tr:has(span:text-is('text')) .value")
        expect(text).to_contain_text("xxxy")
        scrub(page, 0.1)
        expect(text).to_have_text("set, but this value is not remembered")

        find(page, "mapped/in")
        expect(page.locator("#blackboard")).to_have_text("pace plot→ speed in Main4")
        find(page, "sharing/in")
        expect(page.locator("#blackboard")).to_contain_text(
            "speed plot→ speed in Main4"
        )

        find(page, "once")
        expect(page.locator("#node-status")).to_have_text("skipped")
        expect(page.locator("#node .reason")).to_have_text('_skipIf="n > 0" is true')

    def test_a_clean_up_runs_on_below_its_halted_parent(self):
        body = """<Timeout msec="100"><Finally><Sleep name="work" msec="900"/>
          <Sleep name="stow" msec="300"/></Finally></Timeout>"""
        page = self.open_ended(document(body))
        expect(page.locator("#result")).to_contain_text("FAILURE at 0.100 s")
        scrub(page, 0.5)
        expect_drawn(page, "^dbb1$")
        find(page, "stow")
        expect(page.locator("#node-status")).to_have_text("running, cleaning up")
