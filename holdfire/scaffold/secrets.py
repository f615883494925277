"""Replaces the value of every Secret, there and wherever else the app repeats it, so that the app still works."""

import re
import secrets
import string
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import json_or_none, listed, suggestion
from holdfire.evidence.manifests import Object, containers, dig, mappings, secrets_used
from holdfire.scaffold.app import NAMESPACE, TeamApp, name_of, rewritten

_OF_THE_CLUSTER = ("helm.sh/release.v1", "kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token")
_FREE_TEXT = {"value", "args", "command", "data", "annotations"}
_NAMING = {"name", "kind", "key", "image", "secretName", "serviceAccountName"}
_SHORTEST, _DISTINCTIVE, _LONGEST = 4, 8, 128
_URL = re.compile(r"([a-z][\w+.:-]*://)(?:([^:/@\s]*)(?::(\S*))?@)?([\w.\0-]+)(\S*)", re.IGNORECASE)
_HOST = re.compile(r"([a-z0-9-]+)(?:\.[\w.\0-]+)?(:\d+)?")
_ASSIGNED = re.compile(r"""(?i)(?:pass|pwd|token|secret|key)\w*["']?\s*[=:]\s*["']?([^\s"'&;,]{4,})""")
_CREDENTIAL = re.compile(r"(?i)passw|token|secret|api_?key")


def replace_secrets(app: TeamApp, given: Mapping[str, str]) -> None:
    """`given` has values to use, by NAME/KEY."""
    app.objects = [it for it in app.objects if it["kind"] != "Secret" or it.get("type") not in _OF_THE_CLUSTER]
    originals = {name_of(it): dict(_values(it)) for it in app.of_kind("Secret")}
    missing = _add_missing(app, originals)
    known = [f"{name}/{key}" for name, values in originals.items() for key in values]
    if unknown := [it for it in given if it.partition("/")[0] not in originals]:
        raise InvalidInputError(f"--secret {unknown[0]}: the app has no such Secret.", suggestion(unknown[0], known))
    substitutes = _Substitutes(app, [value for values in originals.values() for value in values.values()])
    chosen = {name: {key: substitutes.of(key, it) for key, it in values.items()} for name, values in originals.items()}
    for place, value in given.items():
        name, _, key = place.partition("/")
        chosen[name][key] = value
        substitutes.by_value |= {original.strip(): value} if (original := originals[name].get(key)) else {}
    app.objects = [rewritten(_emptied(it), substitutes.in_text) for it in app.objects]
    for secret in app.of_kind("Secret"):
        secret["stringData"] = chosen[name_of(secret)]
    app.notes += [f"Secrets with new values: {listed(sorted(originals.keys() - missing), 8)}"] * (
        len(originals) > len(missing)
    )
    app.notes += [f"Secrets that the source lacks, made up: {listed(missing, 8)}"] * bool(missing)
    kept = [it for it in known if it not in given and _is_kept(it, originals, chosen)]
    app.notes += [f"Kept, since each is only a Service's port or a switch: {listed(kept)}"] * bool(kept)
    if plain := _plain_credentials(app, {*substitutes.by_value.values()}):
        app.notes.append(f"In no Secret, so copied as they are. Look before you commit them: {listed(plain)}")


def _is_kept(place: str, originals: Mapping[str, Object], chosen: Mapping[str, Object]) -> bool:
    name, _, key = place.partition("/")
    return bool(originals[name][key]) and originals[name][key] == chosen[name][key]


def _values(secret: Object) -> Iterator[tuple[str, str]]:
    for key, value in (secret.get("data") or {}).items():
        text = str(value or "")
        with suppress(ValueError):  # A placeholder, or what a tool has encrypted.
            text = b64decode("".join(text.split()), validate=True).decode(errors="surrogateescape")
        yield key, text
    yield from ((key, str(value or "")) for key, value in (secret.get("stringData") or {}).items())


def _emptied(item: Object) -> Object:
    """Tools keep copies of a Secret's values in its annotations and under keys of their own."""
    if item["kind"] != "Secret":
        return item
    metadata = {key: it for key, it in item["metadata"].items() if key in ("name", "labels")}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": item.get("type") or "Opaque"}


def _add_missing(app: TeamApp, originals: dict[str, dict[str, str]]) -> list[str]:
    """A team's manifests often leave Secrets to a vault."""
    missing = sorted({name for _, spec in app.pods() for name in secrets_used(spec)} - originals.keys())
    for name in missing:
        keys = {key for _, spec in app.pods() for key in _keys_used(spec, name)}
        originals[name] = {key: secrets.token_hex(12) for key in sorted(keys)}
    app.objects[:0] = [{"kind": "Secret", "metadata": {"name": name}} for name in missing]
    return missing


def _keys_used(spec: Object, name: str) -> Iterator[str]:
    variables = (it for container in containers(spec) for it in mappings(container.get("env")))
    references = (dig(it, "valueFrom", "secretKeyRef") for it in variables)
    yield from (str(it.get("key")) for it in references if it and it.get("name") == name)
    for volume in (it.get("secret") for it in mappings(spec.get("volumes"))):
        if dig(volume, "secretName") == name:
            yield from (str(it.get("key")) for it in mappings(dig(volume, "items")))


def _plain_credentials(app: TeamApp, replaced: set[str]) -> list[str]:
    variables = (
        it for _, spec in app.pods() for container in containers(spec) for it in mappings(container.get("env"))
    )
    pairs = [(it.get("name"), it.get("value")) for it in variables]
    pairs += [pair for it in app.of_kind("ConfigMap") for pair in (it.get("data") or {}).items()]
    return [str(key) for key, value in pairs if _CREDENTIAL.search(str(key)) and value and value not in replaced]


class _Substitutes:
    """One value always gets the same substitute, so that a client's password still fits its server's."""

    def __init__(self, app: TeamApp, values: list[str]) -> None:
        self.by_value: dict[str, str] = {}
        self._services = {name_of(it) for it in app.of_kind("Service")}
        ports = (port for it in app.of_kind("Service") for port in mappings(dig(it, "spec", "ports")))
        self._harmless = {"", "true", "false", *(str(port.get("port")) for port in ports)}
        self._names = {word for it in app.objects for word in _names_in(_emptied(it))}
        self._whole = {value.strip() for value in values}

    def of(self, key: str, value: str) -> str:
        if (text := value.strip()).lower() in self._harmless:
            return value
        if text not in self.by_value:
            for part in _ASSIGNED.findall(text):
                self._random(part)
            self.by_value[text] = self._like(key, text)
        return self.by_value[text]

    def in_text(self, text: str, keys: tuple[str, ...]) -> str:
        if keys[-1] in _NAMING - {"image"}:  # Other objects refer to it.
            return text
        for value in sorted(self.by_value.keys() - self._names, key=len, reverse=True):
            substitute = self.by_value[value]
            if len(value) >= _DISTINCTIVE and NAMESPACE not in substitute:
                for spelled in (str, _in_base64, _in_a_url):
                    text = text.replace(spelled(value), spelled(substitute))
            elif len(value) >= _SHORTEST and _FREE_TEXT.intersection(keys):
                text = re.sub(rf"(?<![\w.-]){re.escape(value)}(?![\w.-])", substitute.replace("\\", r"\\"), text)
        return text

    def _like(self, key: str, text: str) -> str:
        if text.startswith("-----BEGIN"):
            return "".join(self._pem[kind] for kind in self._pem if f"{kind}-----" in text) or self._random(text)
        if isinstance(parsed := json_or_none(text), dict | list):
            return '{"auths": {}}' if key == ".dockerconfigjson" else "{}" if isinstance(parsed, dict) else "[]"
        if (host := _HOST.fullmatch(text)) and host[1] in self._services and not re.search("(?i)user|pass|name$", key):
            return self._elsewhere(host[1], text) + (host[2] or "")
        if url := _URL.fullmatch(text):
            return self._url(*url.groups())
        return self._random(text)

    def _url(self, scheme: str, user: str | None, password: str | None, host: str, rest: str) -> str:
        def part(text: str) -> str:
            return self.of("name", text) if text in self._whole else text

        login = "" if user is None else part(user) + (f":{self._random(unquote(password))}" if password else "") + "@"
        if (service := host.partition(".")[0]) not in self._services:
            return f"{scheme}{login and 'user:' + secrets.token_hex(8) + '@'}{secrets.token_hex(4)}.invalid"
        login = f"{self._random(user)}@" if user and not password and user not in self._whole else login
        rest = re.sub(r"[^/?&=:]+", lambda it: self.by_value.get(it[0]) or part(it[0]), rest)
        return f"{scheme}{login}{self._elsewhere(service, host)}{rest}"

    def _elsewhere(self, service: str, host: str) -> str:
        """Another name of the same Service."""
        return f"{service}.{NAMESPACE}.svc" if host.partition(":")[0] == service else service

    def _random(self, text: str) -> str:
        """As long as the original, since a key's length may be checked."""
        if text not in self.by_value:
            length = min(max(len(text), _DISTINCTIVE), _LONGEST) if len(text.split()) == 1 else 24
            padding = "=" * min(len(text) - len(text.rstrip("=")), 2)
            first, rest = ("123456789", string.digits) if text.isdigit() else ("abcdef", "0123456789abcdef")
            length = max(len(text), 2) if text.isdigit() else length
            body = "".join(secrets.choice(rest) for _ in range(length - 1 - len(padding)))
            self.by_value[text] = secrets.choice(first.replace(text[0], "")) + body + padding
        return self.by_value[text]

    @cached_property
    def _pem(self) -> dict[str, str]:
        """One key, with a certificate for the app's Services that is its own authority."""
        key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "app")])
        hosts = x509.SubjectAlternativeName([x509.DNSName(it) for it in ("localhost", *sorted(self._services))])
        builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        builder = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + timedelta(days=3650))
        builder = builder.add_extension(hosts, False).add_extension(x509.BasicConstraints(True, None), True)
        pem = serialization.Encoding.PEM
        parts = {
            "CERTIFICATE": builder.sign(key, hashes.SHA256()).public_bytes(pem),
            "PRIVATE KEY": key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
            "PUBLIC KEY": key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo),
        }
        return {kind: content.decode() for kind, content in parts.items()}


def _names_in(value: Any, key: str = "") -> Iterator[str]:
    """The words that the app's objects go by. A Secret may hold one, such as `postgres`, and it is no secret."""
    if isinstance(value, dict):
        yield from value
        for name, item in value.items():
            yield from _names_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _names_in(item, key)
    elif isinstance(value, str) and key in _NAMING:
        yield from (value, *re.split(r"[^A-Za-z0-9]+", value))


def _in_base64(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()


def _in_a_url(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")
