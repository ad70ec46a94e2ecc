"""Headless Chromium, and reading a report's charts as a person would: by their axes."""

import json
import os
import re
import shutil
import tempfile
from contextlib import contextmanager

import pytest

from beds import require_program

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --disable-dev-shm-usage "
         "--window-size=1200,900").split()
PREFIXES = {"": 1, "M": 1e6, "%": 0.01, "s": 1, "ms": 1e-3, "us": 1e-6, "B": 1, "kB": 1e3,
            "MB": 1e6, "GB": 1e9}


def quantity(label):
    """The number in a label such as "1,500", "250 ms" or "40%"."""
    digits, unit = re.fullmatch(r"([\d,.]+) ?(.*)", label).groups()
    return float(digits.replace(",", "")) * PREFIXES[unit]


class Chart:
    def __init__(self, driver, title):
        self.driver = driver
        self.figure = driver.find_element("css selector", f'figure[data-title="{title}"]')

    def find(self, selector):
        return self.figure.find_elements("css selector", selector)

    def _each(self, selector, expression):
        return self.driver.execute_script(
            f"return [...arguments[0].querySelectorAll(arguments[1])].map(n => {expression})",
            self.figure, selector)

    def ticks(self, axis):
        """The (pixel, value) of each of an axis' labels."""
        lift = 4 if axis == "y" else 0  # a label's baseline lies under its grid line
        return [(float(pixel) - lift, quantity(label)) for pixel, label in
                self._each(f"text.{axis}", f"[n.getAttribute('{axis}'), n.textContent]")]

    def _reader(self, axis):
        (first, low), *_, (last, high) = self.ticks(axis)
        return lambda pixel: low + (float(pixel) - first) / (last - first) * (high - low)

    def outlines(self, series):
        """Each line or stroke of a series, as SVG has it."""
        return "".join(self._each(f'[data-series="{series}"] :is(.line, .stroke)',
                                  "n.getAttribute('d')")).split("M")[1:]

    def paths(self, series):
        """The points of each line or stroke of a series, in the units of the axes' labels."""
        x, y = self._reader("x"), self._reader("y")
        return [[(x(across), y(up)) for across, up in map(str.split, path.split("L"))]
                for path in self.outlines(series)]

    def points(self, series):
        return [point for path in self.paths(series) for point in path]

    def marks(self):
        """Where the upright dashed lines stand."""
        return [self._reader("x")(path[1:].split()[0])
                for path in self._each(".mark", "n.getAttribute('d')") if "V" in path]

    def heights(self):
        return list(map(self._reader("y"), self._each(".dot", "n.getAttribute('cy')")))

    def bars(self):
        """Each bar's name, length as a share of the track, and label."""
        return self._each(".track", "[n.previousSibling.textContent, [...n.querySelectorAll("
                          "'.part')].reduce((a, p) => a + p.offsetWidth, 0) / n.offsetWidth, "
                          "n.nextSibling.textContent]")

    def _mouse(self, kind, seconds, **more):
        (first, low), *_, (last, high) = self.ticks("x")
        box = self.driver.execute_script(
            "return arguments[0].querySelector('.plot').getBoundingClientRect()", self.figure)
        x = box["left"] + first + (seconds - low) / (high - low) * (last - first)
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
            "type": kind, "x": x, "y": box["top"] + box["height"] / 2, **more})

    def _reveal(self):
        self.driver.execute_async_script(
            "arguments[0].scrollIntoView({block: 'center'});"
            "requestAnimationFrame(() => requestAnimationFrame(arguments[1]))", self.figure)

    def hover(self, seconds):
        """The lines of the tooltip at a time."""
        self._reveal()
        self._mouse("mouseMoved", seconds)
        return self.driver.find_element("css selector", ".tooltip").text.splitlines()

    def drag(self, start, end):
        self._reveal()
        for kind, seconds in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self._mouse(kind, seconds, button="left", clickCount=1)

    def toggle(self, name):
        next(button for button in self.find(".legend button") if button.text == name).click()


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        """Loads a page, which must log no error and ask for nothing but itself."""
        self.driver.get_log("performance")
        self.driver.get(path.as_uri())
        events = (json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance"))
        requests = {event["params"]["request"]["url"] for event in events
                    if event["method"] == "Network.requestWillBeSent"
                    and event["params"]["documentURL"] == path.as_uri()}
        assert requests - {"data:,"} == {path.as_uri()}
        errors = self.errors()
        assert not errors, errors

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def chart(self, title):
        return Chart(self.driver, title)

    def find(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)", selector)

    def cut_cells(self):
        """The cells that reach beyond their card, once all cards are unfolded."""
        return self.driver.execute_async_script("""
            for (const card of document.querySelectorAll("details")) card.open = true;
            const right = (node) => node.getBoundingClientRect().right;
            setTimeout(() => arguments[0]([...document.querySelectorAll("td")]
                .filter((cell) => right(cell) > right(cell.closest(".card")))
                .map((cell) => cell.textContent)), 100);""")

    def overlapping_labels(self):
        return self.driver.execute_script("""
            const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 &&
                a.top < b.bottom - 3 && b.top < a.bottom - 3;
            return [...document.querySelectorAll(".plot")].flatMap((plot) => {
                const labels = [...plot.querySelectorAll("text")]
                    .map((node) => [node.textContent, node.getBoundingClientRect()]);
                return labels.flatMap(([text, box], i) => labels.slice(i + 1)
                    .filter(([, other]) => meet(box, other)).map(([other]) => [text, other]));
            });""")

    def tap(self, node):
        box = self.driver.execute_async_script(
            "arguments[0].scrollIntoView({block: 'center'}); requestAnimationFrame(() =>"
            "requestAnimationFrame(() => arguments[1](arguments[0].getBoundingClientRect())))",
            node)
        middle = {"x": box["left"] + box["width"] / 2, "y": box["top"] + box["height"] / 2}
        for kind, points in ("touchStart", [middle]), ("touchEnd", []):
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent",
                                        {"type": kind, "touchPoints": points})

    def emulate(self, width=1200, scheme="light", media="screen"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})


@contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is missing")
    require_program("chromium")
    require_program("chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        for flag in FLAGS + [f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        with webdriver.Chrome(service=service, options=options) as driver:
            browser = Browser(driver)
            browser.emulate()
            yield browser
