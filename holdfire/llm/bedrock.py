"""Bedrock's requests are signed, with whatever credentials boto3 finds on the host."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import boto3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.exceptions import BotoCoreError, ClientError

from holdfire.llm.errors import ModelOutageError, ModelSetupError
from holdfire.llm.names import Provider
from holdfire.llm.upstream import Upstream


@dataclass(frozen=True)
class SigningUpstream(Upstream):
    region: str = ""
    credentials: Any = field(default=None, repr=False)
    _used: set[str] = field(default_factory=set, repr=False)

    def secrets(self) -> list[str]:
        return [*self._used, *super().secrets()]

    async def authorize(self, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
        try:
            frozen = await asyncio.to_thread(self.credentials.get_frozen_credentials)  # A refresh blocks.
        except (BotoCoreError, ClientError) as error:
            raise ModelOutageError(f"the AWS credentials could not be refreshed: {error}") from error
        self._used.update(filter(None, (frozen.access_key, frozen.secret_key, frozen.token)))
        request = AWSRequest("POST", url, dict(headers), body)
        SigV4Auth(frozen, "bedrock", self.region).add_auth(request)
        return dict(request.headers)


def bedrock_upstream(address: str, key: str, headers: Mapping[str, str]) -> Upstream:
    try:
        session = boto3.Session()
        region = os.environ.get("AWS_REGION") or session.region_name
        if not region:
            raise ModelSetupError("The bedrock provider has no region.", "Set AWS_REGION on the host.")
        address = address or f"https://bedrock-runtime.{region}.amazonaws.com"
        if key:
            return Upstream(Provider.BEDROCK, address, key, headers)
        credentials = session.get_credentials()
    except (BotoCoreError, ClientError) as error:
        raise ModelSetupError(f"The AWS settings cannot be used: {error}", "Check AWS_PROFILE.") from error
    if credentials is None:
        raise ModelSetupError(
            "The bedrock provider has no credentials.",
            "On the host, set AWS_PROFILE, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_BEARER_TOKEN_BEDROCK.",
        )
    return SigningUpstream(Provider.BEDROCK, address, region=region, credentials=credentials)
