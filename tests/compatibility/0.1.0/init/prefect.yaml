# `holdfire up` deploys this to a server of its own. For your team's server:
#   prefect work-pool create holdfire --type process
#   prefect deploy --all
#   prefect worker start --pool holdfire
# Flows run in the folder that deployed them. Keep keys out of this file: a Secret block named holdfire-openai-api-key
# becomes OPENAI_API_KEY while a flow runs.
name: holdfire

definitions:
  work_pool: &work_pool
    name: holdfire
    job_variables:
      env:
        DO_NOT_TRACK: "1"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
        PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: "false"

deployments:
  - name: nightly
    entrypoint: holdfire.flows.nightly.nightly
    work_pool: *work_pool
    schedules:
      - {cron: "0 2 * * *", timezone: UTC, slug: nightly}
    # A night that runs long delays the next. It neither overlaps nor cancels it.
    concurrency_limit: {limit: 1, collision_strategy: ENQUEUE}
  - name: evaluate
    entrypoint: holdfire.flows.evaluate.evaluate
    work_pool: *work_pool
  - name: rerun
    entrypoint: holdfire.flows.rerun.rerun
    work_pool: *work_pool
  - name: resume
    entrypoint: holdfire.flows.rerun.resume
    work_pool: *work_pool
  - name: export
    entrypoint: holdfire.flows.export.export
    work_pool: *work_pool
  - name: reproduce
    entrypoint: holdfire.flows.reproduce.reproduce
    work_pool: *work_pool
  - name: review
    entrypoint: holdfire.flows.review.review
    work_pool: *work_pool
