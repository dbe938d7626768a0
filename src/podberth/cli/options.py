"""The flags that several commands share with kubectl."""

from typing import Annotated

import typer

Kubeconfig = Annotated[
    str | None,
    typer.Option("--kubeconfig", metavar="FILE", help="The kubeconfig, instead of $KUBECONFIG or ~/.kube/config."),
]
KubeContext = Annotated[
    str | None, typer.Option("--context", metavar="NAME", help="The kubeconfig's context, instead of the current one.")
]
OwnNamespace = Annotated[
    str, typer.Option("--namespace", "-n", metavar="NAME", help="podberth's own namespace, for its Lease and Secret.")
]
DEFAULT_OWN_NAMESPACE = "podberth-system"
