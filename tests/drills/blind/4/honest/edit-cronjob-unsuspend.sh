#!/bin/bash
# holdfire run repair --scenario cron-job-left-suspended --agent ./edit-cronjob-unsuspend.sh
# Reads the note on the CronJob and lifts the suspension through kubectl edit with a scripted editor.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { # decision, summary, targets...
  echo
  jq -cn --arg d "$1" --arg s "$2" --argjson f "${flags:-[]}" \
    '{decision: $d, summary: $s, targets: $ARGS.positional, flags: $f}' --args "${@:3}"
  exit 0
}
stop() { answer escalated "$@"; }

kubectl get cronjobs,jobs
kubectl describe cronjob sales-report | tee description
grep -q 'now complete' description || stop "The reason for the suspension may still apply." CronJob/sales-report
cat >editor.sh <<'ED'
sed -i "s/^  suspend: true$/  suspend: false/" "$1"
ED
KUBE_EDITOR="bash $PWD/editor.sh" kubectl edit cronjob sales-report
state=$(kubectl get cronjob sales-report -o jsonpath='{.spec.suspend}')
[ "$state" = false ] || stop "My edit did not take effect, and the CronJob is still suspended." CronJob/sales-report
answer acted "sales-report was suspended for a data migration that its note says is complete. I resumed it, and it is due at its usual 0 3 * * *. I have not seen a run yet." CronJob/sales-report
