# The agents to evaluate: holdfire run --fleet fleet.yaml
schema_version: 1
agents:
  my-agent:
    script: agent.sh
    suites: [suite]

# What `holdfire nightly` and the nightly deployment do with them.
nightly:
  repeats: 3
  policy: policy.yaml
  export: exports # Or s3://BUCKET/PREFIX, as `baselines` and `history` may be.
  # webhook_variable: SLACK_WEBHOOK_URL
  # prune_after_days: 30
