"""Where the page listens, its secret, and the link that opens it. It needs no web server."""

import ipaddress
import os
import re
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.live.messages import TellNote

_FORM = re.compile(
    r"(?:(?P<name>[A-Za-z0-9.-]+):|\[(?P<v6>[0-9A-Fa-f:.]+)\]:)?(?P<port>[0-9]{1,5})"
)
_LAST_PORT = 65_535
_SECRET_BYTES = 18
_SECRET = re.compile(r"[\w-]{24,}", re.ASCII)
_SECRET_FILE, _ADDRESS_FILE = "secret", "address"
_EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = _FORM.fullmatch(text.strip())
        if not match or int(match["port"]) > _LAST_PORT:
            raise ValueError(f"{text!r} is not of the form 8080 or 0.0.0.0:8080")
        return cls(match["name"] or match["v6"] or "127.0.0.1", int(match["port"]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_private(self) -> bool:
        """Only this machine can reach it."""
        return is_loopback(self.host)

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family)
        except (OSError, UnicodeError) as error:
            why = str(getattr(error, "strerror", error)).partition(" (")[0]
            raise EdgegasError(f"The page cannot listen on {self}: {why}; change --web.") from error

    def link(self, secret: str | None) -> str:
        """The secret follows a #, so a browser keeps it out of requests, and so out of any log."""
        host = _own_name() if self.host in _EVERY_ADDRESS else self.host
        return f"http://{Address(host, self.port)}/" + (f"#secret={secret}" if secret else "")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def secret_for(folder: Path, address: Address, note: TellNote) -> str | None:
    """None if the address needs none."""
    secret = None if address.is_private else _secret_in(folder)
    if not address.is_private and not secret:
        secret = secrets.token_urlsafe(_SECRET_BYTES)
        try:
            (folder / _SECRET_FILE).touch(0o600)
            write_atomically(folder / _SECRET_FILE, secret.encode())
        except (OSError, EdgegasError):
            note(f"{folder}: no secret can be kept there, so the page stays locked until one can.")
    return secret


def publish(folder: Path, address: Address, model: Path, note: TellNote) -> None:
    """Notes the address for `edgegas link`."""
    try:
        write_atomically(folder / _ADDRESS_FILE, os.fsencode(f"{address}\n{model.absolute()}"))
    except EdgegasError as error:
        note(f"{error} `edgegas link` may not show this page.")


def published_model(folder: Path) -> Path | None:
    model = _published(folder)[1]
    return Path(model) if model else None


def published_link(folder: Path) -> str | None:
    try:
        address = Address.parse(_published(folder)[0])
    except ValueError:
        return None
    return address.link(None if address.is_private else _secret_in(folder))


def _published(folder: Path) -> tuple[str, str]:
    """Its address and its model."""
    try:
        address, _, model = os.fsdecode((folder / _ADDRESS_FILE).read_bytes()).partition("\n")
    except OSError:
        return "", ""
    return address, model.strip("\0")


def _secret_in(folder: Path) -> str | None:
    try:
        text = (folder / _SECRET_FILE).read_text(errors="replace").strip()
    except OSError:
        return None
    return text if _SECRET.fullmatch(text) else None


def _own_name() -> str:
    """A Pi answers to its host name under .local, on any home network."""
    name = socket.gethostname()
    return name if "." in name else f"{name}.local"
