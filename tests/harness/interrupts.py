"""A shell starts background jobs with SIGINT ignored, and a command that a test starts would inherit that."""

INTERRUPTIBLE_MAIN = (
    "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "from podberth.cli.main import main; main()"
)
