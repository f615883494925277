"""A user's credential, fetched again when it runs out.

The Kubernetes client's loader is not used: it writes keys to /tmp, goes on without a credential when a plugin fails,
and never renews a plugin's certificate.
"""

import base64
import json
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from math import inf

from holdfire.cluster.live.kubeconfig import Entry
from holdfire.core.errors import InfrastructureError, InvalidInputError
from holdfire.core.text import one_line
from holdfire.evidence.manifests import Object, dig, mappings

_PLUGIN_SECONDS = 120
_TOKEN_FILE_SECONDS = 60
_RENEWED_AFTER = 0.8
"""Of a credential's lifetime."""
_TOKEN = re.compile(r"[!-~]+")
_MAY_BE_SECRET = re.compile(r"[\w+/=.~-]{32,}")
_UNSUPPORTED = ("auth-provider", "username", "as", "as-groups", "as-uid", "as-user-extra")


@dataclass(frozen=True)
class Credential:
    """A bearer token, a client certificate or both, and for how many seconds they last."""

    token: str | None = field(default=None, repr=False)
    certificate: bytes | None = field(default=None, repr=False)
    """With its key."""
    seconds: float = inf


class Renewing:
    """Holds a credential for many threads, and fetches a new one shortly before it runs out."""

    def __init__(self, fetch: Callable[[], Credential]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._held: Credential | None = None
        self._renew_at = -inf

    def current(self) -> Credential:
        with self._lock:
            if self._held is None or time.time() >= self._renew_at:
                self._held = self._fetched(again=self._held is not None)
                self._renew_at = time.time() + max(1, self._held.seconds * _RENEWED_AFTER)
            return self._held

    def expire(self) -> None:
        self._renew_at = -inf

    def _fetched(self, again: bool) -> Credential:
        try:
            return self._fetch()
        except InvalidInputError as error:
            if not again:
                raise
            # This reaches a trial's record, so what the plugin said is left out.
            raise InfrastructureError(f"the cluster's credential could not be renewed: {error.cause}") from None


def credential_of(user: Entry, cluster: Entry) -> Credential:
    if key := next((key for key in _UNSUPPORTED if user.values.get(key)), None):
        raise user.error(f"uses `{key}`, which is not supported", "Use a token, a client certificate or `exec`.")
    certificate = _pair(user, user.content("client-certificate"), user.content("client-key"))
    if in_file := user.file_content("tokenFile"):
        return Credential(_token(user, in_file.decode(errors="replace")), certificate, _TOKEN_FILE_SECONDS)
    if user.text("token") or certificate:
        return Credential(_token(user, user.text("token")), certificate)
    if isinstance(plugin := user.values.get("exec"), dict):
        return _from_plugin(Entry(user.name, user.file, plugin), cluster)
    raise user.error("has no credential", "Give it a token, a client certificate or `exec`.")


def _from_plugin(plugin: Entry, cluster: Entry) -> Credential:
    printed = _run(plugin, cluster)
    try:
        status = json.loads(printed)["status"]
        pem = [status.get(key, "").encode() for key in ("clientCertificateData", "clientKeyData")]
        token, certificate = _token(plugin, status.get("token")), _pair(plugin, *pem)
        expiry = status.get("expirationTimestamp")
        seconds = datetime.fromisoformat(expiry).timestamp() - time.time() if expiry else inf
    except (ValueError, KeyError, TypeError, AttributeError):
        token = certificate = None
    if not (token or certificate):
        raise plugin.error("has a plugin that printed no ExecCredential", "Try the context with kubectl.")
    return Credential(token, certificate, seconds)


def _run(plugin: Entry, cluster: Entry) -> bytes:
    command = plugin.text("command") or ""
    request = {"apiVersion": plugin.text("apiVersion"), "kind": "ExecCredential", "spec": _request(plugin, cluster)}
    variables = {str(pair.get("name")): str(pair.get("value", "")) for pair in mappings(plugin.values.get("env"))}
    try:
        ran = subprocess.run(
            [plugin.file.parent / command if "/" in command else command, *map(str, plugin.values.get("args") or ())],
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PLUGIN_SECONDS,
        )
    except subprocess.TimeoutExpired:
        cause = f"has a plugin that gave no answer in {_PLUGIN_SECONDS} s"
        raise plugin.error(cause, "Sign in with kubectl first: Holdfire gives a plugin no terminal.") from None
    except (OSError, ValueError, TypeError):
        hint = one_line(plugin.text("installHint") or "Install it, or put it on the PATH.")
        raise plugin.error(f"has a plugin, {command!r}, that cannot be started", hint) from None
    if ran.returncode:
        said = one_line(_MAY_BE_SECRET.sub("(hidden)", ran.stderr.decode(errors="replace")))
        remedy = f"Sign in again. It said: {said}" if said else "Sign in again."
        raise plugin.error(f"has a plugin that exited with code {ran.returncode}", remedy)
    return ran.stdout


def _request(plugin: Entry, cluster: Entry) -> Object:
    if not plugin.values.get("provideClusterInfo"):
        return {"interactive": False}
    keys = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")
    described = {key: cluster.values[key] for key in keys if key in cluster.values}
    if authority := cluster.content("certificate-authority"):
        described["certificate-authority-data"] = base64.b64encode(authority).decode()
    for extension in mappings(cluster.values.get("extensions")):
        if extension.get("name") == "client.authentication.k8s.io/exec":
            described["config"] = dig(extension, "extension")
    return {"interactive": False, "cluster": described}


def _token(user: Entry, token: str | None) -> str | None:
    # An HTTP library would quote a bad header in its error.
    if token and not _TOKEN.fullmatch(token.strip()):
        raise user.error("has a token with spaces or other odd characters in it", "Fetch the token again.")
    return token.strip() if token else None


def _pair(user: Entry, certificate: bytes | None, key: bytes | None) -> bytes | None:
    if bool(certificate) != bool(key):
        raise user.error("has only one of a client certificate and its key", "Give both.")
    return certificate + b"\n" + key if certificate and key else None
