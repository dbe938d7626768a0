"""The kubeconfig's `oidc` auth provider: an ID token that is renewed with a refresh token, and saved for kubectl."""

import os
import shutil
import tempfile
import time
from base64 import b64encode, urlsafe_b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

import aiohttp
import msgspec
import yaml

from podberth.kube.errors import ConfigError
from podberth.kube.kubeconfig import Entry
from podberth.kube.transport import NETWORK_ERRORS, Trust, data_or_file, failure, new_session, proxy_for, tls_context

EXPIRY_MARGIN_SECONDS = 10.0
_REQUEST_SECONDS = 30.0
_TEXT = "tag:yaml.org,2002:str"


class OidcLogin:
    """Owns one user's tokens, and writes renewed ones back to the kubeconfig."""

    def __init__(self, config: dict[str, str], user: Entry) -> None:
        self._config, self._user = config, user
        for key in ("idp-issuer-url", "client-id"):
            if key not in config:
                raise ConfigError(f'the oidc user "{user.name}" in the kubeconfig {user.file} lacks {key}')

    @property
    def expires(self) -> float:
        try:
            claims = self._config["id-token"].split(".")[1]
            return float(msgspec.json.decode(urlsafe_b64decode(claims + "=="))["exp"])
        except (LookupError, TypeError, ValueError, msgspec.DecodeError):
            return 0.0

    async def id_token(self) -> str:
        if self.expires <= time.time() + EXPIRY_MARGIN_SECONDS:
            # Find out that the file cannot be written before the refresh token is used up.
            with _writing(self._user.file):
                pass
            tokens = await self._refresh()
            self._config |= tokens
            _save(self._user, tokens)
        return self._config["id-token"]

    async def _refresh(self) -> dict[str, str]:
        config, issuer = self._config, self._config["idp-issuer-url"]
        if "refresh-token" not in config:
            raise ConfigError(f'the user "{self._user.name}" has no valid id-token and no refresh-token: log in again')
        _, described = await self._ask("GET", f"{issuer.removesuffix('/')}/.well-known/openid-configuration")
        if not isinstance(endpoint := described.get("token_endpoint"), str):
            raise ConfigError(f"the OIDC issuer {issuer} names no token_endpoint: check idp-issuer-url")
        grant = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"]}
        client = {"client_id": config["client-id"], "client_secret": config.get("client-secret", "")}
        # Some issuers want the client in a header and some in the form, and only trying tells which.
        basic = "Basic " + b64encode(":".join(map(quote_plus, client.values())).encode()).decode()
        ways: list[dict[str, Any]] = [
            {"data": grant, "headers": {"Authorization": basic}},
            {"data": grant | {key: value for key, value in client.items() if value}},
        ]
        causes = set()
        for way in ways:
            status, answer = await self._ask("POST", endpoint, **way)
            if answer.get("id_token"):
                kept = answer.get("refresh_token") or config["refresh-token"]
                return {"id-token": answer["id_token"], "refresh-token": kept}
            causes.add(str(answer.get("error_description") or answer.get("error") or f"HTTP {status}, no id_token"))
        raise ConfigError(
            f"the OIDC issuer {issuer} did not renew the token ({'; '.join(sorted(causes))}): log in again"
        )

    async def _ask(self, method: str, url: str, **options: Any) -> tuple[int, dict[str, Any]]:
        authority = (self._config.get(f"idp-certificate-authority{form}", "") for form in ("-data", ""))
        tls, proxy = tls_context(Trust(data_or_file(*authority))), proxy_for(url)
        try:
            async with (
                new_session(proxy, timeout=aiohttp.ClientTimeout(_REQUEST_SECONDS)) as session,
                session.request(method, url, ssl=tls, **options) as response,
            ):
                return response.status, msgspec.json.decode(await response.read(), type=dict[str, Any])
        except msgspec.DecodeError:
            return response.status, {}
        except NETWORK_ERRORS as error:
            raise ConfigError(f"no answer from the OIDC issuer at {url}{failure(error, proxy)}") from error


@contextmanager
def _writing(kubeconfig: Path) -> Iterator[None]:
    lock = Path(f"{kubeconfig}.lock")  # kubectl takes the same one.
    try:
        lock.touch(exist_ok=False)
        try:
            yield
        finally:
            lock.unlink()
    except (OSError, LookupError, yaml.YAMLError) as error:
        raise ConfigError(f"cannot save renewed OIDC tokens in {kubeconfig}: {error}") from error


def _save(user: Entry, tokens: dict[str, str]) -> None:
    """An issuer that rotates refresh tokens has just withdrawn the one in the file."""
    with _writing(user.file):
        file = user.file.resolve()
        # Nodes keep the quotes of all other values, which would change type for kubectl if they lost them.
        root: Any = next(yaml.compose_all(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)), None)
        users = {_fields(entry)["name"].value: entry for entry in reversed(_fields(root)["users"].value)}
        config = _fields(_fields(_fields(users[user.name])["user"])["auth-provider"])["config"]
        config.value = [pair for pair in config.value if pair[0].value not in tokens]
        config.value += [tuple(yaml.ScalarNode(_TEXT, text, style='"') for text in pair) for pair in tokens.items()]
        with tempfile.TemporaryDirectory(prefix=".podberth-", dir=file.parent) as folder:
            (new := Path(folder, file.name)).write_bytes(yaml.serialize(root, encoding="utf-8", width=2**30))
            shutil.copymode(file, new)
            if os.name == "posix" and os.geteuid() == 0:  # Under sudo, the file must stay its owner's.
                os.chown(new, file.stat().st_uid, file.stat().st_gid)
            new.replace(file)


def _fields(mapping: Any) -> dict[str, Any]:
    return {key.value: value for key, value in mapping.value}
