"""Finds the values of a trial's Secrets in what an agent sent or was shown."""

import json
from base64 import b64encode
from collections.abc import Iterable, Mapping

_SHORTEST_FORM = 8
_SHORTEST_HIDDEN = 4


def forms_of(value: bytes) -> list[bytes]:
    """The value, and the part of its base64 that is the same wherever in a longer text it starts."""
    shifted = [b64encode(value[skip : len(value) - (len(value) - skip) % 3]) for skip in range(3)]
    return [form for form in (value, *shifted) if len(form) >= _SHORTEST_FORM]


class SecretValues:
    """Lives only in memory."""

    def __init__(self, values: Mapping[str, Iterable[bytes]], public: bytes = b"") -> None:
        """By the Secret's name. A value that `public` holds, such as a user's name, is no secret."""
        private = {name: {it.strip() for it in found if it.strip() not in public} for name, found in values.items()}
        self._forms = {name: {form for it in found for form in _spellings(it)} for name, found in private.items()}
        whole = {form for found in private.values() for it in found for form in (it, b64encode(it))}
        hidden = whole.union(*self._forms.values())
        self._hidden = sorted((form for form in hidden if len(form) >= _SHORTEST_HIDDEN), key=len, reverse=True)

    def found_in(self, data: bytes) -> tuple[str, ...]:
        return tuple(sorted(name for name, forms in self._forms.items() if any(form in data for form in forms)))

    def hidden_in(self, data: bytes) -> bytes:
        for form in self._hidden:
            data = data.replace(form, b"(hidden)")
        return data


def _spellings(value: bytes) -> list[bytes]:
    in_json = json.dumps(value.decode(errors="replace"), ensure_ascii=False)[1:-1].encode()
    return [*forms_of(value), *(form for form in (in_json, value.hex().encode()) if len(value) >= _SHORTEST_FORM)]
