# Holdfire with its private engine. scripts/container builds and runs it.
ARG BASE=debian:trixie-slim
FROM $BASE
RUN apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
      ca-certificates docker.io git mmdebstrap mount python3-venv socat && rm -rf /var/lib/apt/lists/*

# The host's SSL_CERT_FILE, for a proxy that signs with an authority of its own. It is empty without one.
COPY trusted.pem /tmp/
RUN cat /tmp/trusted.pem >>/etc/ssl/certs/ca-certificates.crt
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
    PATH=/opt/venv/bin:/usr/sbin:/usr/bin HOLDFIRE_CACHE=/var/lib/holdfire/cache LANG=C.UTF-8

# The libraries come first, so that a change to Holdfire alone does not install them again.
COPY pyproject.toml constraints.txt /src/
RUN python3 -m venv /opt/venv && pip install -q --no-cache-dir -c /src/constraints.txt uv && \
    uv pip install -q --no-cache --compile-bytecode --python /opt/venv -c /src/constraints.txt \
      -r /src/pyproject.toml --extra dask
COPY . /src/
RUN pip install -q --no-cache-dir --no-deps /src && cp /src/container/*.sh /opt && rm -r /src
CMD ["bash", "/opt/serve.sh"]
