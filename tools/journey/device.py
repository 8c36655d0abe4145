"""The real `edgegas run`, and its page's HTTP interface."""

import http.client
import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress

EDGEGAS = (sys.executable, "-m", "edgegas")
_PATIENCE_S = 180
SOON_S = 20
"""For what needs no learning."""
_HEADERS = {"X-Edgegas": "page"}


class RefusedError(Exception):
    """The device said why it would not."""


class DoubtedError(Exception):
    """The device asked again."""


def eventually(condition, promise, meanwhile=lambda: None, patience_s=_PATIENCE_S):
    deadline_s = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, promise
        meanwhile()
        time.sleep(0.03)
    return value


class Device:
    def __init__(self, words, state_folder):
        self._command = [*EDGEGAS, "run", *map(str, words), "--web", "0", "--json"]
        self.environment = {**os.environ, "STATE_DIRECTORY": str(state_folder)}
        self._process = None
        self.said = []

    def start(self):
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        self._process = subprocess.Popen(self._command, text=True, env=self.environment, **pipes)
        self.events, self.said, self._views = [], [], []
        _follow(self._process.stdout, self.events, json.loads)
        _follow(self._process.stderr, self.said, str.strip)
        found = eventually(
            lambda: re.search(r"is at \S+:(\d+)/", " ".join(self.said)), "It starts."
        )
        self._port = int(found[1])
        _follow(self._request("GET", "now"), self._views, json.loads, keeps_all=False)
        eventually(lambda: self._views, "Its page answers.")

    def stop(self, is_kill):
        if self._process:
            self._process.kill() if is_kill else self._process.terminate()
            self._process.wait()

    @property
    def view(self):
        assert self._process.poll() is None, f"It keeps running. {self.said[-5:]}"
        return self._views[-1]

    def fresh_view(self):
        """One that was made after this moment."""
        response = self._request("GET", "now")
        _, view = response.readline(), json.loads(response.readline())
        response.close()
        return view

    def call(self, what, /, **values):
        return json.loads(self.post(what, json.dumps(values)))

    def post(self, what, body):
        response = self._request("POST", what, body)
        answer = response.read()
        if response.status == http.client.CONFLICT:
            raise RefusedError(answer.decode())
        if response.status == http.client.PRECONDITION_REQUIRED:
            raise DoubtedError(answer.decode())
        assert response.status == http.client.OK, f"{what} gets an answer. {answer}"
        return answer

    def _request(self, method, what, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=_PATIENCE_S)
        connection.request(method, f"/api/{what}", body, _HEADERS)
        return connection.getresponse()


def _follow(lines, gathered, parse, keeps_all=True):
    def gather():
        with suppress(OSError, ValueError, http.client.HTTPException):  # it has been killed
            for line in lines:
                gathered[len(gathered) if keeps_all else 0 :] = [parse(line)]

    threading.Thread(target=gather, daemon=True).start()
