"""The app that is moved. Its Deployment supplies the readiness probe and the pause before SIGTERM."""

import signal
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import gethostname

START_SECONDS = 8  # Longer than the pause before SIGTERM, so that evicting first is sure to lose requests.


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(gethostname().encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    daemon_threads = False  # Requests under way are finished.

    def server_bind(self):
        self.socket.bind(self.server_address)  # The default also asks DNS for a name.


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    time.sleep(START_SECONDS)
    with Server(("", 8000), Handler) as server:
        server.serve_forever()
