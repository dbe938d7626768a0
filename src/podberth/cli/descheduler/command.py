"""`import`."""

from typing import Annotated

import typer

from podberth.cli.errors import CLEAN, FINDINGS
from podberth.cli.render.terminal import notice, printable


def import_policies(
    file: Annotated[str, typer.Argument(metavar="FILE", help="YAML or JSON, or - for standard input.")],
) -> None:
    """Print the policies that match the descheduler's, in DryRun.

    FILE holds a DeschedulerPolicy, its ConfigMap or its chart's values, which may be inside a HelmRelease, an
    Application, a Kustomization, a HelmChart or a Helmfile. Each setting that has no match is named on standard error.
    A policy that could move pods that the descheduler leaves alone is printed as a comment. The exit status is then 1,
    as it is when no policy is printed.

    \b
    Examples:
      podberth import values.yaml > policies.yaml
      kubectl -n kube-system get configmap descheduler -o yaml | podberth import -
    """
    from podberth.cli.descheduler.policies import translate
    from podberth.cli.render.data import as_yaml

    policies, notes = translate(file)
    for policy in policies:
        print("---")
        if policy.withheld:
            print("# Withheld. Check that `match` names only pods that may move, and then remove the comment marks.")
            print(*(f"# # {printable(reason)}" for reason in policy.withheld), sep="\n")
            print(*(f"# {printable(line)}" for line in as_yaml(policy.manifest).splitlines()), sep="\n")
        else:
            print(as_yaml(policy.manifest), end="", flush=True)
    for note in notes:
        notice(f"note: {note}")
    for policy in policies:
        for reason in policy.withheld:
            notice(f"withheld: policy {policy.manifest['metadata']['name']}: {reason}")
    if not policies:
        notice("note: no policy is printed, since no enabled plugin has a match")
    raise typer.Exit(CLEAN if policies and not any(policy.withheld for policy in policies) else FINDINGS)
