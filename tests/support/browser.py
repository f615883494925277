"""Headless Chromium, driven through the DevTools protocol over a pipe."""

import base64
import json
import os
import select
import shutil
import signal
import subprocess
from contextlib import contextmanager

from holdfire.core.waiting import Stop

_PATIENCE_SECONDS = 60
_FLAGS = (
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
)


class Page:
    def __init__(self, process):
        self._process, self._buffer, self._count, self._session = process, b"", 0, None
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.send(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._buffer:
            assert select.select([self._process.stdout], [], [], _PATIENCE_SECONDS)[0], "Chromium does not answer"
            chunk = os.read(self._process.stdout.fileno(), 2**20)
            assert chunk, "Chromium exited"
            self._buffer += chunk
        message, self._buffer = self._buffer.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def send(self, method, **params):
        self._count += 1
        session = {"sessionId": self._session} if self._session else {}
        self._process.stdin.write(
            json.dumps({"id": self._count, "method": method, "params": params, **session}).encode()
        )
        self._process.stdin.write(b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != self._count:
            pass
        return reply["result"]

    def open(self, path):
        """Afresh, even if only the part after # differs."""
        for url in ("about:blank", path if isinstance(path, str) else path.as_uri()):
            self.events.clear()
            self.send("Page.navigate", url=url)
            while not self.seen("Page.loadEventFired"):
                self._receive()

    def follow(self, text, within="body"):
        """Opens the first visible link whose text begins so."""
        links = f"[...document.querySelectorAll('{within} a[href]')].filter(it => it.checkVisibility())"
        self.open(self.evaluate(f"{links}.find(it => it.textContent.trim().startsWith({json.dumps(text)})).href"))

    def wait(self, selector, text=""):
        """The texts, once one of them holds `text`."""
        shown = Stop().wait_for(lambda: any(text in it for it in self.texts(selector)), _PATIENCE_SECONDS, 0.02)
        assert shown, (selector, text, self.evaluate("document.body.innerText")[:2000])
        return self.texts(selector)

    def type(self, selector, text):
        self.evaluate(f"(it => (it.focus(), it.select()))(document.querySelector({json.dumps(selector)}))")
        self.send("Input.insertText", text=text)

    def resize(self, width, height=1000):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        """Of the elements that a reader can see."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.filter(it => it.checkVisibility()).map(it => it.textContent.trim())")

    def click(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def screenshot(self, path, width=1400, height=1000):
        self.resize(width, height)
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

    def prefer(self, scheme):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])


@contextmanager
def chromium(profile):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "These tests need Chromium on PATH."
    # Chromium reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *_FLAGS, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield Page(process)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
