"""Clients of AWS services, through the user's proxy."""

from typing import Any

import boto3
from botocore.config import Config

from holdfire.core.proxies import http_proxy_for


def aws_client(service: str, config: Config, region: str | None = None) -> Any:
    """Only a client knows its endpoint, which decides on the proxy. boto3 would send loopback through one too."""
    session = boto3.Session(region_name=region)
    direct = session.client(service, config=config.merge(Config(proxies={})))
    proxies = http_proxy_for(direct.meta.endpoint_url)
    return session.client(service, config=config.merge(Config(proxies=proxies))) if proxies else direct
