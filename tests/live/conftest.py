import json
import shutil
import signal
import struct
import subprocess
from urllib.parse import urlsplit

import pytest
import websocket
from playwright.sync_api import sync_playwright

import stigmo


class Client:
    """Talks to a live view as its page does."""

    def __init__(self, url, **options):
        self.socket = websocket.create_connection(url.replace("http", "ws", 1), timeout=20, **options)

    def send(self, text):
        self.socket.send(text)
        data = self.socket.recv()
        (length,) = struct.unpack_from("<I", data)
        return {**json.loads(data[4 : 4 + length]), "arrays": data[4 + length :]}

    def ask(self, do, **message):
        return self.send(json.dumps({"do": do, **message}))

    def frame(self, **message):
        return self.ask("frame", **{"view": 0, "region": [0, 0, 1, 1], "pixels": 1024, **message})


class Viewer:
    """The command, serving one model."""

    def __init__(self, model, *options):
        command = ["stigmo", "view", stigmo.bundled_models().get(model, model), "--no-open", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.process.stderr.read()
        self.port = urlsplit(self.url).port

    def connect(self, **options):
        return Client(self.url, **options)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=20)
        return self.process.returncode


@pytest.fixture
def view():
    """Starts viewers, and checks that Ctrl-C ends each of them cleanly."""
    started = []

    def start(*arguments):
        started.append(Viewer(*arguments))
        return started[-1]

    yield start
    statuses = {viewer.interrupt() for viewer in started if viewer.process.returncode is None}
    assert statuses <= {130}


@pytest.fixture
def connect():
    return Client


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    # The browser resolves no names, so it reaches nothing but this machine's loopback.
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def open_page(browser):
    """Opens tabs, and checks that none has had an error in its script or broken its security policy."""
    context, errors = browser.new_context(viewport={"width": 1100, "height": 760}), []

    def open_tab(url):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(url)
        page.wait_for_selector("#engines meter")
        return page

    yield open_tab
    context.close()
    assert [error for error in errors if "WebSocket" not in error] == []
