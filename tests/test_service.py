import shutil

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


def test_the_service_never_runs_as_root_and_has_no_network_unless_asked(trained, monkeypatch):
    edgegas("service", trained, "--user", "root").failed("--user", status=2)
    monkeypatch.setenv("SUDO_USER", "root")
    lines = edgegas("service", trained).succeeded().out.splitlines()
    assert {"DynamicUser=yes", "RestrictAddressFamilies=AF_UNIX"} <= set(lines)
