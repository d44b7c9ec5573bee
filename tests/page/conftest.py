import os
import shutil

import pytest

import simsched

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def run():
    """Simulate some tasks on Monday 4 January 2027."""

    def simulate(tasks, **keys):
        return simsched.simulate(simsched.Scenario.from_dict({"start": "2027-01-04", "days": 1, "tasks": tasks} | keys))

    return simulate


@pytest.fixture
def three(run):
    """`load` waits for `extract` until 02:00, then for `backup` to leave the pool at 02:30, and is 15m late."""
    tasks = {
        "extract": {"schedule": "daily at 01:00", "duration": "1h", "group": "sales"},
        "backup": {"schedule": "daily at 01:30", "duration": "1h", "pool": "db"},
        "load": {"depends_on": "extract", "duration": "45m", "pool": "db", "deadline": "03:00", "group": "sales"},
    }
    return run(tasks, pools={"db": 1}, name="Three tasks", timezone="Europe/Berlin")


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("chromium is not on the PATH")
    assert chromium, "chromium is not on the PATH"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a file far from the scenario's zone. The test fails if the page complains, alerts or asks for anything."""
    context = browser.new_context(timezone_id="Pacific/Chatham", viewport={"width": 1300, "height": 1000}, offline=True)
    page, troubles = context.new_page(), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or troubles.append(request.url))

    def open_file(path):
        page.goto(path.as_uri())
        page.wait_for_selector("body[aria-busy=false]")
        return page

    yield open_file
    context.close()
    assert troubles == []
