"""The page is safe by default. Every server here is the test's own, on this machine."""

import http.server
import socket
import threading
from contextlib import ExitStack
from functools import partial

import pytest
from device import Device
from playwright.sync_api import expect
from support import edgegas, eventually, sh, tool

from edgegas.live import systemd
from edgegas.live.outputs.web.address import Address
from edgegas.simulation.sensor import Sensor


def test_a_port_alone_is_for_this_machine_only(nose):
    with Device(nose) as device:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", device.port))
        assert device.view()["headline"]["tone"] == "fault"
    for text in ("", "host", "70000", "a b:80", "http://pi:80"):
        edgegas("run", nose, "--web", text).failed("8080", status=2)


def test_any_other_address_needs_the_secret_which_lasts_and_stays_out_of_logs(
    nose, page, tmp_path, monkeypatch
):
    # As under systemd, whose state folder the person's own shell does not know of.
    monkeypatch.setattr(systemd, "STATE_FOLDER", tmp_path / "service")
    edgegas("link").failed("No page is running")
    with monkeypatch.context() as service:
        service.setenv("STATE_DIRECTORY", str(tmp_path / "service"))
        with Device(nose, "--log", tmp_path / "log", web="0.0.0.0:0") as device:
            service.delenv("STATE_DIRECTORY")
            link = edgegas("link").succeeded().out.strip()
            secret = link.partition(f":{device.port}/#secret=")[2]
            assert len(secret) >= 24
            calls = [
                "contents",
                "learn",
                "rezero",
                "restore",
                "upload/model",
                "download/model",
                "x",
            ]
            for guess in ({}, {"X_Edgegas": "page"}, {"X_Edgegas": secret[:-1] + "é"}):
                assert device.ask("GET", "/api/now", **guess)[0] == 401
                assert {device.ask("POST", f"/api/{c}", "{}", **guess)[0] for c in calls} == {401}
            assert device.ask("GET", "/", X_Edgegas=secret * 1000)[0] == 400

            page.goto(f"http://nose.test:{device.port}/")
            expect(page.locator("#locked")).to_contain_text("edgegas link")
            page.goto(f"http://nose.test:{device.port}/#secret={secret}")
            expect(page.locator("body")).to_have_attribute("data-link", "live")
            assert secret not in page.url
            device.stop()
            printed = device.run.out + device.run.err
            service.setenv("STATE_DIRECTORY", str(tmp_path / "service"))
            device.start()
            page.reload()
            expect(page.locator("body")).to_have_attribute("data-link", "live")
    logged = [path.read_text() for path in (tmp_path / "log").glob("*.jsonl")]
    assert "The page is at" in "".join(logged)
    assert secret not in "".join(logged + printed)
    (file,) = (tmp_path / "service").glob("*/secret")
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_another_site_can_neither_read_the_page_nor_press_its_buttons(nose, page, tmp_path):
    (tmp_path / "index.html").write_text("<title>Another site</title><body></body>")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with Device(nose) as device, http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        read = page.evaluate(
            """async (url) => {
              const own = { "X-Edgegas": "page" };
              const tries = await Promise.allSettled([
                fetch(url + "api/now", { headers: own }),
                fetch(url + "api/rezero", { method: "POST", body: "{}", headers: own }),
                fetch(url + "api/rezero", { method: "POST", body: "{}", mode: "no-cors" }),
              ]);
              document.body.innerHTML = `<iframe src="${url}"></iframe>
                <form method=post enctype=text/plain action="${url}api/rezero">
                <input name='{"a":"' value='"}'><button>Go</button></form>`;
              await new Promise((resolve) => (document.querySelector("iframe").onload = resolve));
              return tries.some((each) => each.value?.ok);
            }""",
            device.url,
        )
        assert not read
        assert page.frames[1].locator("#rezero").count() == 0
        page.get_by_role("button").click()
        expect(page.locator("body")).to_contain_text("Only the page itself")

        assert page.goto(f"http://rebound.test:{device.port}/").status == 403
        rebound = {"X_Edgegas": "page", "Host": f"rebound.test:{device.port}"}
        assert device.ask("POST", "/api/rezero", "{}", **rebound)[0] == 403
        foreign = {"X_Edgegas": "page", "Origin": "http://other.test"}
        assert device.ask("POST", "/api/rezero", "{}", **foreign)[0] == 403
        site.shutdown()

        device.call("rezero")
        device.run.expect_note("Not re-zeroed")  # there are no readings
        assert sum("e-zeroed" in note for note in device.run.err) == 1


def test_a_bad_request_is_refused_with_its_cause(nose):
    with Device(nose) as device:
        device.smell(Sensor(seed=80).exposure("ethanol"))
        (clip,) = device.clips(1)
        for label in ("", " ", "..", "../x", "a\\b", ".hidden", "NUL", "x" * 300, "a\0b", "<b>"):
            assert "name" in device.label(clip, label)
        for amount, unit, cause in [
            ("-1", "ppm", "above zero"),
            ("5", "", "no unit"),
            ("5", "=A1", "unit"),
        ]:
            assert cause in device.label(clip, "ethanol", amount=amount, unit=unit)
        device.smell(*(Sensor(seed=82).exposure(gas, 1, 12) for gas in ("ethanol", "methane") * 2))
        assert "too soon" in device.label(device.clips(4)[0], "ethanol")
        for name in ("00000099-20270101T000000Z.csv", "../secret", ".edgegas/project.json"):
            assert "no longer" in device.call("discard", name=name)
        assert "no label" in device.call("discard", name=clip["name"])
        assert "no longer kept" in device.call("restore", name="../../nose")
        assert "try again" in device.call("accept")
        post = partial(device.ask, "POST", "/api/label", X_Edgegas="page")
        assert {post(body)[0] for body in ("", "[" * 4000, '{"name": 1e99}', b"\xff")} == {400}
        assert post("x" * 5000)[0] == post(iter([b"x" * 3000] * 2))[0] == 413
        assert device.ask("GET", "/../address.py", X_Edgegas="page")[0] == 404
        assert not any("Traceback" in line for line in device.run.err)


def test_stuck_browsers_delay_no_verdict_and_shut_nobody_out(nose):
    with Device(nose) as device, ExitStack() as stack:
        for number in range(150):
            stuck = stack.enter_context(socket.socket())
            stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            stuck.connect(("127.0.0.1", device.port))
            request = b"GET /api/now HTTP/1.1\r\nHost: localhost\r\nX-Edgegas: page\r\n\r\n"
            stuck.sendall(request[: None if number % 2 else 30])
        sensor = Sensor(seed=81)
        device.smell(*(sensor.exposure("ethanol", after_s=600) for _ in range(5)))
        device.run.expect(5, final=True)
        eventually(lambda: device.view()["points"])
        assert len(sh("ls", f"/proc/{device.run.process.pid}/fd").split()) < 100


def test_the_unit_allows_what_the_page_needs_and_no_more(nose, tmp_path):
    def unit(address):
        path = tmp_path / "edgegas.service"
        edgegas("service", nose, "--web", address, "--user", "nobody", "-o", path).succeeded()
        sh(tool("systemd-analyze"), "verify", "--recursive-errors=no", path)
        return set(path.read_text().splitlines())

    needed = {
        "RestrictAddressFamilies=AF_UNIX AF_INET",
        "SocketBindDeny=any",
        "SocketBindAllow=tcp:8080",
        f'ReadWritePaths="{tmp_path}"',
    }
    assert needed | {"IPAddressDeny=any", "IPAddressAllow=localhost"} <= unit("8080")
    assert needed <= (lines := unit("0.0.0.0:8080"))
    assert "IPAddressDeny=any" not in lines
    edgegas("service", nose, "--web", 80).failed("1024", status=2)
    assert str(Address.parse("[::1]:8080")) == "[::1]:8080"
