"""Running as a systemd service: its unit file, and its watchdog."""

import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.live.outputs.web.address import Address

STATE_FOLDER = Path("/var/lib/edgegas")
"""Where systemd puts the unit's `StateDirectory`."""

_PORTS = ("char-ttyUSB", "char-ttyACM", "char-ttyAMA", "char-ttyS", "char-pts")
_BUS = "/dev/char/89:{}"
"""/dev/i2c-N by its device number, which systemd allows even before the bus has appeared."""
_UNIT = """\
[Unit]
Description=edgegas gas identification
# DeviceAllow knows only the drivers that are loaded when the service starts.
Wants={drivers}
After={drivers} network.target
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={command}
Restart=always
RestartSec=5
WatchdogSec=60
# An update that runs out of memory must not take the verdicts with it.
OOMPolicy=continue
{account}
SupplementaryGroups={group}
StateDirectory=edgegas
{writable}
ProtectSystem=strict
ProtectHome=read-only
NoNewPrivileges=yes
CapabilityBoundingSet=
DevicePolicy=closed
{devices}
ProtectKernelTunables=yes
ProtectKernelModules=yes
ProtectKernelLogs=yes
ProtectControlGroups=yes
ProtectHostname=yes
{network}
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
LockPersonality=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM

[Install]
WantedBy=multi-user.target
"""


def unit(
    command: Sequence[str],
    user: str | None,
    writable: Sequence[Path],
    has_broker: bool,
    page: Address | None,
    bus: int | None,
) -> str:
    """With no user, systemd makes up an unprivileged one. With a bus, it allows no serial port."""
    drivers = ("usbserial", "cdc_acm") if bus is None else ("i2c_dev",)
    devices = _PORTS if bus is None else [_BUS.format(bus)]
    program, *arguments = map(_quoted, command)
    return _UNIT.format(
        drivers=" ".join(f"modprobe@{driver}.service" for driver in drivers),
        group="dialout" if bus is None else "i2c",
        devices="\n".join(f"DeviceAllow={device} rw" for device in devices),
        command=" ".join([program, *(word.replace("$", "$$") for word in arguments)]),
        account=f"User={user}" if user else "DynamicUser=yes",
        writable="\n".join(
            f"ReadWritePaths={_quoted(str(path), escapes=False)}" for path in writable
        ),
        network="\n".join(_network(has_broker, page)),
    )


def _network(has_broker: bool, page: Address | None) -> list[str]:
    if has_broker:  # its client looks up a name, and binds a port of its own
        return ["RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK"]
    if page is None:
        return ["RestrictAddressFamilies=AF_UNIX"]
    return [
        f"RestrictAddressFamilies=AF_UNIX {'AF_INET6' if ':' in page.host else 'AF_INET'}",
        "SocketBindDeny=any",
        f"SocketBindAllow=tcp:{page.port}",
        *(["IPAddressDeny=any", "IPAddressAllow=localhost"] if page.is_private else []),
    ]


def _quoted(word: str, escapes: bool = True) -> str:
    if not escapes and not word.isprintable():
        raise EdgegasError(f"systemd cannot be given the path {word!r}; rename it.")
    word = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return '"' + "".join(c if c >= " " else f"\\x{ord(c):02x}" for c in word) + '"'


def notify(message: str) -> None:
    """Does nothing outside a service."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            sender.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)
