"""A web server on the loopback address that resumes downloads, and fails in the ways that real ones do."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


@dataclass
class Site:
    files: dict  # bytes by name
    url: str = ""  # ends in a slash
    requests: list = field(default_factory=list)  # (name, first byte asked for)
    faults: list = field(default_factory=list)  # for the next requests: a status, "drop" halfway, or "hang" there
    redirects: dict = field(default_factory=dict)
    resumes: bool = True
    closing: threading.Event = field(default_factory=threading.Event)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, name = self.server.site, unquote(self.path.lstrip("/"))
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        site.requests.append((name, first))
        fault = site.faults.pop(0) if site.faults else None
        if name in site.redirects:
            return self._answer(302, {"Location": site.redirects[name]})
        if isinstance(fault, int) or name not in site.files:
            return self.send_error(fault or 404)
        data, first = site.files[name], first * site.resumes
        if first and first >= len(data):
            return self._answer(416, {"Content-Range": f"bytes */{len(data)}"})
        span = {"Content-Range": f"bytes {first}-{len(data) - 1}/{len(data)}"} if first else {}
        self._answer(206 if first else 200, {"Content-Length": len(data) - first, **span})
        self.wfile.write(data[first : (first + len(data)) // 2] if fault else data[first:])
        return site.closing.wait() if fault == "hang" else None

    def _answer(self, status, headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serve(files, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.handle_error = lambda *_: None  # clients hang up on purpose
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.site = Site(files, f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.site
        finally:
            server.site.closing.set()
            server.shutdown()
            thread.join()
