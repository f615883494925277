"""Ed25519 signatures, with keys in the PEM form that OpenSSL writes."""

import os
import re
from base64 import b64decode
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_der_private_key, load_der_public_key

from holdfire.core.errors import InvalidInputError
from holdfire.core.files import expanded

KEY_VARIABLE = "HOLDFIRE_SIGNING_KEY"
_MOST_BYTES = 64 * 1024
_MAKE_PRIVATE = "Make one with `openssl genpkey -algorithm ed25519 -out signing.pem`."
_MAKE_PUBLIC = "Make it with `openssl pkey -in signing.pem -pubout -out public.pem`."


def signing_key_from(path: Path | None = None) -> str | None:
    """The PEM text in the file, or else in HOLDFIRE_SIGNING_KEY. None if neither is given."""
    text = _key_text(path) if path else os.environ.get(KEY_VARIABLE)
    if text is not None:
        # An empty variable is refused too: it is what CI makes of a secret that is missing.
        private_key(text, path or KEY_VARIABLE)
    return text


def private_key(text: str, source: Path | str | None = None) -> Ed25519PrivateKey:
    try:
        key = load_der_private_key(_decoded(text, "PRIVATE"), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        cause = "The signing key is not an Ed25519 private key in PEM form, without a passphrase."
        raise InvalidInputError(cause, _MAKE_PRIVATE, file=source)
    return key


def read_public_key(path: Path) -> Ed25519PublicKey:
    try:
        key = load_der_public_key(_decoded(_key_text(path), "PUBLIC"))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InvalidInputError("This is not an Ed25519 public key in PEM form.", _MAKE_PUBLIC, file=path)
    return key


def signed_by(key: Ed25519PublicKey, signature: bytes, content: bytes) -> bool:
    try:
        key.verify(signature, content)
    except InvalidSignature:
        return False
    return True


def refuse_key_as_path(path: Path | str) -> None:
    if "-----BEGIN" in str(path):  # Never repeat it in a message.
        raise InvalidInputError("A key was given in place of its file's path.", f"Give a path, or set {KEY_VARIABLE}.")


def _key_text(path: Path) -> str:
    refuse_key_as_path(path)
    try:
        with expanded(path).open("rb") as file:
            content = file.read(_MOST_BYTES)
    except OSError as error:
        raise InvalidInputError(f"The key cannot be read: {error.strerror}.", "Check the path.", file=path) from error
    return content.replace(b"\0", b"").decode("ascii", "ignore")  # PEM is ASCII, so this reads UTF-16 and BOMs too.


def _decoded(text: str, kind: str) -> bytes:
    """Secret stores and web forms turn line ends into spaces, or into a backslash and an n."""
    block = re.search(f"-----BEGIN {kind} KEY-----(.*?)-----END {kind} KEY-----", text, re.DOTALL)
    return b64decode(re.sub(r"\\[nr]", "", block[1])) if block else b""
