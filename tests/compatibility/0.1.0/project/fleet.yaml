schema_version: 1
models:
  openai/small:
    base_url: http://127.0.0.1:9/v1
    key_variable: SMALL_KEY
    price: {input: 2, output: 8, cache_read: 0.5}
  openai/large:
    base_url: http://127.0.0.1:9/v1
    price: {input: 10, output: 40}
judge: {model: openai/large}
budget: {steps: 1000, tokens: 1000000, cost_usd: 5, seconds: 3600}
agents:
  modelled:
    bundled: llm
    models: [openai/small]
    environment: {LLM_MAX_STEPS: "10"}
    suites: [suite]
    limits: {memory_mb: 1024, cpus: 2, pids: 128, output_kb: 256}
    budget: {steps: 30, tokens: 50000, cost_usd: 0.5, seconds: 600}
  scripted:
    script: agent.sh
    arguments: ["{{ namespace }}"]
    files: {~/.config/agent.yaml: "mcp: {{ mcp_url }}"}
    input: text
    answer_file: /tmp/answer.json
    workdir: /tmp
    role: diagnose
    can_ask: false
    suites: [suite]
    baseline_agent: modelled
  cautious:
    bundled: careful
    suites: [suite]
nightly:
  repeats: 1
  policy: policy.yaml
