import gc
import io
import json
import sys
from types import SimpleNamespace

import pytest

from podberth.cli.main import main


@pytest.fixture
def podberth(capsys, monkeypatch, tmp_path):
    """Runs the program inside this process, which is twenty times quicker than starting one."""
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setenv("PODBERTH_DEBUG", "1")

    def run(*args, stdin=b"", name="podberth"):
        monkeypatch.setattr(sys, "argv", [name, *map(str, args)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        gc.enable()
        out, err = capsys.readouterr()
        assert "Traceback" not in err, err
        return SimpleNamespace(status=ended.value.code, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture
def saved(tmp_path):
    """Writes objects as a List, and returns the file."""

    def save(*objects, name=None):
        path = tmp_path / (name or f"objects-{len(list(tmp_path.iterdir()))}.json")
        path.write_text(json.dumps({"apiVersion": "v1", "items": objects, "kind": "List"}, indent=1))
        return path

    return save


@pytest.fixture
def ask(podberth, saved):
    """The JSON answer of a command about a cluster of these objects, with its exit status under "status"."""

    def run(objects, *args, manifests=()):
        files = ["-f", saved(*manifests)] if manifests else []
        result = podberth(*args, *files, "--snapshot", saved(*objects), "-o", "json")
        assert result.out, result.err
        return result.json() | {"status": result.status}

    return run
