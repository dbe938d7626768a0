"""`demo` and `sandbox`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

SceneName = StrEnum("SceneName", "drain enforce surge balance split pool volume steer")
KubernetesVersion = Annotated[
    str | None,
    typer.Option(metavar="VERSION", help="The Kubernetes to fetch and run, such as 1.30, instead of the default."),
]
Binaries = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="Fetch nothing: run etcd, kubectl and the programs of the control plane from this folder.",
    ),
]


def demo(
    scenes: Annotated[
        list[SceneName] | None,
        typer.Argument(
            metavar="[SCENE]...", help="Any of drain, enforce, surge, balance, split, pool, volume and steer."
        ),
    ] = None,
    kubernetes_version: KubernetesVersion = None,
    binaries: Binaries = None,
) -> None:
    """Watch podberth work on a throwaway local cluster.

    It runs a real Kubernetes control plane with simulated nodes, and never reads or changes your kubeconfig.

    \b
    Examples:
      podberth demo
      podberth demo steer --kubernetes-version 1.30
    """
    from podberth.cli.demo.tour import run_tour

    run_tour(list(dict.fromkeys(scenes or SceneName)), kubernetes_version, binaries)


def sandbox(kubernetes_version: KubernetesVersion = None, binaries: Binaries = None) -> None:
    """Leave a throwaway local cluster up, with podberth running.

    It prints how to point kubectl at the cluster. Ctrl-C removes everything.

    \b
    Example:
      podberth sandbox --kubernetes-version 1.30
    """
    from podberth.cli.demo.playground import run_playground

    run_playground(kubernetes_version, binaries)
