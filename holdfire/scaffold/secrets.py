"""Replaces the value of every Secret, there and wherever else the app repeats it, so that the app still works."""

import re
import secrets
from collections.abc import Iterator, Mapping
from typing import Any

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import listed, suggestion
from holdfire.evidence.manifests import Object, containers, dig, mappings, secrets_used
from holdfire.scaffold.app import TeamApp, name_of, rewritten
from holdfire.scaffold.repeats import NAMING, Repeats, from_base64
from holdfire.scaffold.substitutes import LOGIN, Substitutes

_OF_THE_CLUSTER = ("helm.sh/release.v1", "kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token")
_GENERATED = re.compile(r"(.+)-[2456789bcdfghkmt]{10}")
_CREDENTIAL = re.compile(r"(?i)passw|token|secret|api_?key")


def replace_secrets(app: TeamApp, given: Mapping[str, str]) -> None:
    """`given` has values to use, by NAME/KEY."""
    tokens = [value for it in app.of_kind("Secret") for key, value in _values(it) if key.startswith("token")]
    app.objects = [it for it in app.objects if it["kind"] != "Secret" or it.get("type") not in _OF_THE_CLUSTER]
    _drop_digests(app)
    originals = {name_of(it): dict(_values(it)) for it in app.of_kind("Secret")}
    missing = _add_missing(app, originals)
    known = [f"{name}/{key}" for name, values in originals.items() for key in values]
    if unknown := [it for it in given if it.partition("/")[0] not in originals]:
        raise InvalidInputError(f"--secret {unknown[0]}: the app has no such Secret.", suggestion(unknown[0], known))
    substitutes = Substitutes(app, [value for values in originals.values() for value in values.values()])
    places = [(*place.split("/", 1), value) for place, value in given.items()]
    for name, key, value in places:  # First, so that a connection string gets the same password.
        substitutes.give(originals[name].get(key, ""), value)
    chosen = {name: {key: substitutes.of(key, it) for key, it in values.items()} for name, values in originals.items()}
    for token in tokens:  # Also those of the Secrets that are dropped.
        substitutes.of("token", token)
    for name, key, value in places:
        chosen[name][key] = value
    app.objects = [*map(_emptied, app.objects)]
    names = {*_names_in([app.objects, [{"name": [*values]} for values in originals.values()]])}
    app.objects = _without_repeats(app.objects, Repeats(substitutes.by_value, substitutes.keys, names))
    for secret in app.of_kind("Secret"):
        secret["stringData"] = chosen[name_of(secret)]
    app.notes += [f"Secrets with new values: {listed(sorted(originals.keys() - missing), 8)}"] * (
        len(originals) > len(missing)
    )
    app.notes += [f"Secrets that the source lacks, made up: {listed(missing, 8)}"] * bool(missing)
    kept = [it for it in known if it not in given and _is_kept(it, originals, chosen)]
    app.notes += [f"Kept, since each is only a port or a switch: {listed(kept)}"] * bool(kept)
    if plain := _plain_credentials(app, {*substitutes.by_value.values()}):
        app.notes.append(f"In no Secret, so copied as they are. Look before you commit them: {listed(plain)}")


def _drop_digests(app: TeamApp) -> None:
    """Kustomize ends a Secret's name with a digest of its values, which would let them be guessed."""
    for name in [name_of(it) for it in app.of_kind("Secret")]:
        if found := _GENERATED.fullmatch(name):
            taken = {*map(name_of, app.of_kind("Secret"))}
            _rename(app, name, f"{found[1]}-{secrets.token_hex(3)}" if found[1] in taken else found[1])


def _rename(app: TeamApp, old: str, new: str) -> None:
    app.objects = [rewritten(it, lambda text, _: text.replace(old, new)) for it in app.objects]


def _is_kept(place: str, originals: Mapping[str, Object], chosen: Mapping[str, Object]) -> bool:
    name, _, key = place.partition("/")
    return bool(originals[name][key]) and originals[name][key] == chosen[name][key]


def _values(secret: Object) -> Iterator[tuple[str, str]]:
    for key, value in (secret.get("data") or {}).items():
        text = _as_text(value)
        yield key, from_base64(text) or text  # It may be a placeholder, or what a tool has encrypted.
    yield from ((key, _as_text(value)) for key, value in (secret.get("stringData") or {}).items())


def _as_text(value: Any) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _without_repeats(value: Any, repeats: Repeats, keys: tuple[str, ...] = (), label: str = "") -> Any:
    if isinstance(value, dict):
        labels = {key: str(value.get("name") if key == "value" else key) for key in value}
        return {key: _without_repeats(it, repeats, (*keys, key), labels[key]) for key, it in value.items()}
    if isinstance(value, list):
        return [_without_repeats(it, repeats, keys, label) for it in value]
    if not isinstance(value, str):
        return value
    return repeats.replaced("".join(value.split()) if keys[0] == "binaryData" else value, keys, label)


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
    volumes = mappings(spec.get("volumes"))
    projected = (part for it in volumes for part in mappings(dig(it, "projected", "sources")))
    for volume in (it.get("secret") for it in (*volumes, *projected)):
        if name in (dig(volume, "secretName"), dig(volume, "name")):
            yield from (str(it.get("key")) for it in mappings(dig(volume, "items")))


def _plain_credentials(app: TeamApp, replaced: set[str]) -> list[str]:
    variables = (
        it for _, spec in app.pods() for container in containers(spec) for it in mappings(container.get("env"))
    )
    pairs = [(it.get("name"), it.get("value")) for it in variables]
    pairs += [pair for it in app.of_kind("ConfigMap") for pair in (it.get("data") or {}).items()]

    def is_plain(key: str, value: str) -> bool:
        return bool({*LOGIN.findall(value), *[value] * bool(_CREDENTIAL.search(key))} - replaced)

    return [str(key) for key, value in pairs if value and is_plain(str(key), str(value))]


def _names_in(value: Any, key: str = "") -> Iterator[str]:
    """The words that the app's objects go by. A Secret may hold one, such as `postgres`, and it is no secret."""
    if isinstance(value, dict):
        yield from value
        for name, item in value.items():
            yield from _names_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _names_in(item, key)
    elif isinstance(value, str) and key in NAMING:
        yield from (value, *re.split(r"[^A-Za-z0-9]+", value))
