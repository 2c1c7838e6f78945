"""A stock Firefox, driven by its own Marionette protocol, since Playwright drives only its own builds of it."""

import contextlib
import json
import socket
import subprocess

from tests.support.postgres import free_port
from tests.support.server import eventually

PATIENCE = 20  # Seconds.
COMMAND = 0  # The type of a message that asks for something.


class Firefox:
    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self._receive()  # It begins with a greeting.
        self.call("NewSession", timeouts={"implicit": 1000 * PATIENCE})

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([COMMAND, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def _find(self, selector):
        (element,) = self.call("FindElement", using="css selector", value=selector)["value"].values()
        return element

    def open(self, url):
        self.call("Navigate", url=url)

    def click(self, selector):
        self.call("ElementClick", id=self._find(selector))

    def type(self, selector, text):
        self.call("ElementSendKeys", id=self._find(selector), text=text)

    def text(self):
        return self.call("ExecuteScript", script="return document.querySelector('main').textContent")["value"]

    def shows(self, text):
        with contextlib.suppress(AssertionError):
            eventually(lambda: text in self.text(), PATIENCE)
        assert text in self.text()


def _connected(port):
    with contextlib.suppress(ConnectionRefusedError):
        return socket.create_connection(("127.0.0.1", port), timeout=3 * PATIENCE)


@contextlib.contextmanager
def launched(path, profile):
    port = free_port()
    (profile / "user.js").write_text(f'user_pref("marionette.port", {port});')
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        with eventually(lambda: _connected(port)) as connection:
            yield Firefox(connection)
    finally:
        process.terminate()
        process.wait()
