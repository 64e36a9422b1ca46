"""Only the user who started the Explorer gets in. All requests are to the test's own server."""

import http.client
import socket
from urllib.parse import urlsplit

import psutil
import pytest
from typer.testing import CliRunner

from paystreak.cli import app
from paystreak.explorer._guard import MAX_UPLOAD_BYTES

UPLOAD = "/_nicegui/client/a/upload/1"
SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport="
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
#: Each way in, and what it answers its own user.
WAYS = [
    ("GET", "/", {}, 200),
    ("GET", "/download/0", {}, 404),
    ("GET", "/report/0", {}, 404),
    ("GET", "/favicon.ico", {}, 200),
    ("POST", UPLOAD, {}, 404),
    ("GET", SOCKET + "polling", {}, 200),
    ("GET", SOCKET + "websocket", UPGRADE, 101),
]


@pytest.fixture
def ask(address):
    def request(method, path, headers):
        connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        connection.close()
        return response

    return request


@pytest.fixture
def cookie(address, ask):
    welcome = ask("GET", f"/?{urlsplit(address).query}", {})
    assert (welcome.status, welcome.headers["location"]) == (303, "/")
    assert "HttpOnly" in welcome.headers["set-cookie"]
    return {"Cookie": welcome.headers["set-cookie"].partition(";")[0]}


@pytest.mark.parametrize(("method", "path", "headers", "answer"), WAYS)
def test_each_way_in_is_guarded(address, ask, cookie, method, path, headers, answer):
    def status(more, query=""):
        return ask(method, path + query, headers | more).status

    port, refusal = urlsplit(address).port, 403 if headers else 401
    assert status(cookie) == status(cookie | {"Origin": f"http://127.0.0.1:{port}"}) == answer
    assert status({}) == status({"Cookie": cookie["Cookie"][:-1]}) == refusal
    assert status({}, "&token=%E4%B8%AD" if "?" in path else "?token=") == refusal
    for foreign in (
        {"Host": f"example.invalid:{port}"},
        {"Origin": "http://example.invalid"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        assert status(cookie | foreign) == 403


def test_an_upload_past_the_limit_is_refused_before_it_is_read(ask, cookie):
    assert ask("POST", UPLOAD, cookie | {"Content-Length": str(2 * MAX_UPLOAD_BYTES)}).status == 413
    assert ask("POST", UPLOAD, cookie | {"Transfer-Encoding": "chunked"}).status == 411


def test_no_other_page_may_frame_it(ask, cookie):
    assert "frame-ancestors 'self'" in ask("GET", "/", cookie).headers["content-security-policy"]


def test_it_listens_on_loopback_alone(address):
    servers = [child for child in psutil.Process().children() if "explore" in child.cmdline()]
    listening = {c.laddr for s in servers for c in s.net_connections() if c.status == "LISTEN"}
    assert listening == {("127.0.0.1", urlsplit(address).port)}


def test_a_port_in_use_or_a_missing_file_gets_a_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = CliRunner().invoke(app, ["explore", "--port", str(taken.getsockname()[1])])
    assert (busy.exit_code, "Cannot use port" in busy.stderr) == (2, True)
    absent = CliRunner().invoke(app, ["explore", str(tmp_path / "absent.csv")])
    assert (absent.exit_code, "Cannot read" in absent.stderr) == (2, True)
