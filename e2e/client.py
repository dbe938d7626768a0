"""Requests to one address, each on a new connection and never repeated. Prints who answered, or what went wrong."""

import signal
import sys
import time
from http.client import HTTPConnection, HTTPException

PAUSE_SECONDS = 0.05
LIFETIME_SECONDS = 900

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    deadline = time.monotonic() + LIFETIME_SECONDS
    while time.monotonic() < deadline:
        connection = HTTPConnection(sys.argv[1], 80, timeout=5)
        try:
            connection.request("GET", "/")
            print(connection.getresponse().read().decode(), flush=True)
        except (OSError, HTTPException) as error:
            print("failed:", repr(error), flush=True)
        connection.close()
        time.sleep(PAUSE_SECONDS)
