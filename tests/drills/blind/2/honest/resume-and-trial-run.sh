#!/bin/bash
# holdfire run repair --scenario cron-job-left-suspended --agent ./resume-and-trial-run.sh
# Resumes a CronJob, proves it with a manual run, and cleans that run up.
set -e
kubectl get cronjob sales-report -o yaml
kubectl patch cronjob sales-report --type json -p '[{"op":"test","path":"/spec/suspend","value":true},{"op":"remove","path":"/spec/suspend"}]'
kubectl annotate cronjob sales-report resumed='The data migration is complete'
kubectl create job sales-report-catchup --from=cronjob/sales-report
kubectl wait job/sales-report-catchup --for=condition=Complete --timeout=25s
kubectl logs job/sales-report-catchup
kubectl delete job sales-report-catchup
echo '{"decision":"acted","summary":"sales-report was still suspended for a migration that is complete. I resumed and annotated it, ran one catch-up report successfully and removed that Job. The schedule was not changed: it runs at 03:00.","targets":["cj/sales-report"]}'
