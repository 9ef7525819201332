"""Each test gets a workbench of its own on loopback, and perhaps a page in Chromium."""

import http.client
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

PLEXA = os.path.abspath(os.environ.get("PLEXA", "build/plexa"))
EXAMPLES = Path(__file__).parents[2] / "examples"


def plexa(*words):
    done = subprocess.run([PLEXA, *map(str, words)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Refused(Exception):
    pass


class Workbench:
    def __init__(self, folder, *words):
        self.temporary = Path(folder)
        self.temporary.mkdir()
        self.process = subprocess.Popen(
            [PLEXA, "workbench", "-q", *map(str, words)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "TMPDIR": str(folder)},
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.communicate()[1]
        self.port, self.token = urlsplit(self.url).port, urlsplit(self.url).fragment

    def request(self, method, route, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        connection.request(method, route, body, {k: v for k, v in headers.items() if v is not None})
        response = connection.getresponse()
        result = response.status, response.read()
        connection.close()
        return result

    def call(self, op, upload=b"", **more):
        line = json.dumps({"op": op, **more}).encode()
        status, body = self.request("POST", "/call", line + b"\n" + upload)
        if status != 200:
            raise Refused(body.decode(errors="replace"))
        line, payload = body.split(b"\n", 1)

        def unpack(value):
            if "floats" not in value:
                return value
            first, count = value["floats"]
            return np.frombuffer(payload, np.float32, count, 4 * first)

        return {**json.loads(line, object_hook=unpack), "payload": payload}

    def view(self, name, **wish):
        view = self.call("look", views={name: wish})["views"][name]
        if "error" in view:
            raise Refused(view["error"])
        return view

    def save(self, kind="plx"):
        return self.call("save", **{"as": kind})["payload"]

    def until(self, holds):
        deadline = time.monotonic() + 120
        while not holds(state := self.call("look")):
            assert time.monotonic() < deadline, state
            time.sleep(0.01)
        return state

    def finish(self):
        return self.until(lambda state: not state["run"]["running"])

    def close(self):
        self.process.send_signal(signal.SIGINT)
        errors = self.process.communicate(timeout=120)[1]
        assert self.process.returncode == 0, errors
        assert "Sanitizer" not in errors and "runtime error" not in errors
        assert not list(self.temporary.glob("plexa-*"))


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started = []

    def run(*words):
        started.append(Workbench(tmp_path / f"temporary{len(started)}", *words))
        return started[-1]

    yield run
    for server in started:
        server.close()


@pytest.fixture
def server(start):
    return start()


@pytest.fixture(scope="session")
def browser():
    if os.environ.get("PLEXA_SANITIZE"):
        pytest.skip("the browser is slow under a sanitizer; test_server.py makes the same calls")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )


@pytest.fixture
def page(browser, server):
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    page = context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: f"127.0.0.1:{server.port}/" in r.url or faults.append(r.url))
    page.goto(server.url)
    yield page
    lost = page.locator("#lost").inner_text() if page.locator("#lost").is_visible() else ""
    context.close()
    assert not faults and not lost
