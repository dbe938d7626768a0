"""Where the process starts. It imports next to nothing until SIGTERM is taken care of."""

import gc
import os
import signal
import sys


def main() -> None:
    # The kernel drops a signal for process 1 of a container unless it has a handler, or has the signal blocked. The
    # image's entry point blocks SIGTERM, so one that came while Python was starting is delivered here.
    if sys.platform == "linux":
        if os.getpid() == 1:
            signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])

    gc.set_threshold(10_000)  # At Python's default, collections that find nothing take a third of the start.
    from podberth.cli import main as command_line

    command_line.main()


if __name__ == "__main__":
    main()
