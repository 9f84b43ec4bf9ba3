import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.github.fixtures import github, project

__all__ = ["github", "project"]


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "there is no chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()
