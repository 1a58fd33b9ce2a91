"""Times the viewer on 2,000 nodes. A benchmark: nothing passes or fails."""

import shutil
import statistics
import struct
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from support import TICKWOOD, document, free_ports, is_listening, until

OPENINGS = 5
CHANGES = 40
PAUSE_MS = 487
BRANCH = f"<Sequence>{'<AlwaysSuccess/>' * 34}</Sequence>"
SLEEPS = f'<Sleep msec="{PAUSE_MS}"/>' * 2
TREE = document(
    f'<Sequence>{BRANCH * 57}<Repeat num_cycles="-1"><Sequence>{SLEEPS}</Sequence></Repeat></Sequence>'
)
LAST_UID = 2000

# Notes the wall time of each drawing, and whether the last node was RUNNING in it.
WATCH = """window.drawn = [];
new MutationObserver(([{ target }]) => {
  if (target.dataset.statuses) drawn.push([Date.now(), target.dataset.statuses.endsWith("1")]);
}).observe(document, { subtree: true, attributeFilter: ["data-statuses"] });"""


def opening_ms(browser: Browser, url: str) -> float:
    """From the start of navigation to the first drawing of the tree."""
    with browser.new_page() as page:
        page.add_init_script(WATCH)
        page.goto(url)
        until(lambda: page.evaluate("drawn.length"))
        return page.evaluate("drawn[0][0] - performance.timeOrigin")


def delays_ms(browser: Browser, url: str, log: Path) -> list[float]:
    """From each change of the last node, as logged, to its drawing with all nodes in view."""
    with browser.new_page() as page:
        page.add_init_script(WATCH)
        page.goto(url)
        page.wait_for_selector("[data-statuses^='1']")
        page.click("#unfold")
        page.wait_for_selector(f"[data-visible='{LAST_UID}']")
        since = page.evaluate("Date.now()")
        page.wait_for_timeout((CHANGES + 4) * PAUSE_MS)
        drawn = page.evaluate("drawn")
    return [
        next(at for at, shown in drawn if at >= changed and shown == running) - changed
        for changed, running in [each for each in changes(log) if each[0] > since][
            :CHANGES
        ]
    ]


def changes(log: Path) -> list[tuple[float, bool]]:
    """When the last node started and ended, in milliseconds of wall time."""
    data = log.read_bytes()
    header = 23 + struct.unpack_from("<i", data, 19)[0]
    (started,) = struct.unpack_from("<q", data, header)
    return [
        ((started + int.from_bytes(micros, "little")) / 1000, status == 1)
        for micros, uid, status in struct.iter_unpack("<6sHB", data[header + 8 :])
        if uid == LAST_UID and status != 0
    ]


def report(what: str, samples: list[float]) -> None:
    median, worst = statistics.median(samples), max(samples)
    print(f"{what}: median {median:.0f} ms, worst {worst:.0f} ms, of {len(samples)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file, log, port = (
            Path(folder, "large.xml"),
            Path(folder, "run.btlog"),
            free_ports(),
        )
        file.write_text(TREE)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with subprocess.Popen(
            [TICKWOOD, "run", file, "--web", str(port), "--log", log]
        ) as tree:
            try:
                until(lambda: is_listening(port))
                url = f"http://127.0.0.1:{port}/"
                report("opening", [opening_ms(browser, url) for _ in range(OPENINGS)])
                report("status change", delays_ms(browser, url, log))
            finally:
                tree.terminate()


if __name__ == "__main__":
    main()
