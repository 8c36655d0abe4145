"""The web server, on a thread of its own. A slow browser holds up only its own connection."""

import asyncio
import logging
import socket
import tempfile
import threading
from collections import ChainMap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from edgegas.errors import DoubtError, EdgegasError
from edgegas.live.outputs.web import guards
from edgegas.live.outputs.web.api import Api, Offered
from edgegas.live.outputs.web.now import Now
from edgegas.live.outputs.web.project_api import ProjectApi
from edgegas.live.outputs.web.words import sentence

_STATIC = Path(__file__).with_name("static")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_MOST_CONNECTIONS = 64
"""Beyond this the oldest is closed, so that idle ones cannot use up the files that a port needs."""
_STUCK_S = 20.0
"""A browser that sends or takes nothing for this long is dropped."""
_UPLOAD_S = 300.0
"""Enough for the largest model on a poor wireless link."""
_IN_MEMORY = 20_000_000
"""Bytes of a download, so that the recordings can be rescued from a disk that has failed."""
_LEAST_PAUSE_S = 0.1
"""Between two views, so that a flood of events is not a flood of work."""


class Server:
    def __init__(
        self, now: Now, api: Api, project: ProjectApi | None, secret: str | None, scratch: Path
    ) -> None:
        self._now, self._api = now, api
        self._parts: tuple[Api | ProjectApi, ...] = (api, project) if project else (api,)
        self._scratch = scratch
        self._loop = asyncio.new_event_loop()
        self._watchers: set[asyncio.Event] = set()
        # One thread does every call in turn, so two taps cannot start Learn twice.
        self._worker = ThreadPoolExecutor(1)
        app = web.Application(
            middlewares=[guards.guard(secret), _explain_failures],
            client_max_size=guards.LARGEST_REQUEST_BYTES,
        )
        app.on_response_prepare.append(guards.add_headers)
        app.router.add_get("/api/now", self._stream)
        app.router.add_post("/api/download/{name}", self._download)
        self._add_routes_of(api, app)
        app.router.add_post("/api/{name}", self._call)
        for file in _STATIC.iterdir():
            app.router.add_get("/" + file.name.removesuffix("index.html"), _static(file))
        self._app = app

    def serve(self, listener: socket.socket) -> None:
        self._loop.run_until_complete(self._serve(self._app, listener))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def announce(self) -> None:
        """Sends every browser a new view. Any thread may call it."""
        if self._watchers:
            self._loop.call_soon_threadsafe(self._wake_watchers)

    def _add_routes_of(self, api: Api, app: web.Application) -> None:
        @guards.large
        async def upload(request: web.Request) -> web.Response:
            async with asyncio.timeout(_UPLOAD_S):
                data = await request.clone(client_max_size=guards.LARGEST_UPLOAD_BYTES).read()
            await self._loop.run_in_executor(self._worker, api.upload, data)
            return web.json_response(None)

        @guards.public
        async def report(request: web.Request) -> web.Response:
            guards.require_ticket(request.match_info["ticket"], api.ticket)
            page = await self._loop.run_in_executor(self._worker, api.report)
            return web.Response(body=page, content_type="text/html", headers=guards.FOR_A_REPORT)

        app.router.add_post("/api/upload/model", upload)
        app.router.add_get("/report/{ticket}", report)

    async def _serve(self, app: web.Application, listener: socket.socket) -> None:
        silent = logging.Logger("web")  # its complaints would quote a bad request, secret and all
        silent.disabled = True
        runner = web.AppRunner(app, access_log=None, logger=silent, keepalive_timeout=_STUCK_S)
        await runner.setup()

        def connect() -> asyncio.Protocol:
            assert runner.server
            for connection in runner.server.connections[: 1 - _MOST_CONNECTIONS]:
                if connection.transport:
                    connection.transport.abort()
            return runner.server()

        await self._loop.create_server(connect, sock=listener)

    def _wake_watchers(self) -> None:
        for watcher in self._watchers:
            watcher.set()

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        """A line of JSON for each view. They stop if the live loop does, and the page sees that."""
        response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
        changed, serial = asyncio.Event(), 0
        changed.set()  # a page that has just opened does not wait for the next heartbeat
        self._watchers.add(changed)
        try:
            with suppress(ConnectionError, TimeoutError):
                await response.prepare(request)
                while True:
                    await changed.wait()
                    changed.clear()
                    view = self._now.view(serial)
                    for part in self._parts:
                        view |= part.view()
                    serial = view["serial"]
                    async with asyncio.timeout(_STUCK_S):
                        await response.write(msgspec.json.encode(view) + b"\n")
                    await asyncio.sleep(_LEAST_PAUSE_S)
        finally:
            self._watchers.discard(changed)
            if request.transport:
                request.transport.abort()
        return response

    async def _call(self, request: web.Request) -> web.Response:
        call, arguments = await _asked(request, [part.calls for part in self._parts])
        answer = await self._loop.run_in_executor(self._worker, call, arguments)
        self._wake_watchers()
        return web.Response(body=msgspec.json.encode(answer), content_type="application/json")

    async def _download(self, request: web.Request) -> web.Response:
        write, arguments = await _asked(request, [self._api.downloads])
        file = tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(self._scratch))  # noqa: SIM115 (the response closes it)
        await self._loop.run_in_executor(self._worker, write, arguments, file)
        is_in_memory = file.tell() <= _IN_MEMORY
        file.seek(0)
        body = file.read() if is_in_memory else file  # aiohttp would move a file to the disk
        return web.Response(body=body, content_type="application/octet-stream")


async def _asked(request: web.Request, offers: list[Offered]) -> tuple[Callable[..., object], Any]:
    offered = ChainMap(*offers)
    if request.match_info["name"] not in offered:
        raise web.HTTPNotFound
    kind, call = offered[request.match_info["name"]]
    try:
        async with asyncio.timeout(_STUCK_S):
            return call, msgspec.json.decode(await request.read(), type=kind)
    except (ValueError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"The request cannot be read: {error}.") from error


def _static(file: Path) -> Handler:
    body = file.read_bytes()

    @guards.public
    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[file.suffix], charset="utf-8")

    return send


@web.middleware
async def _explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except DoubtError as error:
        raise web.HTTPPreconditionRequired(text=str(error)) from error
    except (EdgegasError, OSError) as error:
        raise web.HTTPConflict(text=sentence(str(error))) from error
