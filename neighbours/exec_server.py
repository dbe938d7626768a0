"""The part of a kubelet that PGO needs and the simulated ones lack: `exec`. Every command succeeds and prints nothing.

PGO speaks only SPDY, for which Python has no kept library. Since no answer depends on the question, this reads no
header of a stream, and only counts them.
"""

import ssl
import struct
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

_CONTROL = 0x8003_0000  # With the version, 3. The frame's type follows, where a data frame has its stream.
_SYN_STREAM, _SYN_REPLY = _CONTROL | 1, _CONTROL | 2
_FIN = 1 << 24
_NO_HEADERS = bytes(4)


class _Exec(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.close_connection = True
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "SPDY/3.1")
        self.send_header("X-Stream-Protocol-Version", "v4.channel.k8s.io")
        self.end_headers()

        asked = parse_qs(urlsplit(self.path).query).keys() & {"input", "output", "error"}
        streams, input_is_open, compressor = [], "input" in asked, zlib.compressobj()
        while len(streams) <= len(asked) or input_is_open:  # One more stream carries the exit status.
            kind, flags_and_length = struct.unpack("!II", self.rfile.read(8))
            body = self.rfile.read(flags_and_length % _FIN)
            if kind == _SYN_STREAM:
                streams.append(int.from_bytes(body[:4]))
                reply = body[:4] + compressor.compress(_NO_HEADERS) + compressor.flush(zlib.Z_SYNC_FLUSH)
                self.wfile.write(struct.pack("!II", _SYN_REPLY, len(reply)) + reply)
            elif kind in streams and flags_and_length & _FIN:
                input_is_open = False
        self.wfile.write(b"".join(struct.pack("!II", stream, _FIN) for stream in streams))
        self.rfile.read()  # The client hangs up first, once it has read all that.

    def log_message(self, *_):
        pass


@contextmanager
def exec_server(plane):
    """Yields the status by which a node sends the API server here."""
    pair = plane.folder / "kubelet.pem"
    pair.write_bytes(b"".join(plane.authority.issue("kubelet")))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pair)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Exec) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": server.server_port}},
        }
        server.shutdown()
