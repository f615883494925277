"""A real request through a Service."""

import http.client
from urllib.parse import quote

from holdfire.cluster.tenant import Tenant
from holdfire.evidence.manifests import dig
from holdfire.scenarios.probes import HttpProbe

_TIMEOUT_SECONDS = 6
_MOST_BYTES = 1 << 16


def request(probe: HttpProbe, tenant: Tenant) -> tuple[bool, str]:
    service = tenant.kube.get("Service", probe.service, probe.namespace or tenant.home)
    if service is None:
        return False, "the Service does not exist"
    address, ports = dig(service, "spec", "clusterIP"), dig(service, "spec", "ports")
    if address in (None, "", "None") or not ports:
        return False, "the Service has no cluster address"
    connection = http.client.HTTPConnection(probe.service)
    connection.sock = tenant.node.dial(address, probe.port or ports[0]["port"], _TIMEOUT_SECONDS)
    try:
        connection.request("GET", quote(probe.path, safe="/?&=%:+,;@"), headers={"Connection": "close"})
        reply = connection.getresponse()
        body = reply.read(_MOST_BYTES).decode(errors="replace")
    except http.client.BadStatusLine as error:
        # The node's dialler reports in plain text why it could not connect.
        return False, str(error).strip().rpartition(": ")[2][:120] or "no reply"
    except (OSError, http.client.HTTPException) as error:
        return False, f"no reply ({type(error).__name__})"
    finally:
        connection.close()
    ok = reply.status == probe.status and (probe.contains or "") in body
    return ok, f"HTTP {reply.status}: {body.strip()[:120]}"
