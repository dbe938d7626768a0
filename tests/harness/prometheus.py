"""The real Prometheus from conda-forge, on loopback. Each way to run it yields `ask(path, **query)` for its API."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from podberth.sandbox.binaries import conda_packages
from podberth.sandbox.processes import ProcessGroup, free_port
from podberth.sandbox.waiting import http_get
from tests.harness.waiting import eventually

_VERSION = "2.34"


def scraping(operator):
    """It labels the target as the chart's ServiceMonitor does."""
    return _prometheus(operator.metrics_port, {"namespace": "podberth-system", "pod": "podberth-0"})


@contextmanager
def replaying(history, rule_file):
    """`history` has (series, value, Unix time), oldest first and a minute apart. A series ends where it has a gap."""
    with TemporaryDirectory() as folder:
        lines = (f"{series} {value} {seconds * 1000}\n" for series, value, seconds in history)
        Path(folder, "metrics").write_text("".join(lines))
        with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
            # Only the first scrape counts: once Prometheus has seen the present, it refuses the past.
            threading.Thread(target=server.handle_request, daemon=True).start()
            flags = ("--query.lookback-delta=30s", "--storage.tsdb.min-block-duration=1y")
            # A rule that ran before that scrape would show it the present too.
            settings = {"rule_files": [str(rule_file)], "global": {"evaluation_interval": "1y"}}
            with _prometheus(server.server_port, {}, *flags, **settings) as ask:
                eventually(lambda: ask("query", query="max_over_time(up[1m]) == 1")["result"])
                yield ask


@contextmanager
def _prometheus(port, labels, *flags, **settings):
    prefix = conda_packages(f"Prometheus {_VERSION}", [f"prometheus {_VERSION}.*"], "The tests of monitoring need it")
    target = {"targets": [f"127.0.0.1:{port}"], "labels": labels}
    job = {"job_name": "podberth", "scrape_interval": "1s", "honor_labels": True, "static_configs": [target]}
    address = f"127.0.0.1:{free_port()}"

    def ask(path, **query):
        status, text = http_get(f"http://{address}/api/v1/{path}?{urlencode(query)}")
        assert status == 200, text
        return json.loads(text)["data"]

    with ProcessGroup() as processes:
        config = processes.folder / "prometheus.yaml"
        config.write_text(json.dumps({"scrape_configs": [job], **settings}))
        files = [f"--config.file={config}", f"--storage.tsdb.path={processes.folder}/data"]
        command = [prefix / "bin/prometheus", f"--web.listen-address={address}", *files, *flags]
        processes.start("prometheus", command).wait_until(lambda: http_get(f"http://{address}/-/ready")[0] == 200, 60)
        yield ask
