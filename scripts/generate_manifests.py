"""Write the manifests that are derived from other files: the chart's CRDs and deploy/.

Run it after changing the policy schema or the chart. With --check it only reports what is stale.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from podberth import __version__
from podberth.model.crds import custom_resource_definitions

ROOT = Path(__file__).resolve().parent.parent
CHART = ROOT / "charts" / "podberth"
NAMESPACE = "podberth-system"
NOTICE = "# Written by scripts/generate_manifests.py. Do not edit.\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _yaml(*documents: object) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=160)


def chart_crds() -> str:
    # Helm never upgrades what is in a chart's crds/ folder, so these are templates.
    definitions = custom_resource_definitions()
    for definition in definitions:
        definition["metadata"]["annotations"] = {
            "helm.sh/resource-policy": "keep",
            "argocd.argoproj.io/sync-options": "Delete=false,Prune=false",
            "kustomize.toolkit.fluxcd.io/prune": "disabled",
        }
    return "{{- if .Values.crds.install }}\n" + NOTICE + _yaml(*definitions) + "{{- end }}\n"


def install_manifest(helm: str) -> str:
    # kubectl knows no hooks: it would run the uninstall Job at once.
    command = [helm, "template", "podberth", str(CHART), "-n", NAMESPACE, "--no-hooks", "--kube-version", "1.30.0"]
    rendered = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    labels = {"app.kubernetes.io/name": "podberth", "pod-security.kubernetes.io/enforce": "restricted"}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}}
    objects = [each for each in yaml.load_all(rendered, yaml.CSafeLoader) if each]
    # Helm's own order varies with its version. The Deployment goes last, when all that it needs is there.
    objects.sort(key=lambda each: (each["kind"] == "Deployment", each["kind"], each["metadata"]["name"]))
    return NOTICE + _yaml(namespace, *objects)


def kustomization() -> str:
    return NOTICE + _yaml(
        {
            "apiVersion": "kustomize.config.k8s.io/v1beta1",
            "kind": "Kustomization",
            "resources": ["install.yaml"],
            "images": [{"name": "podberth", "newTag": __version__}],
        }
    )


def manifests(helm: str) -> Iterator[tuple[Path, str]]:
    """Lazy, since the install manifest is rendered from the chart with its new CRDs."""
    yield CHART / "templates" / "crds.yaml", chart_crds()
    yield ROOT / "deploy" / "install.yaml", install_manifest(helm)
    yield ROOT / "deploy" / "kustomization.yaml", kustomization()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and exit with 1 if a file is stale")
    parser.add_argument("--helm", default="helm", help="the Helm binary (default: helm on PATH)")
    options = parser.parse_args()
    if not shutil.which(options.helm):
        parser.error(f"{options.helm} was not found; name a Helm binary with --helm")
    stale = False
    for path, text in manifests(options.helm):
        if path.exists() and path.read_text() == text:
            continue
        stale = True
        if options.check:
            print(f"{path.relative_to(ROOT)} is stale; run scripts/generate_manifests.py")
        else:
            path.write_text(text)
            print(f"wrote {path.relative_to(ROOT)}")
    return int(stale and options.check)


if __name__ == "__main__":
    sys.exit(main())
