"""`run --mqtt` against a real mosquitto on loopback."""

import json
import os
import re
import signal
import socket
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby

import pytest
from support import GASES, Process, edgegas, eventually, running, sh, spoken, tool

from edgegas.events import State
from edgegas.live.commands import Commands
from edgegas.live.messages import Heartbeat, Message
from edgegas.live.outputs.broker import Broker
from edgegas.live.outputs.home_assistant import discovery
from edgegas.live.outputs.mqtt import QUEUED_EVENTS, Publisher
from edgegas.live.status import Status
from edgegas.monitor import Memory
from edgegas.samples.channels import Channel, Channels
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor, write_recording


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
        eventually(lambda: len(heard(home, configs)) == 7)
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
        eventually(lambda: len(heard(home, configs)) == 14)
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
            (password, "not trusted (self-signed certificate); give --mqtt-ca"),
        ):
            with running(trained, absent, *url, *options) as run:
                run.expect_note(news)
                assert "s3cret" not in "".join(run.out + run.err)
    refusal = edgegas(
        "run", trained, "--port", absent, "--mqtt", "mqtt://nose:s3cret@127.0.0.1"
    ).failed(status=2)
    assert "s3cret" not in refusal.err


def test_any_label_is_only_ever_data(model):
    labels = ("None", "clean air", "a/+/#", "{{ 7 * 7 }}", "x" * 300)
    expected = replace(model.card.expected, channels=Channels(tuple(map(Channel, labels[2:4]))))
    configs = dict(discovery("lab", replace(model.card, labels=labels, expected=expected)))
    options = configs["homeassistant/sensor/lab/gas/config"].pop("options")
    assert configs["homeassistant/sensor/lab/leaning/config"].pop("options") == options[2:]
    assert len(set(options)) == len(labels) + 2
    assert "None" not in options
    assert max(map(len, options)) <= 255
    names = [config.pop("name") for config in configs.values()]
    assert set(labels[2:4]) < set(names)
    assert not any(label in json.dumps(configs) for label in labels)


def statuses(home):
    return list(map(json.loads, heard(home, "edgegas/lab/status")))


@contextmanager
def in_a_home(model, folder, port, *options):
    url = f"mqtt://127.0.0.1:{port}"
    with mosquitto(folder, port) as broker, listener(port) as home, VirtualBoard() as board:
        broker.expect_note("New client connected")
        with running(model, board.port, "--mqtt", url, "--device-id", "lab", *options) as run:
            eventually(lambda: statuses(home))
            yield home, board, run


def test_each_event_has_its_status_and_only_a_final_name_is_the_gas(trained, tmp_path, port):
    with in_a_home(trained, tmp_path, port) as (home, board, _):
        board.write(spoken(Sensor(seed=60).exposure("ethanol", after_s=400)))
        eventually(lambda: [s["state"] for s in statuses(home)[-2:]] == ["recovering", "clean_air"])
    story = [key for key, _ in groupby((s["gas"], s["leaning"]) for s in statuses(home))]
    assert story == [
        (None, None),
        ("clean air", None),
        ("unidentified", None),
        ("unidentified", "ethanol"),
        ("ethanol", None),
        ("clean air", None),
    ]


def test_a_new_models_unit_is_announced_with_its_readings(tmp_path, port):
    for unit, factor in (("kohm", 1), ("ohm", 1000)):
        for n in range(4):
            path = tmp_path / unit / GASES[n % 2] / f"{n}.csv"
            write_recording(path, factor * 4e4 / Sensor(seed=n).exposure(GASES[n % 2]), 5)
            path.write_text(path.read_text().replace("adc", unit))
        options = ["--recipe", "paper", "--classifier", "lr", "--folds", 0]
        edgegas("train", tmp_path / unit, "-o", tmp_path / f"{unit}.onnx", *options).succeeded()
    with in_a_home(tmp_path / "kohm.onnx", tmp_path, port) as (home, _, run):
        (tmp_path / "ohm.onnx").replace(tmp_path / "kohm.onnx")
        run.expect(event="model")
        eventually(lambda: len(heard(home, ".*/reading/config")) == 2)
    configs = map(json.loads, heard(home, ".*/reading/config"))
    assert [config["unit_of_measurement"] for config in configs] == ["kΩ", "Ω"]


def test_a_full_queue_keeps_the_newest_events_and_says_so(model, tmp_path, port):
    notes, status = [], Status(model.card, model.digest, Memory())
    broker = Broker.at(f"mqtt://127.0.0.1:{port}", None, None)
    with (
        mosquitto(tmp_path, port, "allow_anonymous true", "max_queued_messages 0") as server,
        listener(port) as home,
    ):
        server.expect_note("New client connected")
        server.process.send_signal(signal.SIGSTOP)
        publisher = Publisher(broker, "lab", model.card, Commands(), notes.append)
        for n in range(QUEUED_EVENTS + 300):
            publisher.take(Message(State(n, "clean_air"), status))
        server.process.send_signal(signal.SIGCONT)
        eventually(
            lambda: (
                publisher.take(Message(Heartbeat(), status))
                or len(heard(home, ".*/event")) == QUEUED_EVENTS
            )
        )
        publisher.close()
    times_s = [json.loads(event)["time_s"] for event in heard(home, ".*/event")]
    assert times_s == list(range(300, QUEUED_EVENTS + 300))
    assert sum("oldest are dropped" in getattr(note, "text", "") for note in notes) == 1


def test_a_home_made_ca_with_no_key_usage_is_trusted(tmp_path, port, model):
    """Python refuses it from 3.13, on which CI runs this too."""
    ca, key, request, signed = (tmp_path / name for name in ("ca", "key", "request", "signed"))
    openssl, new = tool("openssl"), ["req", "-nodes", "-newkey", "rsa:2048"]
    sh(openssl, *new, "-x509", "-subj", "/CN=home", "-keyout", f"{ca}.key", "-out", ca)
    sh(openssl, *new, "-subj", "/CN=localhost", "-keyout", key, "-out", request)
    sh(openssl, "x509", "-req", "-in", request, "-CA", ca, "-CAkey", f"{ca}.key", "-out", signed)
    settings = [f"certfile {signed}", f"keyfile {key}", "allow_anonymous true"]
    with mosquitto(tmp_path, port, *settings):
        for host, news in (("localhost", "is connected"), ("127.0.0.1", "the host name that is")):
            notes, broker = [], Broker.at(f"mqtts://{host}:{port}", None, ca)
            publisher = Publisher(broker, "lab", model.card, Commands(), notes.append)
            assert news in eventually(notes.copy)[0].text
            publisher.close()


@pytest.mark.parametrize(
    ("name", "device_class", "unit"),
    [
        ("Temperature(deg C)", "temperature", "°C"),
        ("ambient temp_c", "temperature", "°C"),
        ("Temp (°F)", "temperature", "°F"),
        ("relative_humidity (Percent)", "humidity", "%"),
        ("abs_humidity", None, None),
        ("pressure (Hectopascals)", "atmospheric_pressure", "hPa"),
        ("Pressure_hPa", "atmospheric_pressure", "hPa"),
        ("Pressure(Pa)", "atmospheric_pressure", "Pa"),
        ("pressure", None, None),
    ],
)
def test_an_ambient_reading_has_its_unit_and_class(model, name, device_class, unit):
    channels = replace(model.card.expected.channels, ambient=(Channel(name),))
    card = replace(model.card, expected=replace(model.card.expected, channels=channels))
    config = dict(discovery("lab", card))["homeassistant/sensor/lab/ambient_1/config"]
    assert (config.get("device_class"), config.get("unit_of_measurement")) == (device_class, unit)


def test_the_button_rezeroes_but_a_retained_press_does_not(trained, tmp_path, port):
    press = [tool("mosquitto_pub"), "-h", "127.0.0.1", "-p", port, "-t", "edgegas/lab/rezero"]
    url = f"mqtt://127.0.0.1:{port}"
    with mosquitto(tmp_path, port), listener(port) as home, VirtualBoard() as board:
        sh(*press, "-m", "PRESS", "--retain")
        with running(trained, board.port, "--mqtt", url, "--device-id", "lab") as run:
            (config,) = eventually(lambda: heard(home, "homeassistant/button/lab/rezero/config"))
            board.write(spoken(Sensor(seed=60).breathe(120)))
            run.expect(state="clean_air")
            assert not run.events(event="rezero")
            sh(*press[:-1], json.loads(config)["command_topic"], "-m", "PRESS")
            assert run.expect(event="rezero")["done"]
