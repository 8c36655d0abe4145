"""`run --mqtt` against a real mosquitto on loopback."""

import json
import os
import re
import signal
import socket

import pytest
from support import GASES, Process, edgegas, eventually, running, sh, spoken, tool

from edgegas.live.outputs.home_assistant import discovery
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def mosquitto(folder, port, *settings):
    user = ["user root"] if os.geteuid() == 0 else []  # or it could not read the test's files
    lines = [*user, f"listener {port} 127.0.0.1", *(settings or ["allow_anonymous true"])]
    (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    broker = Process(tool("mosquitto"), "-c", folder / "mosquitto.conf")
    broker.expect_note("running")
    return broker


def listener(port, *options):
    return Process(tool("mosquitto_sub"), "-h", "127.0.0.1", "-p", port, "-t", "#", "-v", *options)


def heard(subscriber, topic):
    return [line.partition(" ")[2] for line in list(subscriber.out) if re.match(topic + " ", line)]


def exposure():
    return spoken(Sensor(seed=60).exposure("ethanol", after_s=30))


def test_home_assistant_discovers_the_device_and_sees_the_gas(trained, tmp_path, port):
    with (
        mosquitto(tmp_path, port),
        listener(port) as home,
        VirtualBoard() as board,
        running(
            trained, board.port, "--mqtt", f"mqtt://127.0.0.1:{port}", "--device-id", "lab"
        ) as run,
    ):
        configs = "homeassistant/sensor/lab/.*/config"
        eventually(lambda: len(heard(home, configs)) == 5)
        gas = json.loads(heard(home, configs)[0])
        assert set(GASES) < set(gas["options"])
        board.write(exposure())
        eventually(
            lambda: any(json.loads(s)["gas"] == "ethanol" for s in heard(home, gas["state_topic"]))
        )
        sh(
            tool("mosquitto_pub"),
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-t",
            "homeassistant/status",
            "-m",
            "online",
        )
        eventually(lambda: len(heard(home, configs)) == 10)
        board.unplug()
        eventually(
            lambda: json.loads(heard(home, gas["state_topic"])[-1])["state"] == "disconnected"
        )
        assert json.loads(heard(home, gas["state_topic"])[-1])["gas"] is None
        run.process.kill()  # so only the last will can say it
        eventually(lambda: heard(home, gas["availability_topic"])[-1] == "offline")


def test_an_absent_or_frozen_broker_holds_nothing_up_and_gets_the_events_later(
    trained, tmp_path, port
):
    with (
        VirtualBoard() as board,
        running(trained, board.port, "--mqtt", f"mqtt://127.0.0.1:{port}") as run,
    ):
        board.write(exposure())
        run.expect(final=True)
        run.expect_note("cannot be reached")
        run.process.send_signal(signal.SIGSTOP)  # until the listener is there
        with mosquitto(tmp_path, port) as broker, listener(port) as home:
            broker.expect_note("New client connected")
            run.process.send_signal(signal.SIGCONT)
            eventually(
                lambda: any('"final": true' in event for event in heard(home, "edgegas/.*/event"))
            )
            broker.process.send_signal(signal.SIGSTOP)
            board.write(exposure())
            run.expect(2, final=True)
            run.process.terminate()
            assert run.wait() == 0


def test_two_devices_share_a_broker(trained, tmp_path, port):
    url = f"mqtt://127.0.0.1:{port}"
    with (
        mosquitto(tmp_path, port),
        listener(port) as home,
        running(trained, tmp_path / "a", "--mqtt", url),
        running(trained, tmp_path / "b", "--mqtt", url),
    ):
        eventually(lambda: len({line for line in list(home.out) if line.endswith(" online")}) == 2)
        assert "offline" not in heard(home, ".*/availability")


def test_tls_and_a_password_that_is_never_shown(trained, tmp_path, port):
    certificate, key, passwords = (tmp_path / name for name in ("ca.pem", "key.pem", "passwords"))
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    sh(
        tool("openssl"),
        "req",
        "-x509",
        "-nodes",
        "-newkey",
        "rsa:2048",
        *subject,
        "-keyout",
        key,
        "-out",
        certificate,
    )
    sh(tool("mosquitto_passwd"), "-b", "-c", passwords, "nose", "s3cret")
    (tmp_path / "secret").write_text("s3cret\r\n")
    url, absent = ["--mqtt", f"mqtts://nose@127.0.0.1:{port}"], tmp_path / "absent"
    trusting, password = ["--mqtt-ca", certificate], ["--mqtt-password-file", tmp_path / "secret"]
    with mosquitto(
        tmp_path, port, f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}"
    ):
        for options, news in (
            (trusting + password, "is connected"),
            (trusting, "refuses"),
            (password, "not trusted"),
        ):
            with running(trained, absent, *url, *options) as run:
                run.expect_note(news)
                assert "s3cret" not in "".join(run.out + run.err)
    refusal = edgegas(
        "run", trained, "--port", absent, "--mqtt", "mqtt://nose:s3cret@127.0.0.1"
    ).failed(status=2)
    assert "s3cret" not in refusal.err


def test_any_label_is_only_ever_data():
    labels = ("None", "clean air", "a/+/#", "{{ 7 * 7 }}", "x" * 300)
    configs = dict(discovery("lab", labels, "ohm"))
    options = configs["homeassistant/sensor/lab/gas/config"].pop("options")
    assert len(set(options)) == len(labels) + 2
    assert "None" not in options
    assert max(map(len, options)) <= 255
    assert not any(label in json.dumps(configs) for label in labels)
