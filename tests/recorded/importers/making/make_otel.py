"""An agent on OpenAI's client, traced by OpenTelemetry's instrumentation, by OpenInference's, and by both at once."""

import base64
import json
import os
import sys
from importlib.metadata import version

import model_server
from common import save, save_counts
from google.protobuf.json_format import MessageToDict
from openai import OpenAI
from openinference.instrumentation import OITracer, TraceConfig
from openinference.instrumentation.openai import OpenAIInstrumentor as OpenInference
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor as GenAi
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

dialect = sys.argv[1]
os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "no_content" if dialect == "bare" else "span_only"
exporter, provider = InMemorySpanExporter(), TracerProvider(resource=Resource({"service.name": "on-call"}))
provider.add_span_processor(SimpleSpanProcessor(exporter))
tracer = provider.get_tracer("on-call")
inference = OITracer(tracer, TraceConfig())
if dialect != "openinference":
    GenAi().instrument(tracer_provider=provider)
if dialect in ("openinference", "nested"):
    OpenInference().instrument(tracer_provider=provider)
client, usages = OpenAI(base_url=model_server.start(), api_key="none"), []


def execute(call):
    if dialect == "openinference":
        tool = inference.tool(name=call.function.name, description="A tool.")(lambda namespace: "done")
        return tool(**json.loads(call.function.arguments))
    about = {"operation.name": "execute_tool", "tool.name": call.function.name, "tool.call.id": call.id}
    with tracer.start_as_current_span("execute_tool", attributes={f"gen_ai.{key}": it for key, it in about.items()}):
        return "done"


def resolved(task):
    messages = [{"role": "user", "content": task}]
    while True:
        reply = client.chat.completions.create(model="small", messages=messages)
        usages.append(reply.usage)
        if not (message := reply.choices[0].message).tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            content = "done" if dialect == "bare" else execute(call)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": content})


def envelope(spans):
    """OTLP/JSON differs from protobuf's own JSON in its hex ids."""
    request = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
    for span in (it for batch in request["resourceSpans"] for scope in batch["scopeSpans"] for it in scope["spans"]):
        span |= {key: base64.b64decode(span[key]).hex() for key in ("traceId", "spanId", "parentSpanId") if key in span}
    return json.dumps(request)


for task in model_server.PLANS:
    if dialect == "openinference":
        inference.agent(resolved)(task)
    else:
        with tracer.start_as_current_span("invoke_agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
            resolved(task)

spans, name = exporter.get_finished_spans(), f"otel-{dialect}.json"
if dialect == "nested":  # With base64 ids and named enums, as protobuf writes them.
    save(name, json.dumps(MessageToDict(encode_spans(spans))))
else:  # In batches that split the traces, as the Collector's file exporter writes them.
    save(name, "\n".join(envelope(spans[at : at + 4]) for at in range(0, len(spans), 4)))
packages = ("opentelemetry-sdk", "opentelemetry-instrumentation-openai-v2", "openinference-instrumentation-openai")
save_counts(
    name,
    ", ".join(f"{package} {version(package)}" for package in packages),
    attempts=len({span.context.trace_id for span in spans}),
    calls=None if dialect == "bare" else len(model_server.served),
    input_tokens=sum(usage.prompt_tokens for usage in usages),
    output_tokens=sum(usage.completion_tokens for usage in usages),
)
