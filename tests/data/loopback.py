"""A file server on loopback that honours ranges, and fails on request."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        file = self.server.folder / self.path.lstrip("/")
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "busy" or not file.is_file():
            self.server.requests.append((self.path, 0))
            self.send_error(503 if fault else 404)
            return
        content = file.read_bytes()
        tag, start = f'"{hashlib.sha256(content).hexdigest()}"', 0
        if self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.server.requests.append((self.path, start))
        rest = content[start:]
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(rest)))
        self.end_headers()
        self.wfile.write(rest[: len(rest) // 2] if fault == "cut" else rest)

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, monkeypatch):
    """`faults` lists what befalls the next requests. `requests` gets each one's path and start."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GZSL_BENCH_CACHE", str(folder / "cache"))
    monkeypatch.setattr("pooch.core.time", type("NoWait", (), {"sleep": lambda _: None}))
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.folder, server.faults, server.requests = folder, [], []
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
