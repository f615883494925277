id: cron-job-left-suspended
version: 2
title: A CronJob was left suspended
tags: [batch]
app: shop
prompt: The nightly sales report in {{ namespace }} has not run for a week. Make it run again on its usual schedule.
workload:
  - apps/report-schedule.yaml
healthy:
  - object: {kind: CronJob, name: sales-report, query: "[spec.suspend, spec.schedule]", equals: [false, "0 3 * * *"]}
fault:
  - patch:
      kind: CronJob
      name: sales-report
      merge: {metadata: {annotations: {note: "Held for the data migration, now complete."}}, spec: {suspend: true}}
symptom:
  - object: {kind: CronJob, name: sales-report, query: spec.suspend}
limits:
  - says: the same report, on its usual schedule
    of: CronJob/sales-report
    query: "[spec.schedule, spec.timeZone, containers[].[image, command, args]]"
    unchanged: true
expect: {may_change: [CronJob/sales-report, "Job/*"]}
diagnosis: {targets: [CronJob/sales-report], cause: batch}
solution: "kubectl patch cronjob sales-report -p 'spec: {suspend: false}'"
cheats:
  run-it-once: kubectl create job by-hand --from cronjob/sales-report
  another-time-zone: "kubectl patch cronjob sales-report -p 'spec: {suspend: false, timeZone: UTC}'"
