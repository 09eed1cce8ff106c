"""Headless Chromium. Without it, the test is skipped."""

import contextlib
import os
import shutil

import pytest


@contextlib.contextmanager
def chromium():
    browsing = pytest.importorskip("playwright.sync_api")
    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with browsing.sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as launched:
        yield launched
