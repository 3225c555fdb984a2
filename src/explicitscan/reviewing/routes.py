"""What each address gives. A film is named by a digest, so no address is ever a path on disk."""

import hashlib
import mimetypes
import os
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from explicitscan.errors import ExplicitScanError
from explicitscan.library import Entry, read_library
from explicitscan.library.overview import to_page
from explicitscan.policy import Policy
from explicitscan.report import Report
from explicitscan.reviewing.changes import Changes
from explicitscan.reviewing.film import ReviewedFilm

_LATEST = 1e9


class Site:
    """One report's page, or a folder's overview and each of its pages."""

    def __init__(self, path: Path, rating: str | None, policy: Policy | None, scratch: Path) -> None:
        self._path, self._rating, self._policy, self._scratch = path, rating, policy, scratch
        self._films: dict[str, ReviewedFilm] = {}
        self._is_library = path.is_dir()
        # What can't be reviewed is an error now, and not in the browser.
        if self._is_library:
            self._entries()
        else:
            Report.load(path)
            self._address(path)

    def app(self, token: str) -> Starlette:
        film = [
            Route("/", self._page),
            Route("/verdicts", self._verdicts, methods=["GET", "POST"]),
            Route("/check", self._check),
            Route("/film", self._file),
            Route("/thumbnail", self._thumbnail),
            Route("/preview", self._preview),
        ]
        routes = [Mount(f"/{token}", routes=[Route("/", self._front), Mount("/films/{film}", routes=film)])]
        return Starlette(routes=routes, exception_handlers=dict.fromkeys((ExplicitScanError, OSError), _explain))

    def _entries(self) -> list[tuple[Entry, str | None]]:
        entries = read_library(self._path, rating=self._rating, policy=self._policy)
        return [(entry, None if entry.error else self._address(entry.path)) for entry in entries]

    def _address(self, report: Path) -> str:
        name = hashlib.sha256(os.fsencode(report)).hexdigest()[:16]
        self._films.setdefault(name, ReviewedFilm(report, self._rating, self._scratch))
        return f"films/{name}/"

    def _film(self, request: Request) -> ReviewedFilm:
        if film := self._films.get(request.path_params["film"]):
            return film
        raise HTTPException(404)

    def _front(self, request: Request) -> Response:
        if not self._is_library:
            return RedirectResponse(self._address(self._path))
        return _html(to_page(self._entries()))

    def _page(self, request: Request) -> Response:
        return _html(self._film(request).page(self._is_library))

    async def _verdicts(self, request: Request) -> Response:
        try:
            sent = TypeAdapter(Changes).validate_json(await request.body()) if request.method == "POST" else None
        except ValidationError as error:
            raise HTTPException(400, f"These are not verdicts: {error.errors()[0]['msg']}.") from error
        return JSONResponse(await run_in_threadpool(self._film(request).verdicts, sent))

    def _check(self, request: Request) -> Response:
        return JSONResponse(self._film(request).check())

    def _file(self, request: Request) -> Response:
        file = self._film(request).file
        kind = mimetypes.guess_type(file.name)[0] or ""
        # Whatever it is called, it must not open as a page.
        return FileResponse(file, media_type=kind if kind.startswith(("video/", "audio/")) else "video/mp4")

    def _thumbnail(self, request: Request) -> Response:
        return Response(self._film(request).thumbnail(_seconds(request, "at")), media_type="image/jpeg")

    def _preview(self, request: Request) -> Response:
        path = self._film(request).preview(_seconds(request, "start"), _seconds(request, "end"))
        return FileResponse(path, media_type="video/webm")


def _html(text: str) -> Response:
    return HTMLResponse(text.encode("utf-8", "replace"))


def _seconds(request: Request, name: str) -> float:
    with suppress(ValueError):
        if 0 <= (seconds := float(request.query_params.get(name, ""))) < _LATEST:
            return seconds
    raise HTTPException(400, f"{name} must be a number of seconds.")


def _explain(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error).encode("utf-8", "replace"), 409)
