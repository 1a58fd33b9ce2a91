"""The viewer's drawing, timeline and keys, in headless Chromium."""

import re
import signal
from http.client import HTTPConnection

from browser import RELAY, PageCase, expect_drawn, find, scrub
from playwright.sync_api import expect
from support import PATIENCE, document, free_ports, is_listening, until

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

NOTE_LABELS = """window.labels = new Set();
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
  labels.add(text);
  fillText.call(this, text, ...rest);
};"""

# The least contrast of any visible text with what lies behind it, by WCAG's formula.
LEAST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of colours) (pen.fillStyle = colour), pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => part / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (at) => (at ? [...behind(at.parentElement), getComputedStyle(at).backgroundColor] : []);
  const hasText = (at) => [...at.childNodes].some((it) => it.nodeType === 3 && it.data.trim());
  return [...document.querySelectorAll("body *")]
    .filter((at) => at.checkVisibility() && hasText(at))
    .map((at) => {
      const ratio = light(behind(at)) / light([getComputedStyle(at).color]);
      return [Math.max(ratio, 1 / ratio), at.textContent];
    })
    .sort((a, b) => a[0] - b[0])[0];
}"""


class Viewer(PageCase):
    def has_running_colour(self, page):
        return page.evaluate("""() => {
          const canvas = document.getElementById("diagram");
          const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          return new Uint32Array(data.buffer).includes(0xff0082d9);
        }""")

    def test_a_live_tree_shows_status_changes_ports_and_the_blackboard(self):
        port = free_ports()
        tree = self.run_tree(FOREVER, "--web", port)
        page = self.open(port)
        expect_drawn(page, "^11211..$")
        expect_drawn(page, "^1122c11$")
        self.assertTrue(self.has_running_colour(page))
        expect(page.locator("#mode")).to_have_text("live")
        expect(page.locator("#blackboard")).to_contain_text(MARKUP)

        find(page, "onerror")
        expect(page.locator("#node strong")).to_have_text(MARKUP)
        self.assertEqual(page.locator("aside img").count(), 0)

        page.click("#fold")
        expect(page.locator("#diagram")).to_have_attribute("data-visible", "5")
        page.fill("#search", "nap")
        page.press("#search", "Enter")
        expect(page.locator("#matches")).to_have_text("1 of 2")
        expect(page.locator("#diagram")).to_have_attribute("data-visible", "6")
        expect(page.locator("#ports")).to_contain_text("{pause} = 1000")

        tree.send_signal(signal.SIGINT)
        expect(page.locator("#mode")).to_have_text("ended")
        expect(page.locator("#result strong")).to_have_text("interrupted")

    def test_a_replay_is_scrubbed_and_stepped(self):
        logs = ["run.btlog", "run.db3"]
        tree = self.run_tree(ONCE, "--fast", "--log", logs[0], "--log", logs[1])
        self.assertEqual(tree.wait(PATIENCE), 0)
        for log in logs:
            page = self.view(log)
            expect_drawn(page, "^cccccc$")
            self.assertFalse(self.has_running_colour(page))
            track = page.locator("#scrub").bounding_box()
            for fraction, statuses in [(0.25, "^121100$"), (0.75, "^122c11$")]:
                page.click("#scrub", position={"x": track["width"] * fraction, "y": 10})
                expect_drawn(page, statuses)
            self.assertTrue(self.has_running_colour(page))
            page.click("#back")
            expect_drawn(page, "^122c10$")
            page.click("#play")
            expect_drawn(page, "^cccccc$")

    def test_the_robot_entries_plots_and_address_follow_the_timeline(self):
        port = free_ports()
        arguments = ("--fast", "--web", port, "--web-hold")
        self.start("run", RELAY, *arguments)
        page = self.open(port)
        expect(page.locator("#mode")).to_have_text("ended")
        expect(page.locator("#robot-paths")).to_have_attribute("d", re.compile("L"))
        expect(page.locator("#blackboard")).to_contain_text("score plot3")
        expect(page.locator("#times")).to_contain_text("first ball")
        final_pose = page.inner_text("#pose")
        page.click("#blackboard [data-plot='0:score']")
        expect(page.locator(".plot")).to_contain_text("0 to 3")
        curve = page.get_attribute(".plot .curve", "d")
        self.assertEqual(len(set(re.findall(r"V([\d.]+)", curve))), 4)

        scrub(page, 0.02)
        expect(page.locator("#blackboard")).to_contain_text("score plot0")
        expect(page.locator("#pose")).not_to_have_text(final_pose)
        find(page, "line up")
        expect(page).to_have_url(re.compile(r"#t=[\d.]+&node=\d+&plot=0%3Ascore$"))
        clock = page.inner_text("#clock")
        page.reload()
        expect(page.locator("#node strong")).to_have_text("line up")
        expect(page.locator("#clock")).to_have_text(clock)
        expect(page.locator(".plot code")).to_have_text("0")

    def test_the_last_pose_is_where_the_robot_came_to_rest(self):
        port = free_ports()
        limit = ("--time-limit", 1.5, "--poses", "poses.csv")
        run = self.start("run", RELAY, "--fast", *limit, "--web", port, "--web-hold")
        page = self.open(port)
        expect(page.locator("#result")).to_contain_text("halted at the time limit")
        run.send_signal(signal.SIGINT)
        run.wait(PATIENCE)
        lines = (self.folder / "poses.csv").read_text().splitlines()[1:]
        poses = [[float(part) for part in line.split(",")] for line in lines]
        halted = next(pose for pose in poses if pose[0] >= 1.5)
        at_halt, at_rest = (
            f"x {x:.2f} m · y {y:.2f} m" for _, x, y, _ in (halted, poses[-1])
        )
        self.assertNotEqual(at_halt, at_rest)
        expect(page.locator("#pose")).to_contain_text(at_rest)

    def test_times_and_rows_agree_with_the_text_log_and_tell_twins_apart(self):
        twins = '<Sleep name="twin" msec="7"/>' * 8
        port = free_ports()
        arguments = ("--log", "run.txt", "--web", port, "--web-hold")
        self.run_tree(document(f"<Sequence>{twins}</Sequence>"), *arguments)
        page = self.open(port)
        expect(page.locator("#mode")).to_have_text("ended")

        def logged():
            times = re.findall(r"\[ *([\d.]+)\]", (self.folder / "run.txt").read_text())
            return len(times) == 27 and times[::-1]

        expect(page.locator("#recent .time")).to_have_text(until(logged))
        page.click("#recent tr:has-text('twin #4'):has-text('running') .time")
        expect(page.locator("#node")).to_contain_text("uid 4")
        expect_drawn(page, "^122100000$")
        page.keyboard.press("Shift+L")
        expect_drawn(page, "^c{9}$")

    def test_labels_keep_their_values_and_a_search_makes_them_readable(self):
        wide = "<AlwaysSuccess/>" * 12
        body = f"""<Sequence>{wide}
          <Script code="remaining_distance_to_the_docking_station := 0.25"/>
          <SubTree ID="Rest" pause="7" a_rather_long_name_for_a_port="42"/></Sequence>"""
        page = self.open_ended(document(body, REST), NOTE_LABELS)
        for _ in range(2):
            page.click("#zoom-out")
        find(page, "remaining")
        page.wait_for_function("() => diagram.dataset.scale >= 0.9")
        labels = "\n".join(page.evaluate("[...labels]"))
        self.assertRegex(labels, r"(?m):= 0\.25$")
        self.assertRegex(labels, r"(?m)^a_r.*=42$")

        expect(page.locator("#diagram")).to_be_focused()
        expect(page.locator("#diagram")).to_have_css("outline-width", "2px")
        expect(page.locator("#diagram")).to_have_css("outline-style", "solid")

    def test_all_text_has_enough_contrast_in_both_themes(self):
        body = """<Sequence><Script code="n := 1"/><AlwaysSuccess _skipIf="n"/>
          <Timeout msec="5"><Sleep msec="9"/></Timeout></Sequence>"""
        page = self.open_ended(document(body))
        page.click("#result")
        expect(page.locator("#callout")).to_be_visible()
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            ratio, text = page.evaluate(LEAST_CONTRAST)
            self.assertGreaterEqual(ratio, 4.5, (scheme, text))

    def test_a_tree_of_2000_nodes_opens_folded_around_its_running_node(self):
        branch = f"<Sequence>{'<AlwaysSuccess/>' * 36}</Sequence>"
        port = free_ports()
        xml = document(f'<Sequence>{branch * 54}<Sleep msec="600000"/></Sequence>')
        self.run_tree(xml, "--web", port)
        page = self.open(port)
        expect_drawn(page, "^1(2c{36}){54}1$")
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
            for path in ("/", "/api/news"):
                connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
                connection.request("GET", path, headers=headers)
                self.assertEqual(connection.getresponse().status, status, headers)
                connection.close()
