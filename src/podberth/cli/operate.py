"""`crds` and `run`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import typer

from podberth.cli.errors import CommandError
from podberth.cli.options import OwnNamespace, check_name, connects, duration_of, duration_option, listed
from podberth.kube.flags import ConnectionFlags
from podberth.model.names import OWN_NAMESPACE, OWNER_GROUPS

_IN_CLUSTER_SHUTDOWN_DELAY = 5.0  # For the Service to stop sending requests here.


def crds() -> None:
    """Print the CustomResourceDefinitions.

    \b
    Example:
      podberth crds | kubectl apply -f -
    """
    import yaml

    from podberth.model.crds import custom_resource_definitions

    print(yaml.safe_dump_all(custom_resource_definitions(), sort_keys=False, explicit_start=True), end="")


@connects
def run(
    connection_flags: ConnectionFlags,
    namespace: OwnNamespace = OWN_NAMESPACE,
    webhook_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Run outside a cluster: listen at this https URL, and register it."),
    ] = None,
    webhook_service: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Run inside a cluster: register this Service, on its port 443."),
    ] = None,
    own_deployment: Annotated[
        bool,
        typer.Option(
            "--own-deployment",
            help="This is a replica of the Deployment podberth: after an uninstall, stay down until that changes.",
        ),
    ] = False,
    webhook_address: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Where the webhook listens, if not at the URL, or on :9443."),
    ] = None,
    webhook_retries: Annotated[
        int,
        typer.Option(
            min=0, max=5, metavar="N", help="How often the API server calls again for a pod that is still not placed."
        ),
    ] = 2,
    metrics_address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Serve /metrics, /healthz and /readyz here.")
    ] = None,
    cert_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Serve tls.crt and tls.key from here, trusted through ca.crt, instead of making a certificate.",
        ),
    ] = None,
    certificate_lifetime: Annotated[
        str, duration_option("Of its own certificates, renewed with a third left.")
    ] = "2160h",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Decide and report, but place, label and evict nothing.")
    ] = False,
    no_surge: Annotated[
        bool, typer.Option("--no-surge", help="Never start a replacement first, as the right to is withheld.")
    ] = False,
    max_evictions_per_minute: Annotated[
        int, typer.Option(min=0, metavar="N", help="For the whole cluster; usable as a burst.")
    ] = 60,
    keep_moves: Annotated[str, duration_option("How long the PodMove of a finished move is kept.")] = "24h",
    steer_namespaces: Annotated[
        str | None, typer.Option(metavar="A,B", help="Steer DaemonSets of these namespaces only, instead of all.")
    ] = None,
    max_steered: Annotated[int, typer.Option(min=0, metavar="N", help="Steer at most this many DaemonSets.")] = 100,
    max_steered_per_namespace: Annotated[
        int, typer.Option(min=1, metavar="N", help="Steer at most this many DaemonSets of one namespace.")
    ] = 50,
    owner_groups: Annotated[
        str, typer.Option(metavar="A,B", help="The API groups through which owner chains are followed.")
    ] = ",".join(OWNER_GROUPS),
    lease_duration: Annotated[str, duration_option("How long a silent leader keeps the Lease.")] = "15s",
    watch_failure_limit: Annotated[
        str, duration_option("/healthz fails once a watch has been down for this long.")
    ] = "5m",
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], typer.Option(help="The least level to log.")
    ] = "info",
    log_format: Annotated[Literal["json", "text"], typer.Option(help="The form of the log, on stderr.")] = "json",
) -> None:
    """Run the operator.

    \b
    Example, outside a cluster whose API server can reach this machine:
      podberth run --webhook-url https://127.0.0.1:9443 --metrics-address 127.0.0.1:8080
    """
    import asyncio

    from podberth.decisions.steer.opt_in import Limits
    from podberth.kube.config import connection_from
    from podberth.operator.replica import run_operator
    from podberth.operator.runtime.logs import configure_logging
    from podberth.operator.runtime.settings import Settings

    check_name("--namespace", namespace)
    if webhook_service:
        check_name("--webhook-service", webhook_service)
    steered = None if steer_namespaces is None else listed(steer_namespaces)
    for name in steered or ():
        check_name("--steer-namespaces", name)
    if bool(webhook_url) == bool(webhook_service):
        raise CommandError("give either --webhook-url https://HOST:PORT (outside a cluster) or --webhook-service NAME")
    listen = _url_address(webhook_url) if webhook_url else ("", 9443)
    settings = Settings(
        namespace=namespace,
        webhook_address=_address("--webhook-address", webhook_address) if webhook_address else listen,
        webhook_url=webhook_url,
        webhook_service=webhook_service or "",
        webhook_retries=webhook_retries,
        own_deployment=own_deployment,
        metrics_address=_address("--metrics-address", metrics_address) if metrics_address else None,
        cert_dir=cert_dir,
        certificate_lifetime=duration_of("--certificate-lifetime", certificate_lifetime, least=15),
        dry_run=dry_run,
        max_evictions_per_minute=max_evictions_per_minute,
        surges=not no_surge,
        keep_moves=duration_of("--keep-moves", keep_moves, least=0),
        steering=Limits(None if steered is None else frozenset(steered), max_steered, max_steered_per_namespace),
        owner_groups=listed(owner_groups),
        lease_duration=duration_of("--lease-duration", lease_duration, least=1),
        shutdown_delay=0.0 if webhook_url else _IN_CLUSTER_SHUTDOWN_DELAY,
        watch_failure_limit=duration_of("--watch-failure-limit", watch_failure_limit, least=1),
    )
    configure_logging(log_level, as_json=log_format == "json")
    asyncio.run(run_operator(connection_from(connection_flags), settings))


def _address(flag: str, text: str) -> tuple[str, int]:
    host, colon, port = text.rpartition(":")
    if not (colon and port.isdecimal() and 0 < int(port) < 65536):
        raise CommandError(f'{flag}: "{text}" is not HOST:PORT, such as 127.0.0.1:8080')
    return host.strip("[]"), int(port)


def _url_address(url: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(url)
        has_more = parts.query or parts.fragment or parts.username
        if parts.scheme == "https" and parts.hostname and parts.port != 0 and not has_more:
            return parts.hostname, parts.port or 443
    raise CommandError(f'--webhook-url: "{url}" is not https://HOST:PORT')
