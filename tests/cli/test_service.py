import getpass
import os
import shutil

import pytest
from support import edgegas, sh, tool


def test_the_unit_is_valid_hardened_and_keeps_odd_paths_as_text(trained, tmp_path):
    folder = tmp_path / 'my "lab" 100% $HOME'
    folder.mkdir()
    model, unit = shutil.copy(trained, folder / "nose.onnx"), tmp_path / "edgegas.service"
    options = [
        "--port",
        "/dev/x\nUser=root",
        "--log",
        folder,
        "--batches",
        folder,
        "--user",
        "nobody",
    ]
    edgegas("service", model, *options, "--mqtt", "mqtt://127.0.0.1", "-o", unit).succeeded()
    sh(tool("systemd-analyze"), "verify", "--recursive-errors=no", unit)
    lines = unit.read_text().splitlines()
    assert [line for line in lines if line.startswith("User=")] == ["User=nobody"]
    assert {"Restart=always", "WatchdogSec=60", "ProtectSystem=strict"} <= set(lines)
    assert any(r"my \"lab\" 100%% $$HOME/nose.onnx" in line for line in lines)


def test_an_update_that_runs_out_of_memory_does_not_end_the_service(trained):
    assert "\nOOMPolicy=continue\n" in edgegas("service", trained).succeeded().out


def test_the_service_never_runs_as_root_and_has_no_network_unless_asked(trained, monkeypatch):
    edgegas("service", trained, "--user", "root").failed("--user", status=2)
    monkeypatch.setenv("SUDO_USER", "root")
    lines = edgegas("service", trained).succeeded().out.splitlines()
    assert {"DynamicUser=yes", "RestrictAddressFamilies=AF_UNIX"} <= set(lines)


def test_a_password_from_the_environment_is_not_silently_dropped(trained, monkeypatch):
    monkeypatch.setenv("EDGEGAS_MQTT_PASSWORD", "s3cret")
    result = edgegas("service", trained, "--mqtt", "mqtt://nose@127.0.0.1", "--user", "nobody")
    assert "s3cret" not in result.failed("--mqtt-password-file", status=2).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--batches missing", "no such folder"),
        ("--mqtt mqtt://127.0.0.1 --device-id a/b", "--device-id"),
        ("--mqtt mqtts://127.0.0.1 --mqtt-ca missing.pem", "certificate"),
        ("--adc-bits 12", "--load-ohms"),
        ("--user no_such_account", "account"),
        ("--once", "--once"),
    ],
)
def test_settings_that_the_unit_could_not_start_with_are_refused(trained, options, cause):
    result = edgegas("service", trained, *options.split())
    assert (bool(result.status), result.out) == (True, "")
    assert cause in result.err


def test_a_missing_log_folder_is_made_for_the_service(trained, tmp_path):
    user = "nobody" if os.geteuid() == 0 else getpass.getuser()
    edgegas("service", trained, "--log", tmp_path / "log", "--user", user).succeeded()
    assert (tmp_path / "log").owner() == user
