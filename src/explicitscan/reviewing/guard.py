"""Letting in only the reviewer's own browser."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Passes on requests whose path starts with the token, and that no other site has made.

    The token is not a cookie, since a browser gives those to every port of a host.

    Attributes:
        ticket: A path that leads to the token once. Other users can read a browser's command line.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.ticket = secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._intercept(scope) or self._app)(scope, receive, send_guarded)

    def _intercept(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host"), headers.get("origin")
        # Another site's name can be made to lead here, and another site's page can send a request.
        own = origin == f"http://{host}" or (origin is None and scope["method"] in ("GET", "HEAD"))
        if host in self._hosts and own:
            given = scope["path"].removeprefix("/").partition("/")[0].encode()
            if secrets.compare_digest(given, self._token.encode()):
                return None
            if secrets.compare_digest(given, self.ticket.encode()):
                self.ticket = secrets.token_urlsafe(24)
                return RedirectResponse(f"/{self._token}/")
        return PlainTextResponse("Open the address that explicitscan review printed.", 403)
