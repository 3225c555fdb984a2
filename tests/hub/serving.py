"""A Hub of one model, on the loopback interface, for the real client to download from."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee00" * 5


class Hub(ThreadingHTTPServer):
    """Serves `files`, and counts in `sent` the bytes of weights. It refuses to send more of those than `allowance`."""

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.sent, self.requests = files, 0, 0
        self.ranges, self.shift, self.allowance = True, 0, float("inf")
        self.address = f"http://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.split("?")[0]
        hub.requests += 1
        if "/tree/" in path:
            entries = [{"type": "file", "path": k, "size": len(v), "oid": _digest(v)} for k, v in hub.files.items()]
            return self._send(200, json.dumps(entries).encode())
        if path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in hub.files]
            return self._send(200, json.dumps({"id": "owner/model", "sha": COMMIT, "siblings": siblings}).encode())
        data = hub.files.get(path.rpartition("/")[2])
        if data is None:
            return self._send(404, b"", {"X-Error-Code": "EntryNotFound"})
        status, headers = 200, {"ETag": f'"{_digest(data)}"', "X-Repo-Commit": COMMIT}
        if hub.ranges and (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            first, last = (int(place) + hub.shift for place in asked.groups())
            headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
            status, data = 206, data[first : last + 1]
        if path.endswith(".safetensors") and self.command == "GET":
            if hub.sent + len(data) > hub.allowance:
                return self._send(403, b"")
            hub.sent += len(data)
        self._send(status, data, headers)

    do_HEAD = do_GET

    def _send(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _digest(data):
    return hashlib.sha1(data).hexdigest()
