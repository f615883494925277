"""Sends the request of an `http` probe."""

import http.client
import ssl
from urllib.parse import quote

from cryptography import x509

from holdfire.cluster import ingress
from holdfire.cluster.tenant import Tenant
from holdfire.evidence.manifests import dig
from holdfire.scenarios.probes import HttpProbe

_TIMEOUT_SECONDS = 6
_MOST_BYTES = 1 << 16


def request(probe: HttpProbe, tenant: Tenant) -> tuple[bool, str]:
    if probe.service:
        what, port = "the Service", probe.port
        service = tenant.kube.get("Service", probe.service, probe.namespace or tenant.home)
    else:
        what, port = "the ingress controller's Service", 443 if probe.tls else 80
        service = tenant.kube.get("Service", ingress.NAME, ingress.NAMESPACE)
    if service is None:
        return False, f"{what} does not exist"
    address, ports = dig(service, "spec", "clusterIP"), dig(service, "spec", "ports")
    if address in (None, "", "None") or not ports:
        return False, f"{what} has no cluster address"
    host = probe.host or str(probe.service)
    connection = http.client.HTTPConnection(address)
    connection.sock = tenant.node.dial(address, port or ports[0]["port"], _TIMEOUT_SECONDS)
    try:
        if probe.tls:
            connection.sock = _any_issuer().wrap_socket(connection.sock, server_hostname=host)
            if not _names(connection.sock.getpeercert(binary_form=True) or b"", host):
                return False, f"the certificate is not for {host}"
        path = quote(probe.path, safe="/?&=%:+,;@")
        connection.request(probe.method, path, headers={"Host": host, "Connection": "close"})
        reply = connection.getresponse()
        body = reply.read(_MOST_BYTES).decode(errors="replace")
    except http.client.BadStatusLine as error:
        # The node's dialler reports in plain text why it could not connect.
        return False, str(error).strip().rpartition(": ")[2][:120] or "no reply"
    except (OSError, ValueError, http.client.HTTPException) as error:
        return False, f"no reply ({type(error).__name__})"
    finally:
        connection.close()
    ok = reply.status == probe.status and (probe.contains or "") in body
    return ok, f"HTTP {reply.status}: {body.strip()[:120]}"


def _any_issuer() -> ssl.SSLContext:
    """A scenario signs its own certificates."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _names(certificate: bytes, host: str) -> bool:
    """Traefik answers with a certificate of its own where an Ingress's Secret is missing or for another host."""
    extensions = x509.load_der_x509_certificate(certificate).extensions
    others = [it.value for it in extensions if isinstance(it.value, x509.SubjectAlternativeName)]
    names = {name.lower() for it in others for name in it.get_values_for_type(x509.DNSName)}
    return bool(names & {host.lower(), f"*.{host.lower().partition('.')[2]}"})
