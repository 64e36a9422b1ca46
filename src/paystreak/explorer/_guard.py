"""Letting in only the user who started the server."""

import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 2**30
_FORM_BYTES = 2**16
#: Vue compiles its templates, which needs eval. Nothing may come from, or go to, another host.
_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'; "
    "form-action 'self'; base-uri 'none'"
)


class Guard:
    """Stands before the whole application, so that no route or socket is reached without it."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        # A browser leaves out port 80, and sends a host's cookies to all its ports.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        self._cookie = f"paystreak-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif (answer := self._answer(HTTPConnection(scope))) is None:
            await self._app(scope, receive, _with_policy(send))
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403
        else:
            await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """What to say in the application's place, if anything."""
        headers, method = request.headers, request.scope.get("method")
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("The Explorer answers only its own pages.", 403)
        is_invited = self._is_token(request.query_params.get("token"))
        if not (is_invited or self._is_token(request.cookies.get(self._cookie))):
            return PlainTextResponse("Open the address that `paystreak explore` printed.", 401)
        if is_invited and method == "GET" and request.scope["path"] == "/":
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
            return welcome
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES + _FORM_BYTES:
            return PlainTextResponse(f"The limit is {MAX_UPLOAD_BYTES >> 30} GiB.", 413)
        return None

    def _is_token(self, text: str | None) -> bool:
        return hmac.compare_digest((text or "").encode(errors="replace"), self._token.encode())


def _with_policy(send: Send) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.setdefault("content-security-policy", _POLICY)
            headers["x-content-type-options"], headers["referrer-policy"] = "nosniff", "same-origin"
        await send(message)

    return sending
