"""Which MQTT broker to use, and this device's name on it."""

import hashlib
import platform
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from edgegas.errors import EdgegasError, UsageError

if TYPE_CHECKING:
    from ssl import SSLContext

_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: bool
    user: str | None
    password: str | None = field(repr=False)
    ca_file: Path | None

    @classmethod
    def at(cls, url: str, password: str | None, ca_file: Path | None) -> "Broker":
        """No message repeats the URL, in case it holds a password."""
        form = UsageError("--mqtt must look like mqtt://user@host:1883, or mqtts://… for TLS.")
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise form from None
        if parts.password is not None:
            raise UsageError(
                "Anyone on this machine can read a password in --mqtt; put it in a file, and give "
                "--mqtt-password-file."
            )
        if parts.scheme not in _PORTS or not parts.hostname:
            raise form
        tls, user = parts.scheme == "mqtts", unquote(parts.username) if parts.username else None
        if ca_file and not tls:
            raise UsageError("--mqtt-ca is for TLS: start the URL with mqtts://.")
        if password and not user:
            raise UsageError("An MQTT password needs a user: write mqtt://user@host.")
        return cls(parts.hostname, port or _PORTS[parts.scheme], tls, user, password, ca_file)

    def tls_context(self) -> "SSLContext | None":
        if not self.tls:
            return None
        import ssl  # megabytes that a plain connection has no use for

        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise EdgegasError(f"{self.ca_file}: it is not a readable certificate file.") from error
        if self.ca_file:  # from Python 3.13 this refuses the CA that mosquitto's manual makes
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


def why_unreachable(error: BaseException | None) -> str:
    """With its cure."""
    if why := getattr(error, "verify_message", None):
        is_misnamed = "mismatch" in why
        cure = (
            "give --mqtt the host name that is in the certificate"
            if is_misnamed
            else "give --mqtt-ca the certificate that signed it, and check this machine's date"
        )
        return f"has a certificate that is not trusted ({why.removesuffix('.')}); {cure}"
    if type(error).__module__ == "ssl":
        return f"cannot be reached with TLS ({error}); check the port, or use mqtt://"
    why = getattr(error, "strerror", None) or error
    return f"cannot be reached ({why}); check its host and port"


def default_device_id(port: str | None) -> str:
    """Pis share a host name, and cloned cards a machine id, but not their network hardware."""
    marks = [platform.node(), port or ""]
    for path in [
        Path("/etc/machine-id"),
        *sorted(Path("/sys/class/net").glob("*/device/net/*/address")),
    ]:
        with suppress(OSError):
            marks.append(path.read_text())
    return "edgegas-" + hashlib.sha256("\n".join(marks).encode()).hexdigest()[:8]
