"""Runs a command with modelled chips on a faked /dev/i2c-1.

umockdev-wrapper /usr/bin/python3 fake_bus.py CHIPS.json COMMAND...

The file gives each address a class of chips.py and its arguments. While CHIPS.json.loose exists,
nothing answers, and the chips lose their power.
"""

import errno
import json
import os
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import chips
import gi

gi.require_version("UMockdev", "1.0")
from gi.repository import UMockdev  # noqa: E402

I2C_FUNCS, I2C_RDWR, IS_A_READ, PLAIN_I2C = 0x705, 0x707, 1, 1
MESSAGE = struct.Struct("HHHP")
NODE = "P: /devices/i2c-1\nN: i2c-1\nE: SUBSYSTEM=i2c-dev\nE: DEVNAME=/dev/i2c-1\nA: dev=89:1\n"


class Bus(UMockdev.IoctlBase):
    def __init__(self, description):
        super().__init__()
        self.loose = Path(f"{description}.loose")
        listed = json.loads(Path(description).read_text())
        self.chips = {int(at): getattr(chips, kind)(*rest) for at, (kind, *rest) in listed.items()}

    def do_handle_ioctl(self, client):
        request = client.get_request()
        if request == I2C_FUNCS:
            client.get_arg().resolve(0, 8).update(0, struct.pack("L", PLAIN_I2C))
            client.complete(0, 0)
        elif request == I2C_RDWR:
            client.complete(*self.transfer(client.get_arg().resolve(0, 16)))
        return request in (I2C_FUNCS, I2C_RDWR)

    def transfer(self, argument):
        _, count = struct.unpack_from("PI", bytes(argument.retrieve()))
        messages = argument.resolve(0, count * MESSAGE.size)
        for offset in range(0, count * MESSAGE.size, MESSAGE.size):
            address, flags, length, _ = MESSAGE.unpack_from(bytes(messages.retrieve()), offset)
            chip = self.chips.get(address)
            if chip is None or self.loose.exists():
                getattr(chip, "reset", lambda: None)()
                return -1, errno.EREMOTEIO
            data = messages.resolve(offset + 8, length)
            if flags & IS_A_READ:
                data.update(0, chip.read(length, time.monotonic()))
            else:
                chip.write(bytes(data.retrieve()), time.monotonic())
        return count, 0


def main(description, *command):
    testbed, bus = UMockdev.Testbed.new(), Bus(description)
    testbed.add_from_string(NODE)
    testbed.attach_ioctl("/dev/i2c-1", bus)
    child = subprocess.Popen(command, env={**os.environ, "UMOCKDEV_DIR": testbed.get_root_dir()})
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    return child.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
