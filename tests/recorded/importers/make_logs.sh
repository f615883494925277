#!/bin/sh
# Makes logs/ again by running the real tools: make_logs.sh FOLDER_FOR_THE_TOOLS
# Needs uv, Python 3.12, Node.js 22.19, Chromium, unshare and ip, on x86-64 Linux.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?Give a folder to install the tools in.}"
tools=$(cd "$1" && pwd)

uv venv -q --allow-existing --python 3.12 "$tools/python"
uv pip install -q --python "$tools/python/bin/python" \
  inspect-ai==0.3.298 harbor==0.26.0 mcp==2.4.1 openai==3.76.1 playwright \
  opentelemetry-sdk==1.46.1 opentelemetry-exporter-otlp-proto-common opentelemetry-util-genai==0.4b0 \
  opentelemetry-instrumentation-openai-v2==2.4b0 openinference-instrumentation-openai==0.1.81
# promptfoo's optional packages are very large, and it needs only its database's.
npm install --silent --prefix "$tools/promptfoo" --omit=optional promptfoo@0.121.20 @libsql/linux-x64-gnu@0.5.29
npm install --silent --prefix "$tools/inspector" @modelcontextprotocol/inspector@2.12.0
vercel() {
  npm install --silent --prefix "$tools/$1" "$@" zod@4.6.7 \
    @opentelemetry/sdk-trace-node@2.12.2 @opentelemetry/otlp-transformer@0.223.3
}
vercel ai@5.0.296 @ai-sdk/openai-compatible@1.0.61
vercel ai@6.0.346 @ai-sdk/openai-compatible@2.0.92
vercel ai@7.1.5 @ai-sdk/openai-compatible@3.0.103 @ai-sdk/otel@1.0.185

export PATH="$tools/python/bin:$tools/promptfoo/node_modules/.bin:$tools/inspector/node_modules/.bin:$PATH"
export DO_NOT_TRACK=1 HARBOR_TELEMETRY=0 LITELLM_LOCAL_MODEL_COST_MAP=True
export PROMPTFOO_DISABLE_TELEMETRY=1 PROMPTFOO_DISABLE_UPDATE=1 PROMPTFOO_CONFIG_DIR=.promptfoo

# With loopback only: promptfoo reports even that its telemetry is off.
make() (
  maker=$1
  shift
  cd "$(mktemp -d "$tools/work.XXXXXX")"
  unshare -rn sh -c 'ip link set lo up && exec python "$@"' sh "$here/making/make_$maker.py" "$@"
)

for maker in inspect harbor promptfoo mcp inspector; do make "$maker"; done
for dialect in genai openinference nested bare; do make otel "$dialect"; done
for sdk in "$tools"/ai@*; do make vercel "$sdk"; done
