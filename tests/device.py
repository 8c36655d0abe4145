"""`run --web` on a simulated board, and ways to talk to it with and without a browser."""

import http.client
import json
import re
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from jars import as_lines
from support import eventually, running, spoken

from edgegas.simulation.board import VirtualBoard


class Device:
    def __init__(self, model, *options, web="0", board=None, **process_options):
        """`model` may be a project's folder."""
        self._arguments = (model, board or Path(model).with_name("port"), "--web", web, *options)
        self._process_options = process_options
        self._stack = ExitStack()
        self.port = None

    def __enter__(self):
        self.plug_in()
        self.start()
        return self

    def plug_in(self):
        self.board = self._stack.enter_context(VirtualBoard(self._arguments[1]))
        self.samples = 0

    def __exit__(self, *failure):
        self._stack.__exit__(*failure)

    def start(self):
        """Again on the same port, after `stop`."""
        model, board, _, web, *options = self._arguments
        web = re.sub("0$", str(self.port or 0), web)
        model = model if Path(model).suffix else f"--project={model}"
        run = running(model, board, "--web", web, *options, **self._process_options)
        self.run = self._stack.enter_context(run)
        self.run.expect_note("The page is at")
        self.port = int(re.search(r"at http://.*:(\d+)/", "\n".join(self.run.err))[1])
        self.url = f"http://127.0.0.1:{self.port}/"
        if self.samples:  # the board cannot tell that this reader is a new one
            self.board.wait_for_reader()
        self.samples = 0

    def stop(self):
        self.run.process.terminate()
        assert self.run.wait() == 0

    def smell(self, *stretches):
        for values in stretches:
            self.board.write(spoken(values, self.samples))
            self.samples += len(values)

    def stay(self, frames):
        """Frames of `jars.steady`."""
        self.board.write(as_lines(frames, self.samples).encode())
        self.samples += len(frames)
        self.board.drain()

    def ask(self, method, path, body=None, **headers):
        """The status and the body. Underscores in a header's name stand for hyphens."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        if path == "/api/now" and response.status == 200:
            response.readline()  # the first view is of the last heartbeat, and the next is new
        answer = response.readline() if path == "/api/now" else response.read()
        connection.close()
        return response.status, answer

    def call(self, name, /, **values):
        status, answer = self.ask("POST", f"/api/{name}", json.dumps(values), X_Edgegas="page")
        return json.loads(answer) if status == 200 else answer.decode()

    def view(self):
        return json.loads(self.ask("GET", "/api/now", X_Edgegas="page")[1])

    def contents(self):
        return self.call("contents", history=100, recordings=100)

    def clips(self, count):
        """The history, newest first."""
        return eventually(lambda: len(clips := self.contents()["history"]) >= count and clips)

    def label(self, clip, label, **amount):
        return self.call("label", name=clip["name"], typed={"label": label, **amount})

    def standings(self):
        return Counter(card["standing"] for card in self.contents()["recordings"])

    def tally(self, label):
        return next(each for each in self.contents()["tallies"] if each["label"] == label)

    def learn(self):
        """What came of it."""
        assert self.call("learn") is None
        return self.news()

    def upload(self, data, **headers):
        status, answer = self.ask("POST", "/api/upload/model", data, X_Edgegas="page", **headers)
        return self.news() if status == 200 else answer.decode()

    def download(self, what, **values):
        path = f"/api/download/{what}"
        status, answer = self.ask("POST", path, json.dumps(values), X_Edgegas="page")
        assert status == 200, answer
        return answer

    def news(self):
        """Once any new model is in use, and listed."""

        def is_done():
            learner, contents = self.view()["learner"], self.contents()
            is_listed = contents["in_use"] in ("", *(m["digest"] for m in contents["models"][:1]))
            return not (learner["step"] or learner["is_waiting"]) and is_listed

        eventually(is_done, 60)
        return self.contents()["news"]
