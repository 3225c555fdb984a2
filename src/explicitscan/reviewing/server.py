"""Starting and stopping the review server."""

import secrets
import socket
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import uvicorn

from explicitscan.errors import ExplicitScanError
from explicitscan.files import StrPath
from explicitscan.policy import Policy
from explicitscan.reviewing.guard import Guard
from explicitscan.reviewing.routes import Site

_LOOPBACK = "127.0.0.1"


class ReviewServer:
    """Serves a report, or a folder of them, on loopback for the length of a `with` block.

    Args:
        port: By default, any free one.
        rating: The rating system to show, if not each report's own.
        policy: For a folder, the overview shows its decisions.

    Attributes:
        url: The address to open. Whoever has it, on this machine, can see the films and change the verdicts.
    """

    def __init__(
        self, path: StrPath, *, port: int = 0, rating: str | None = None, policy: Policy | None = None
    ) -> None:
        self._path, self._port, self._rating, self._policy = Path(path).absolute(), port, rating, policy

    def __enter__(self) -> "ReviewServer":
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="explicitscan-")))
            site, token = Site(self._path, self._rating, self._policy, scratch), secrets.token_urlsafe(24)
            try:
                listener = stack.enter_context(socket.create_server((_LOOPBACK, self._port)))
            except (OSError, OverflowError) as error:
                cause = getattr(error, "strerror", None) or error
                raise ExplicitScanError(f"Can't listen on port {self._port}: {cause}.") from error
            port = listener.getsockname()[1]
            self._origin, self._guard = f"http://{_LOOPBACK}:{port}", Guard(site.app(token), token, port)
            self.url = f"{self._origin}/{token}/"
            # A player holds its connection open for as long as it likes, so stopping doesn't wait for it.
            quiet = {"log_config": None, "log_level": "critical", "access_log": False, "timeout_graceful_shutdown": 1}
            config = uvicorn.Config(self._guard, ws="none", lifespan="off", proxy_headers=False, **quiet)  # type: ignore[arg-type]
            server = uvicorn.Server(config)
            self._thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            self._thread.start()
            stack.callback(self._thread.join)
            stack.callback(setattr, server, "should_exit", True)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def launch_url(self) -> str:
        """An address that works once, to pass on a browser's command line."""
        return f"{self._origin}/{self._guard.ticket}"

    def wait(self) -> None:
        """Block until interrupted."""
        while self._thread.is_alive():
            self._thread.join(0.5)
