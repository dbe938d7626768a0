"""A restic repository in memory, served by version 2 of restic's REST protocol, so that every node can reach it."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FILES = {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        FILES[self.path] = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.answer(200)

    def do_DELETE(self):
        FILES.pop(self.path, None)
        self.answer(200)

    def do_GET(self):
        if self.path.endswith("/"):
            inside = {path: data for path, data in FILES.copy().items() if path.startswith(self.path)}
            listed = [{"name": path.removeprefix(self.path), "size": len(data)} for path, data in inside.items()]
            self.answer(200, json.dumps(listed).encode())
        elif (data := FILES.get(self.path)) is None:
            self.answer(404)
        elif part := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            self.answer(206, data[int(part[1]) : int(part[2] or len(data)) + 1])
        else:
            self.answer(200, data)

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.x.restic.rest.v2")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


class Server(ThreadingHTTPServer):
    def server_bind(self):
        self.socket.bind(self.server_address)  # The default also asks DNS for a name.


if __name__ == "__main__":
    Server(("", 8000), Handler).serve_forever()
