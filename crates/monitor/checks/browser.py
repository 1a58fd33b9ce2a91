"""One headless Chromium for all tests of the viewer, and the steps that they share."""

import atexit
import re
import shutil
from functools import cache
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright
from support import PATIENCE, Case, free_ports, is_listening, until

RELAY = Path(__file__).resolve().parents[3] / "examples" / "relay"

# Opening a page costs more than most tests do.
IDLE_PAGES: list[Page] = []

expect.set_options(timeout=PATIENCE * 1000)


@cache
def chromium() -> Browser:
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    return playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-gpu"]
    )


class PageCase(Case):
    """A test whose pages may throw no error, and may ask only their own server."""

    def visit(self, url: str, script: str = "") -> Page:
        if IDLE_PAGES and not script:
            page = IDLE_PAGES.pop()
        else:
            page = chromium().new_page(viewport={"width": 1100, "height": 640})
        if script:
            page.add_init_script(script)
        faults: list[object] = []
        own = (url.partition("#")[0], "blob:")
        listeners = {
            "pageerror": lambda error: faults.append(error),
            "request": lambda sent: sent.url.startswith(own) or faults.append(sent.url),
        }

        def leave() -> None:
            for event, listener in listeners.items():
                page.remove_listener(event, listener)
            if script:
                page.close()
            else:
                page.goto("about:blank")
                IDLE_PAGES.append(page)
            self.assertEqual(faults, [])

        for event, listener in listeners.items():
            page.on(event, listener)
        self.addCleanup(leave)
        page.goto(url)
        return page

    def open(self, port: int, script: str = "") -> Page:
        until(lambda: is_listening(port))
        return self.visit(f"http://127.0.0.1:{port}/", script)

    def open_ended(self, xml: str, script: str = "") -> Page:
        """Runs a tree to its end on the virtual clock, and only then opens the page."""
        port = free_ports()
        run = self.run_tree(xml, "--fast", "--web", port, "--web-hold")
        self.assertTrue(any("the tree has ended" in line for line in run.stderr or ()))
        page = self.open(port, script)
        expect(page.locator("#mode")).to_have_text("ended")
        return page

    def view(self, *arguments: object) -> Page:
        port = free_ports()
        self.start("view", *arguments, "--web", port)
        return self.open(port)


def expect_drawn(page: Page, statuses: str) -> None:
    """One digit per node: 0 idle, 1 running, 2 success, 3 failure, 4 skipped, 5 error, and b, c
    and d for idle after running, success and failure."""
    expect(page.locator("#diagram")).to_have_attribute(
        "data-statuses", re.compile(statuses)
    )


def find(page: Page, text: str) -> None:
    """Selects the first node that matches, and leaves the search box."""
    page.fill("#search", text)
    page.press("#search", "Enter")
    page.press("#search", "Escape")


def scrub(page: Page, fraction: float) -> None:
    page.fill("#scrub", str(fraction))
