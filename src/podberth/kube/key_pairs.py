"""Making and checking serving certificates."""

import ipaddress
import secrets
import ssl
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

_CLOCK_SKEW = timedelta(hours=1)
_NO_CHECK_TIME = 0x200000  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME, which the ssl module does not name.


@dataclass(frozen=True)
class KeyPair:
    certificate: bytes
    key: bytes = field(repr=False)
    authority: bytes  # What a client must trust. Empty if that is someone else's concern.
    parsed: x509.Certificate = field(compare=False)
    context: ssl.SSLContext = field(compare=False)

    @property
    def expires(self) -> float:
        return self.parsed.not_valid_after_utc.timestamp()

    def serves(self, host: str) -> bool:
        alternatives = (e.value for e in self.parsed.extensions if isinstance(e.value, x509.SubjectAlternativeName))
        return any(_alternative_name(host) in listed for listed in alternatives)


def load_pair(certificate: bytes, key: bytes, authority: bytes) -> KeyPair:
    """Raises ValueError unless all three are whole, and belong together."""
    parsed = _first_certificate(certificate, "the certificate")
    if authority:
        _first_certificate(authority, "the CA certificate")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    with tempfile.TemporaryDirectory(prefix="podberth-") as folder:  # The ssl module reads files only.
        paths = Path(folder, "tls.crt"), Path(folder, "tls.key")
        paths[0].write_bytes(certificate)
        paths[1].write_bytes(key)
        try:
            context.load_cert_chain(*paths, password=b"")
        except ssl.SSLError as error:
            raise ValueError(f"the key is incomplete or does not belong to the certificate ({error.reason})") from error
    if authority:
        _check_chain(context, authority)
    return KeyPair(certificate, key, authority, parsed, context)


def _first_certificate(text: bytes, what: str) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificates(text)[0]
    except ValueError as error:
        raise ValueError(f"{what} is missing, incomplete or not PEM") from error


def _check_chain(serving: ssl.SSLContext, authority: bytes) -> None:
    """Shake hands in memory, as the API server will. Not by date: a clock that lags would reject it for good."""
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.check_hostname = False
    trusting.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN | _NO_CHECK_TIME
    to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
    try:
        trusting.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
        client, server = trusting.wrap_bio(to_client, to_server), serving.wrap_bio(to_server, to_client, True)
        for side in (client, server) * 3:
            with suppress(ssl.SSLWantReadError):
                side.do_handshake()
    except ssl.SSLError as error:
        raise ValueError(f"the CA certificate does not vouch for the certificate ({error.reason})") from error


def issue_pair(host: str, lifetime: float) -> KeyPair:
    """Self-signed: the webhook configuration names the certificate itself, so there is no CA key to guard."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"podberth-{secrets.token_hex(6)}")])
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + timedelta(seconds=lifetime))
        .add_extension(x509.SubjectAlternativeName([_alternative_name(host)]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return load_pair(certificate, private, certificate)


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
