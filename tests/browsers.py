"""Debian's browsers, as fixtures for a conftest.py to import.

Playwright drives only its own patched build of Firefox, so Mozilla's Marionette drives Debian's.
"""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
_PATIENCE = 30  # seconds


def _program(name):
    return shutil.which(name) or pytest.skip(f"Debian's package {name} is not installed")


@pytest.fixture(scope="module")
def chromium():
    """A Playwright `Browser`. Its event loop would break other tests if it outlived the module."""
    expect.set_options(timeout=1000 * _PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=_program("chromium"), args=_QUIET)


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """A `Marionette` session, whose `find_element` waits for the element."""
    from marionette_driver.marionette import Marionette

    folder = str(tmp_path_factory.mktemp("firefox"))
    driver = Marionette(
        bin=_program("firefox-esr"), headless=True, port=0, workspace=folder, gecko_log=folder
    )
    try:
        driver.start_session()
        driver.timeout.implicit = _PATIENCE
        yield driver
    finally:
        driver.cleanup()
