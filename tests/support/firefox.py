"""The machine's own Firefox, driven over Marionette. Playwright can drive only its own build of Firefox."""

import os
import shutil
from contextlib import contextmanager

import pytest
from marionette_driver import By
from marionette_driver.errors import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    NoSuchElementException,
    StaleElementException,
)
from marionette_driver.marionette import Marionette

from tests.support.waiting import until

# Marionette's profile already turns off updates and telemetry. With no DNS and no proxy, nothing else gets out.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "ui.prefersReducedMotion": 1,
}
_NOT_YET = (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    NoSuchElementException,
    StaleElementException,
)


class Tab:
    """Each step takes a CSS selector, and waits until it can be done."""

    def __init__(self, driver):
        self.driver = driver

    def goto(self, url):
        # A link that differs only in its fragment would not load a new page.
        self.driver.navigate("about:blank")
        self.driver.navigate(url)

    def click(self, selector):
        self._patiently(selector, lambda element: element.click() or True)

    def type(self, selector, text):
        self._patiently(selector, lambda element: element.send_keys(text) or True)

    def shows(self, selector, text):
        return self._patiently(selector, lambda element: text in " ".join(element.text.split()))

    def _patiently(self, selector, step):
        def attempt():
            try:
                return step(self.driver.find_element(By.CSS_SELECTOR, selector))
            except _NOT_YET:
                return False

        try:
            return until(attempt, every=0.05)
        except AssertionError:
            shown = self.driver.find_element(By.TAG_NAME, "body").text
            raise AssertionError(f"gave up on {selector}. The page shows:\n{shown}") from None


@contextmanager
def firefox(folder):
    """Its profile and its log go into `folder`."""
    program = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not installed")
    driver = Marionette(
        bin=program,
        app="fxdesktop",
        port=0,
        headless=True,
        prefs=_PREFERENCES,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        driver.start_session()
        yield Tab(driver)
    finally:
        driver.cleanup()
