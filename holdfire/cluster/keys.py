"""A certificate authority for one cluster. Its key never enters the node."""

import json
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import cast

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from cryptography.x509.oid import NameOID

API_HOST = "kubernetes"
_SERVER_NAMES = (API_HOST, "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
_SERVER_ADDRESSES = ("127.0.0.1", "10.250.0.1", "10.96.0.1")
_NODE_IDENTITIES = {
    "control-plane": ("platform:control-plane", "system:masters"),
    "provisioner": ("platform:provisioner", "system:masters"),
    "kubelet": ("system:node:node-1", "system:nodes"),
}
_SIGNS_CERTIFICATES = x509.KeyUsage(True, False, False, False, False, True, True, False, False)


class Authority:
    """Issues the certificates of one embedded cluster: for its server, its components and each identity."""

    def __init__(self, folder: Path, key: bytes | None = None) -> None:
        """With `key`, it is the authority that another process made in that folder."""
        self.folder = folder
        self.certificate = folder / "ca.crt"
        self._key = cast(ec.EllipticCurvePrivateKey, load_pem_private_key(key, None)) if key else _new_key()
        self._name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "kubernetes-ca")])
        if key:
            return
        own = (
            self._builder(self._name, self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_SIGNS_CERTIFICATES, critical=True)
        )
        self.certificate.write_bytes(self._signed(own))

    @property
    def key(self) -> bytes:
        return _pem(self._key)

    def write_node_files(self) -> None:
        (self.folder / "tokens.key").write_bytes(_pem(_new_key()))
        names = [*map(x509.DNSName, _SERVER_NAMES), *(x509.IPAddress(ip_address(a)) for a in _SERVER_ADDRESSES)]
        self.issue("server", "server", "platform:servers", names)
        for name, (user, group) in _NODE_IDENTITIES.items():
            self.issue(name, user, group)
            (self.folder / f"{name}.conf").write_text(_kubeconfig(f"{name}.pem"))

    def issue(self, file: str, user: str, group: str, names: list[x509.GeneralName] | None = None) -> Path:
        key = _new_key()
        subject = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group), x509.NameAttribute(NameOID.COMMON_NAME, user)]
        builder = self._builder(x509.Name(subject), key)
        if names:
            builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
        path = self.folder / f"{file}.pem"
        path.write_bytes(self._signed(builder) + _pem(key))
        return path

    def _builder(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        now = datetime.now(UTC)
        return (
            x509.CertificateBuilder(self._name, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + timedelta(days=90))
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
        )

    def _signed(self, builder: x509.CertificateBuilder) -> bytes:
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())


def _kubeconfig(credential: str) -> str:
    cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": "ca.crt"}
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "node", "cluster": cluster}],
            "users": [{"name": "node", "user": {"client-certificate": credential, "client-key": credential}}],
            "contexts": [{"name": "node", "context": {"cluster": "node", "user": "node"}}],
            "current-context": "node",
        }
    )
