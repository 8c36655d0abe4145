"""What a request must show before it is answered."""

import hmac
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from edgegas.live.outputs.web.address import is_loopback

LARGEST_REQUEST_BYTES = 4096
"""The largest request holds a project's labels."""
LARGEST_UPLOAD_BYTES = 50_000_000
"""Five times a large model, and little enough for a small Pi to hold while it is checked."""
FOR_A_REPORT = {
    "Content-Security-Policy": (
        "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    )
}
_OWN_HEADER = "X-Edgegas"
"""A form cannot set it, and another site's script would need a consent that is never given."""
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "Server": "edgegas",
}


def guard(secret: str | None) -> Middleware:
    """With no secret, the page must be on loopback. Only its own empty files are public."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A site can point its own name at this machine, and is then the same origin as the page.
        # It cannot know a secret, and it cannot be called localhost.
        if secret is None and not _is_for_loopback(request):
            raise web.HTTPForbidden(text="Open this page as localhost, or give --web an address.")
        if not getattr(request.match_info.handler, "is_public", False):
            _require_own_page(request, secret)
        size = request.content_length or 0
        if getattr(request.match_info.handler, "is_large", False):
            if size > LARGEST_UPLOAD_BYTES:
                too_large = f"That file is over the limit of {LARGEST_UPLOAD_BYTES // 10**6} MB."
                raise web.HTTPRequestEntityTooLarge(LARGEST_UPLOAD_BYTES, size, text=too_large)
        elif size > LARGEST_REQUEST_BYTES:
            raise web.HTTPRequestEntityTooLarge(LARGEST_REQUEST_BYTES, size)
        return await handler(request)

    return check


def public(handler: Callable[[web.Request], Awaitable[web.StreamResponse]]) -> Handler:
    handler.is_public = True  # type: ignore[attr-defined]
    return handler


def large(handler: Callable[[web.Request], Awaitable[web.StreamResponse]]) -> Handler:
    handler.is_large = True  # type: ignore[attr-defined]
    return handler


def require_ticket(given: str, ticket: str) -> None:
    if not hmac.compare_digest(given.encode(errors="replace"), ticket.encode()):
        raise web.HTTPNotFound(text="This link has lapsed; open the report from the page again.")


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        if name not in FOR_A_REPORT or name not in response.headers:
            response.headers[name] = value


def _require_own_page(request: web.Request, secret: str | None) -> None:
    given = request.headers.get(_OWN_HEADER)
    if secret and not hmac.compare_digest((given or "").encode(errors="replace"), secret.encode()):
        raise web.HTTPUnauthorized(text="This needs the link that `edgegas link` shows.")
    own_origins = (None, f"http://{request.host}", f"https://{request.host}")
    is_foreign = not secret and request.headers.get("Origin") not in own_origins
    if given is None or is_foreign:
        raise web.HTTPForbidden(text="Only the page itself may ask for this.")


def _is_for_loopback(request: web.Request) -> bool:
    try:
        return is_loopback(urlsplit(f"//{request.headers.get('Host', '')}").hostname or "")
    except ValueError:
        return False
