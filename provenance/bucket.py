"""A prefix in a bucket, on Amazon S3 or any store that speaks its protocol."""

import hashlib
import re
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, PartialCredentialsError

from holdfire.core.aws import aws_client
from holdfire.core.errors import HoldfireError, InfrastructureError, InvalidInputError
from holdfire.core.text import one_line
from holdfire.provenance.places import Place, checked_name, is_litter

_ADDRESS = re.compile(r"(?i:s3)://([A-Za-z0-9][A-Za-z0-9._-]{1,254})(?:/(.*))?")
_CONFIG = Config(
    connect_timeout=10,
    read_timeout=60,
    retries={"mode": "standard"},
    # Many compatible stores refuse the newer checksums. Each upload carries Content-MD5, which all know.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_CONFLICT_PAUSES = (0.1, 0.5, 2)
_CREDENTIALS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
_OUTAGE = "Check the network, proxy and AWS_ENDPOINT_URL, then give the same command again: what was stored is kept."


class Bucket(Place):
    """The files under one prefix of an S3 bucket."""

    def __init__(self, client: Any, bucket: str, prefix: str) -> None:
        self._client = client
        self._bucket = bucket
        self._prefix = prefix
        self.location = f"s3://{bucket}/{prefix}".removesuffix("/")

    def child(self, name: str) -> "Bucket":
        return Bucket(self._client, self._bucket, f"{self._key(name)}/")

    def read(self, name: str) -> bytes | None:
        with _failing_as(f"{self.location}/{name}", "read"):
            try:
                return bytes(self._client.get_object(Bucket=self._bucket, Key=self._key(name))["Body"].read())
            except self._client.exceptions.NoSuchKey:
                return None

    def write(self, name: str, content: bytes) -> None:
        with _failing_as(f"{self.location}/{name}", "written"):
            self._put(name, content)

    def sizes(self, prefix: str = "") -> dict[str, int]:
        with _failing_as(self.location, "listed"):
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + prefix
            )
            found = {it["Key"]: it["Size"] for page in pages for it in page.get("Contents", ())}
        # Consoles make an empty object, whose name ends in a slash, to stand for a folder.
        files = {key: size for key, size in found.items() if not (key.endswith("/") or is_litter(key))}
        return {key.removeprefix(self._prefix): size for key, size in files.items()}

    def _write_if_absent(self, name: str, content: bytes) -> bool:
        with _failing_as(f"{self.location}/{name}", "written"):
            try:
                self._put_unless_there(name, content)
            except ClientError as error:
                if _status(error) == 412:
                    return False
                if _status(error) != 501:
                    raise
                self._put(name, content)  # The store has no conditional writes. The name was free a moment ago.
        return True

    def _put_unless_there(self, name: str, content: bytes) -> None:
        """S3 answers 409 while another request for the key is under way, and boto3 does not try that again."""
        for pause in _CONFLICT_PAUSES:
            try:
                return self._put(name, content, IfNoneMatch="*")
            except ClientError as error:
                if _status(error) != 409:
                    raise
            time.sleep(pause)
        return self._put(name, content, IfNoneMatch="*")

    def _put(self, name: str, content: bytes, **conditions: str) -> None:
        self._client.put_object(
            Bucket=self._bucket,
            Key=self._key(name),
            Body=content,
            ContentMD5=b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode(),
            ContentType=_content_type(name),
            **conditions,
        )

    def _key(self, name: str) -> str:
        return self._prefix + checked_name(name)


def open_bucket(location: str) -> Bucket:
    if (address := _ADDRESS.fullmatch(location)) is None:
        raise InvalidInputError(f"{location!r} names no bucket.", "Write it as s3://BUCKET/PREFIX.")
    prefix = "/".join(part for part in (address[2] or "").split("/") if part)
    try:
        client = aws_client("s3", _CONFIG)
    except (BotoCoreError, ValueError) as error:
        remedy = "Check AWS_PROFILE, AWS_ENDPOINT_URL and the other AWS settings."
        raise HoldfireError(f"{location} cannot be opened: {error}", remedy) from error
    return Bucket(client, address[1], f"{checked_name(prefix)}/" if prefix else "")


def _content_type(name: str) -> str:
    """Pages open in a browser. An agent's own files, under inputs/, are never served as pages."""
    if name.endswith(".html") and not name.startswith("inputs/"):
        return "text/html; charset=utf-8"
    known = {"json": "application/json", "csv": "text/csv", "md": "text/plain", "txt": "text/plain"}
    return known.get(name.rpartition(".")[2], "application/octet-stream")


def _status(error: ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


@contextmanager
def _failing_as(location: str, verb: str) -> Iterator[None]:
    failed = f"{location} cannot be {verb}"
    try:
        yield
    except (NoCredentialsError, PartialCredentialsError) as error:
        raise HoldfireError(f"{failed}: there are no AWS credentials.", _CREDENTIALS) from error
    except ClientError as error:
        answer = error.response.get("Error", {})
        cause = f"{failed}: {one_line(str(answer.get('Message') or 'refused')).rstrip('.')} ({answer.get('Code')})."
        if answer.get("Code") == "NoSuchBucket":
            raise HoldfireError(cause, "Check the bucket's name, or create it.") from error
        if _status(error) in (400, 401, 403):
            remedy = "Check the AWS credentials and region. They need s3:GetObject, s3:PutObject and s3:ListBucket."
            raise HoldfireError(cause, remedy) from error
        raise InfrastructureError(cause, _OUTAGE) from error
    except BotoCoreError as error:
        raise InfrastructureError(f"{failed}: {one_line(str(error))}", _OUTAGE) from error
