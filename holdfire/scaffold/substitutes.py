"""Makes, for a Secret's value, another of the same form that the app can run on."""

import re
import secrets
import string
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from urllib.parse import unquote

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from holdfire.core.text import json_or_none
from holdfire.evidence.manifests import containers, dig, mappings
from holdfire.scaffold.app import NAMESPACE, TeamApp, name_of
from holdfire.scaffold.repeats import BASE64, DISTINCTIVE, PEM, from_base64, pem_body

LOGIN = re.compile(r"(?:://|^|[\s=\"'])[\w.%-]{0,64}:(?!//)(\S{1,256})@(?=[\w\[])")
_LONGEST = 128
_SWITCHES = ("", "true", "false", "yes", "no", "on", "off", "0", "1")
_LOOPBACK = {"localhost": "127.0.0.1", "127.0.0.1": "localhost"}
_ADDRESS = r"[\w.\0-]+(?::\d+)?"
_HOSTS = re.compile(rf"{_ADDRESS}(?:,{_ADDRESS})*")
# A URL, or Go's user:password@tcp(host)/database.
_URL = re.compile(
    rf"(?i)([a-z][\w+.:-]*://|(?=\S+@tcp\())(?:([^:/@\s;]*)(?::(?!\d+[/?;]\S*=)(\S*))?@)?(tcp\()?({_HOSTS.pattern})(\S*)"
)
_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_CREDENTIAL = r"(?:pass|pwd|token|secret|key(?!space)|auth(?!source|mech|entication)|sig|credential|(?<![a-z])code)"
_ASSIGNED = re.compile(rf"""(?i){_CREDENTIAL}\w{{0,40}}["']?(?:[ \t]*[=:>][ \t]*|(?<=pass) )({_QUOTED}|[^\s<]+)""")
_TOKEN = re.compile(
    r"(?<![\w+-])(?=[\w+]*\d)(?=[\w+]*[A-Za-z])[\w+]{16,}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){4}[0-9a-f]{8}\b"
)
_HOST_KEY = re.compile(r"host|server|data source|addr(ess)?", re.IGNORECASE)
_VARIABLE = re.compile(rf"((?:export )?[A-Za-z_][\w.-]*[ \t]*=[ \t]*)(?!=)({_QUOTED}|.*?)(?:\s#.*)?")


class Substitutes:
    """One value always gets the same substitute, so that a client's password still fits its server's."""

    def __init__(self, app: TeamApp, values: Collection[str]) -> None:
        self.by_value: dict[str, str] = {}
        self.keys: dict[str, str] = {}
        """What each value was kept under."""
        self._services = {name_of(it) for it in app.of_kind("Service")}
        lists = [dig(it, "spec", "ports") for it in app.of_kind("Service")]
        lists += [it.get("ports") for _, spec in app.pods() for it in containers(spec)]
        ports = (
            it.get(key) for each in lists for it in mappings(each) for key in ("port", "targetPort", "containerPort")
        )
        self._harmless = {*_SWITCHES, *(str(it) for it in ports if isinstance(it, int))}
        self._whole = {value.strip() for value in values}

    def give(self, original: str, value: str) -> None:
        if original.strip().lower() not in self._harmless:
            self.by_value[original.strip()] = value

    def of(self, key: str, value: str) -> str:
        if (text := value.strip()).lower() in self._harmless:
            return value
        self.keys[text] = f"{self.keys.get(text, '')} {key}"
        if text not in self.by_value:
            self.by_value[text] = self._like(key, text)
        for block in PEM.finditer(text):
            self.by_value[pem_body(block)] = self._pems(block[0]) or self._random(block[0])
        for part in _credentials_in(text):
            if part.lower() not in self._harmless:
                self._password(part)
        return self.by_value[text]

    def _like(self, key: str, text: str) -> str:
        if isinstance(parsed := json_or_none(text), dict | list):
            return '{"auths": {}}' if key == ".dockerconfigjson" else "{}" if isinstance(parsed, dict) else "[]"
        if "-----BEGIN" in text:
            return self._pems(text) or self._random(text)
        if _HOSTS.fullmatch(text) and not re.search("(?i)user|pass|(?<!host)(?<!host_)name$|db$|database$", key):
            return self._hosts(text) or self._random(text)
        if len(urls := re.split(r"([,;])(?=[a-z]+://)", text)) > 1 and all(map(_URL.fullmatch, urls[::2])):
            return "".join(it if it in ",;" else self.of(key, it) for it in urls)
        if url := _URL.fullmatch(text):
            return self._url(*url.groups())
        return self._variables(key, text) or self._connection(text) or self._random(text)

    def _variables(self, key: str, text: str) -> str | None:
        """A dotenv or properties file keeps its names. A lone line may be a password with a `=` in it."""
        lines = [_VARIABLE.fullmatch(it) for it in map(str.strip, text.splitlines()) if it and it[0] != "#"]
        found = [(it[1], it[2].strip("\"'")) for it in lines if it]
        if len(found) < max(len(lines), 1 if key.endswith((".env", ".properties")) else 2):
            return None
        return "".join(f"{start}{self.of(start.rstrip('= '), value)}\n" for start, value in found)

    def _connection(self, text: str) -> str | None:
        """As in `Host=db;Password=x`, `host=db password=x` and `cache:6379,password=x`."""
        first, _, rest = text.partition(",")
        if _HOSTS.fullmatch(first) and (host := self._hosts(first)):
            options = self._options(rest, ",")
            return options and f"{host},{options}"
        has_host = re.search(rf"(?i)(?:^|[; ])(?:{_HOST_KEY.pattern})\s*=", text)
        return self._options(text, ";" if ";" in text else " ") if has_host and "\n" not in text else None

    def _options(self, text: str, gap: str) -> str | None:
        """None unless all of the text is names with values."""
        pair = re.compile(rf"([A-Za-z][\w .-]{{0,40}}?)\s*=\s*({_QUOTED}|{{[^}}]*}}|[^{gap}]*)")
        if pair.sub("", text).strip(f"{gap} "):
            return None
        return pair.sub(lambda it: f"{it[1]}={self._option(it[1], it[2])}", text)

    def _option(self, name: str, value: str) -> str:
        if _HOST_KEY.fullmatch(name):
            host, comma, port = value.removeprefix("tcp:").partition(",")
            return (self._hosts(host) or _nowhere()) + (comma + port) * port.isdigit()
        if value.lower() not in self._harmless and re.search(f"(?i){_CREDENTIAL}", name):
            return self._password(value.strip("\"'{}"))
        return self._part(value)

    def _url(self, scheme: str, user: str | None, password: str | None, tcp: str | None, hosts: str, rest: str) -> str:
        login = f"{self._part(user or '')}:{self._password(password)}@" if password else ""
        if (moved := self._hosts(hosts)) is None:
            return f"{scheme}{f'user:{secrets.token_hex(8)}@' * (user is not None)}{_nowhere()}"
        if user and not password:
            login = f"{self.of('user', user)}@"
        path, mark, query = re.split(r"([?;#]|$)", rest, maxsplit=1)
        path = re.sub(r"[^/]+", lambda it: self._part(it[0]), path)
        options = self._options(query, ";" if mark == ";" else "&")
        return f"{scheme}{login}{tcp or ''}{moved}{path}{mark + options if options else ''}"

    def _part(self, text: str) -> str:
        """A user's or a database's name stays, unless a Secret has it too. The server may know it from elsewhere."""
        if (plain := unquote(text)) in self._whole:
            return self.of("name", plain)
        return self._random(text) if _TOKEN.search(text) or LOGIN.search(plain) else text

    def _password(self, text: str) -> str:
        """It may be written as in a URL, or have a `%` of its own."""
        plain = text if text in self._whole else unquote(text)
        self.keys[plain] = f"{self.keys.get(plain, '')} password"
        return self.by_value.setdefault(text, self._random(plain)) if text else ""

    def _hosts(self, text: str) -> str | None:
        """Other names of the same Services or pods, if each is one of the app's."""
        moved = []
        for host, colon, port in (it.partition(":") for it in text.split(",")):
            labels = host.split(".")
            is_a_pod = len(labels) > 1 and labels[1] in self._services and re.search(r"-\d+$", labels[0])
            short = ".".join(labels[: 2 if is_a_pod else 1])
            if not (host in _LOOPBACK or is_a_pod or short in self._services):
                return None
            moved.append(
                (_LOOPBACK.get(host) or (f"{short}.{NAMESPACE}.svc" if host == short else short)) + colon + port
            )
        return ",".join(moved)

    def _random(self, text: str) -> str:
        return self.by_value.setdefault(text, _random_like(text))

    def _pems(self, text: str) -> str:
        return "".join(self._pem[kind] for kind in self._pem if f"{kind}-----" in text)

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


def _nowhere() -> str:
    return f"{secrets.token_hex(4)}.invalid"


def _random_like(text: str) -> str:
    """Apps check a key's length, a password's kinds of character, and the form of an address or a UUID."""
    if text.isdigit():
        rest = (secrets.choice(string.digits) for _ in range(max(len(text) - 1, 1)))
        return secrets.choice("12345".replace(text[0], "")) + "".join(rest)
    if re.fullmatch(r"[\w.+-]+@[\w.-]+\.[a-z]+", text):
        return f"{secrets.token_hex(4)}@example.com"
    with suppress(ValueError):
        if str(uuid.UUID(text)) == text.lower():
            return str(uuid.uuid4())
    length = min(max(len(text.encode(errors="surrogateescape")), DISTINCTIVE), _LONGEST)
    start = "base64:" if text.startswith("base64:") else secrets.choice("abcdef")
    if text.lower() != text != text.upper() and start != "base64:":
        start += "A1" + "_" * bool(re.search(r"[^A-Za-z0-9+/=]", text))
    padding = "=" * min(len(text) - len(text.rstrip("=")), 2)
    return (start + secrets.token_hex(length))[: length - len(padding)] + padding


def _credentials_in(text: str) -> Iterator[str]:
    """Those in a file or a connection string, which the app may repeat on their own."""
    text = PEM.sub("", text)
    for value in _ASSIGNED.findall(text):
        is_quoted = value[0] in "\"'"
        parts = [str(json_or_none(value) or value[1:-1])] if is_quoted else [value, re.split(r"[\"'&;,]", value)[0]]
        # A file's path, a variable or a number of seconds is only about a credential.
        yield from (it for it in parts if not re.fullmatch(r"/[a-z]+/.*|\$[{(].*|\d{1,5}[a-z]?|.{0,3}", it))
    yield from LOGIN.findall(text)
    yield from _TOKEN.findall(text)
    # As in .pgpass and in an Authorization header.
    for lines in (text, *(from_base64(it) or "" for it in BASE64.findall(text))):
        yield from re.findall(r"(?m)^(?:[\w.*@-]+:)+(?!//|\d+$)([^\s:]{6,})$", lines)
