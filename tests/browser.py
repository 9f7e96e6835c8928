# SPDX-License-Identifier: GPL-2.0
"""Real Chromium, and the tools that the tests take from npm."""
import atexit
import functools
import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from harness import BUILD, TOP, run

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--window-size=1400,900"]


def npm_tools():
    """Install what tests/web pins, unless that is done. Returns its node_modules."""
    home, pins = BUILD / "web/tests", TOP / "tests/web"
    lock, done = (pins / "package-lock.json").read_text(), home / "installed"
    shutil.copytree(pins, home, dirs_exist_ok=True)
    if not done.exists() or done.read_text() != lock:
        run(TOP / "scripts/setup.sh", "npm")
        run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=home)
        done.write_text(lock)
    return home / "node_modules"


class Browser:
    def __init__(self, profile):
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        assert chromium and driver, "put chromium and chromedriver on PATH"
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        # Chromium does not start as root with its sandbox.
        for flag in FLAGS + [f"--user-data-dir={profile}"] + ["--no-sandbox"] * (not os.geteuid()):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(driver), options=options)
        self.driver.set_script_timeout(120)
        self.is_strict = False

    def open(self, url, width=1400, height=900, scheme="light", is_strict=False):
        """With is_strict, any complaint of the page fails the test."""
        self.is_strict = is_strict
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.complaints()
        self.driver.get(url)
        self.settle()

    def settle(self):
        """Wait until what was asked for is drawn."""
        self.driver.execute_async_script("""
            const wait = frames => document.body.ariaBusy === "true" ?
                requestAnimationFrame(() => wait(2)) :
                frames ? requestAnimationFrame(() => wait(frames - 1)) : arguments[0]();
            wait(2)""")
        assert not self.is_strict or self.complaints() == []

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()

    def js(self, code, *args):
        return self.driver.execute_script(code, *args)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        self.settle()
        return self.js("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)",
                       selector)

    def text(self, selector):
        text, = self.texts(selector)
        return text

    def wait_for(self, condition):
        return WebDriverWait(self.driver, 120, poll_frequency=0.1).until(lambda _: condition())

    def complaints(self):
        """Exceptions, warnings and refused requests since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("WARNING", "SEVERE")]


@functools.cache
def shared_browser():
    """One browser for all tests, since it is slow to start."""
    browser = Browser(BUILD / "test/chromium")
    atexit.register(browser.driver.quit)
    return browser
