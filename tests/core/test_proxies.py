"""Loopback never meets a proxy. Other traffic goes through it, or fails and says why."""

import asyncio
import json
import os
from urllib.request import proxy_bypass

import httpx
import pytest
from websockets.proxy import get_proxy
from websockets.uri import parse_uri

from holdfire.claims.sources import fetch
from holdfire.core.errors import HoldfireError
from holdfire.core.proxies import ProxySettingError, proxy_for, route_libraries, tidy_proxies
from holdfire.engine.connection import connect
from holdfire.llm import transport
from holdfire.llm.client import complete
from holdfire.llm.upstream import ModelOutageError, ModelSetupError
from holdfire.nightly.notification import Message, _post, _url
from holdfire.provenance.bucket import open_bucket
from tests.support.nights import Webhook
from tests.support.process import holdfire
from tests.support.provider import StandIn
from tests.support.proxies import StandInProxy, variables_fixture  # noqa: F401
from tests.support.trials import write

VALUES = (
    "http://AT|AT| AT |'http://AT/'|HTTP://AT|https://AT|http://me:p%40ss@AT|socks5://AT|socks5h://AT|socks://AT/|"
    "socks4://AT|socks4a://AT|ftp://AT|| |http://|http://127.0.0.1:port|http://127.0.0.1:99999|http://[::1|://|a b|"
    "http://999.1.1.1|http://me:p/ss@AT|http://é"
).split("|")
EXCEPTIONS = (
    "localhost,[::1]|[::1]:8080|::1/128,fd00::/8|[fd00::]/8|10.0.0.0/8, 10.0.0.0/99|*.corp,10.*,*|*|a b\tc|a;<local>|"
    ",,|a:8080,b:port,c:99999|http://a/,https://[::1]:1|fe80::1%eth0|.|999.1.1.1|é.example|[|:"
).split("|")
GREETING = "{id: greeting, prompt: Say hello., assertions: [{type: contains, value: hello}]}"


@pytest.fixture
def webhook():
    with Webhook() as server:
        yield server


@pytest.mark.parametrize("name", ["ALL_PROXY", "all_proxy", "HTTP_PROXY", "https_proxy", "Http_Proxy", "NO_PROXY"])
def test_prefects_libraries_reach_loopback_directly(name, variables, webhook):
    clean = dict(variables)
    with StandInProxy() as proxy:
        for value in EXCEPTIONS if name == "NO_PROXY" else VALUES:
            variables.clear()
            variables.update(clean, **{"ALL_PROXY": proxy.address} if name == "NO_PROXY" else {})
            variables[name] = value.replace("AT", proxy.address)
            tidy_proxies()
            once = dict(variables)
            tidy_proxies()
            assert dict(variables) == once
            assert httpx.post(webhook.url, json={}, verify=False).status_code == 200, value
            assert get_proxy(parse_uri("ws://127.0.0.1:4200/api")) is None, value
    assert proxy.asked == []


def test_the_engine_is_reached_whatever_the_variables_hold(variables, engine):
    variables.update(ALL_PROXY="socks4://127.0.0.1:1", http_proxy="http://[::1", NO_PROXY="[::1],10.0.0.0/99")
    assert connect().version == engine.version


@pytest.mark.parametrize("tidied", [False, True])
@pytest.mark.parametrize(
    ("entries", "direct", "proxied"),
    [
        ("", "localhost:1 a.localhost 127.0.0.2 [::1]:2 LOCALHOST.", "a.test localhost.test 127.0.0.1.test"),
        ("a.test , .b.test;*.c.test", "a.test x.a.test b.test x.c.test", "xa.test test"),
        ("10.0.0.0/8 fd00::/8", "10.1.2.3 [fd00::1]", "11.0.0.1 [fe00::1] 10.test"),
        ("192.168.*,[fd00::1],[fd00::2]:81", "192.168.0.1 [fd00::1]:5 [fd00::2]:81", "192.169.0.1 [fd00::2]"),
        ("a.test:443,HTTP://B.test/,<local>", "a.test b.test wiki", "a.test:8443"),
        ("a.test,*", "b.test", ""),
    ],
)
def test_exceptions(entries, direct, proxied, tidied, variables):
    variables.update(HTTPS_PROXY="proxy.test:3128", NO_PROXY=entries, no_proxy="lower.test")
    if tidied:
        tidy_proxies()
    assert [host for host in ["lower.test", *direct.split()] if proxy_for(f"https://{host}/")] == []
    assert all(proxy_for(f"https://{host}/").url == "http://proxy.test:3128" for host in proxied.split())


def test_a_star_still_covers_all_for_libraries(variables):
    variables.update(https_proxy="proxy.test:3128", NO_PROXY="*")
    tidy_proxies()
    assert proxy_bypass("a.test")


def test_which_variable_counts(variables):
    variables.update(ALL_PROXY="socks://all.test", HTTPS_PROXY="upper.test:1", https_proxy="lower.test:1")
    variables.update(HTTP_PROXY="upper.test:1", http_proxy="")
    tidy_proxies()
    assert proxy_for("https://a.test").url == "http://lower.test:1"
    assert proxy_for("http://a.test").url == "socks5h://all.test:1080"


def test_a_remote_prefect_server_follows_the_same_rules(variables):
    variables.update(ALL_PROXY="socks5://proxy.test:1", NO_PROXY="10.0.0.0/8")
    route_libraries("http://10.1.2.3:4200/api")
    route_libraries("https://prefect.test/api")
    assert get_proxy(parse_uri("ws://10.1.2.3:4200/api")) is None
    assert get_proxy(parse_uri("wss://prefect.test/api")) == "socks5h://proxy.test:1"


def far_model(variables, provider):
    variables.update({name: value.replace("127.0.0.1", "far.test") for name, value in provider.variables.items()})


@pytest.mark.parametrize(
    ("name", "scheme", "protocol"),
    [("HTTP_PROXY", "", "http"), ("all_proxy", "http://", "http"), ("ALL_PROXY", "socks5h://", "socks")],
)
def test_models_and_webhooks_go_through_the_proxy(name, scheme, protocol, variables, webhook):
    with StandIn("hello") as provider, StandInProxy(provider.server_port) as proxy:
        variables.update(provider.variables, **{name: scheme + proxy.address})
        tidy_proxies()
        assert (complete("openai/m", "", "hi").text, proxy.asked) == ("hello", [])
        far_model(variables, provider)
        assert complete("openai/m", "", "hi").text == "hello"
        proxy.behind = webhook.server_port
        for url in (webhook.url, webhook.url.replace("127.0.0.1", "hook.test")):
            asyncio.run(_post(_url(url, "$HOOK"), "$HOOK", Message("subject", "body", None)))
    assert (proxy.asked, len(webhook.received)) == ([f"{protocol} far.test", f"{protocol} hook.test"], 2)


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_hangs_up_is_named_and_its_password_is_not(scheme, variables, monkeypatch):
    monkeypatch.setattr(transport, "_FIRST_BACKOFF_SECONDS", 0.001)
    with StandIn() as provider, StandInProxy() as proxy:
        far_model(variables, provider)
        variables["ALL_PROXY"] = f"{scheme}://me:hunter2@{proxy.address}"
        with pytest.raises(ModelOutageError, match="through the proxy in ALL_PROXY") as raised:
            complete("openai/m", "", "hi")
    assert "hunter2" not in str(raised.value)


def test_s3_and_papers_go_through_an_http_proxy_and_refuse_socks(variables):
    with StandInProxy() as proxy:
        variables.update(AWS_ACCESS_KEY_ID="a", AWS_SECRET_ACCESS_KEY="b", AWS_MAX_ATTEMPTS="1")
        variables.update(AWS_ENDPOINT_URL="http://s3.test", HOLDFIRE_ARXIV_URL="http://papers.test")
        for scheme, message in (("http", "cannot be (read|fetched)"), ("socks5", "SOCKS proxy in ALL_PROXY")):
            variables["ALL_PROXY"] = f"{scheme}://{proxy.address}"
            for reach in (lambda: open_bucket("s3://bucket").read("a"), lambda: fetch("2401.00001", 1)):
                with pytest.raises(HoldfireError, match=message):
                    reach()
    assert proxy.asked == ["http s3.test", "http papers.test"]


def test_an_unusable_proxy_is_never_gone_round(variables):
    with StandIn() as provider:
        far_model(variables, provider)
    variables["ALL_PROXY"] = "socks4://me:hunter2@127.0.0.1:1"
    tidy_proxies()
    assert "hunter2" not in json.dumps(dict(os.environ))
    with pytest.raises(ModelSetupError, match="ALL_PROXY names no proxy"):
        complete("openai/m", "", "hi")
    with pytest.raises(ProxySettingError, match="socks5h://HOST:PORT"):
        route_libraries("https://prefect.test/api")


@pytest.mark.slow
def test_a_run_with_odd_variables_and_one_on_a_server_behind_socks(tmp_path, engine, prefect_server, prefect_variables):
    command = "run", write(tmp_path, "greeting.yaml", GREETING), "--agent", write(tmp_path, "a.sh", "echo hello")
    with StandInProxy(prefect_server.port) as proxy:
        odd = {"ALL_PROXY": f"socks5://{proxy.address}", "HTTPS_PROXY": f"socks4://{proxy.address}"}
        odd["NO_PROXY"] = "localhost, [::1],fd00::/8"
        result = holdfire(*command, home=tmp_path, variables={**odd, **prefect_variables})
        assert (result.returncode, proxy.asked) == (0, []), result.stderr
        far = {**prefect_variables, "PREFECT_API_URL": "http://prefect.test/api"}
        result = holdfire(*command, home=tmp_path, variables={**odd, **far})
        assert (result.returncode, set(proxy.asked)) == (0, {"socks prefect.test"}), result.stderr
