from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect
from studio.studio_driver import CHROMIUM, Retoucher, chromium, serving
from studio.studio_scene import disc, png

from mattekit.guides import Selection
from mattekit.notices import Doubt, notify
from mattekit.studio import subjects

PATIENCE = 120_000
VIEWPORT = {"width": 1024, "height": 720}
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def window(browser):
    """A new window costs far more than most tests do, so they share one."""
    return browser.new_context(viewport=VIEWPORT, has_touch=True).new_page()


@contextmanager
def watched(page):
    """Any script error, or request to another host, fails the test."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: "//127.0.0.1:" in request.url or faults.append(request.url),
    }
    page.set_default_timeout(PATIENCE)
    for event, listener in listeners.items():
        page.on(event, listener)
    yield Retoucher(page)
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not faults


@pytest.fixture
def visitor(window):
    """Someone whose browser has never seen the studio."""
    with watched(window) as someone:
        yield someone
    someone.forget()


@pytest.fixture
def new_visitor(browser):
    """Gives someone with another browser, or with a new tab `beside` someone else's."""
    with ExitStack() as stack:

        def visitor(beside=None, **options):
            context = beside.page.context if beside else stack.enter_context(browser.new_context(**options))
            return stack.enter_context(watched(stack.enter_context(context.new_page())))

        yield visitor


@pytest.fixture
def discs(monkeypatch):
    """Stands in for the large models: each subject is a disc, and a dark one is doubted."""

    def select(opened, edge):
        if opened.picture.colours.max() < 0.6:
            notify("it is unclear what belongs to the subject", kind=Doubt)
        _, alpha, trimap = disc(*opened.shape)
        return Selection(trimap, alpha)

    monkeypatch.setattr(subjects, "select", select)
    monkeypatch.setattr("mattekit.studio.editing.Editor.study", lambda _: None)
    monkeypatch.setattr("mattekit.studio.editing.solid_parts", lambda *_: None)


@pytest.fixture
def photo(tmp_path, discs):
    (tmp_path / "disc.png").write_bytes(png(disc()[0]))
    return tmp_path / "disc.png"


@pytest.fixture
def server(photo, tmp_path):
    with serving(tmp_path / "paintings", photo) as running:
        yield running


@pytest.fixture
def user(server, visitor):
    """Someone with the disc cut out and the keep brush in hand."""
    visitor.visit(server.address)
    visitor.rest()
    visitor.press("Keep")
    return visitor
