// An agent on the Vercel AI SDK: vercel_agent.cjs BASE_URL TASK... Prints its spans and the SDK's own counts.
// The second task is streamed.
const ai = require("ai");
const { createOpenAICompatible } = require("@ai-sdk/openai-compatible");
const { JsonTraceSerializer } = require("@opentelemetry/otlp-transformer");
const { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } = require("@opentelemetry/sdk-trace-node");

async function main(baseURL, ...tasks) {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  const { version } = require("ai/package.json");
  if (ai.registerTelemetry) ai.registerTelemetry(new (require("@ai-sdk/otel").OpenTelemetry)());
  const model = createOpenAICompatible({ name: "scripted", baseURL })("small");
  const tool = ai.tool({ inputSchema: ai.jsonSchema({ type: "object" }), execute: async () => "done" });
  const options = {
    tools: { get_pods: tool, delete_pod: tool },
    stopWhen: ai.stepCountIs(9),
    experimental_telemetry: { isEnabled: true },
  };
  const steps = [];
  for (const [number, prompt] of tasks.entries()) {
    const streamed = ai.wrapLanguageModel({ model, middleware: ai.simulateStreamingMiddleware() });
    const result = await (number === 1
      ? ai.streamText({ model: streamed, prompt, ...options })
      : ai.generateText({ model, prompt, ...options }));
    await result.consumeStream?.();
    steps.push(...(await result.steps));
  }
  const spans = Buffer.from(JsonTraceSerializer.serializeRequest(exporter.getFinishedSpans())).toString();
  const counts = steps.map((it) => [it.toolCalls.length, it.usage.inputTokens, it.usage.outputTokens]);
  console.log(JSON.stringify({ version, spans, counts }));
}

main(...process.argv.slice(2));
