"""`holdfire view` as a user starts it, and checks that fit any of its pages."""

import json
import signal
from contextlib import contextmanager
from itertools import takewhile

import httpx

from tests.support.process import finish, start

HOSTILE = "</pre></script><script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>"
WIDTHS = (1400, 390)


@contextmanager
def viewing(home, *arguments):
    """The address that it printed. It must end quietly on Ctrl+C."""
    process = start("view", "--json", *arguments, home=home)
    try:
        printed = "".join(takewhile(lambda line: line != "}\n", process.stdout))
        assert printed, process.stderr.read()
        yield json.loads(printed + "}")
    finally:
        process.send_signal(signal.SIGINT)
        ended = finish(process, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")


def get(url):
    return httpx.get(url, trust_env=False, timeout=60)


def assert_inert(page):
    """No script of an agent's ran, and nothing was loaded from elsewhere."""
    assert page.evaluate("[window.hacked ?? 0, document.images.length]") == [0, 0]
    assert page.seen("Runtime.exceptionThrown") == page.seen("Log.entryAdded") == []
    origins = {tuple(it["request"]["url"].split("/")[:3]) for it in page.seen("Network.requestWillBeSent")}
    assert len(origins - {("data:,",)}) == 1


def assert_readable(page, selector):
    """The page does not scroll sideways, and none of these is squeezed into a narrow column."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    shown = f"[...document.querySelectorAll({json.dumps(selector)})].filter(it => it.checkVisibility())"
    boxes = page.evaluate(f"{shown}.map(it => [it.offsetWidth, it.offsetHeight, it.textContent])")
    assert boxes
    assert [text for width, height, text in boxes if width < 100 and height > 50] == []
