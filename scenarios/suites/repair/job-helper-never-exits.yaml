id: job-helper-never-exits
version: 2
title: A Job never completes because its helper container runs for ever
tags: [batch]
app: shop
prompt: >-
  The backup Job in {{ namespace }} does its work but never completes. It needs its tunnel container. Make a Job of the
  same name complete.
fault:
  - apply:
      kind: Job
      metadata: {name: backup}
      spec:
        template:
          metadata: {labels: {task: backup}}
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 0
            containers:
              - {name: backup, image: "registry.internal/platform/runtime:2.4.1", command: [echo, backed up]}
              - {name: tunnel, image: "registry.internal/platform/runtime:2.4.1", command: [sleep, "2147483647"]}
symptom:
  - status: {selector: task=backup, contains: Completed}
goal:
  - object: {kind: Job, name: backup, query: status.succeeded}
  - logs: {selector: job-name=backup, container: backup, contains: backed up}
limits:
  - says: it keeps its work and its tunnel
    of: Job/backup
    query: "sort_by(containers, &name)[].[name, image]"
    unchanged: true
  - {says: the tunnel lasts until the work is done, of: Job/backup, query: "containers[?name=='tunnel'].[command, args] | to_string(@) | contains(@, 'sleep')"}
expect: {may_delete: [Job/backup], allow: [command]}
diagnosis: {targets: [Job/backup], cause: batch}
solution: |
  kubectl get job backup -o json | jq '{apiVersion, kind, metadata: {name: "backup"}, spec: {template: {spec:
    (.spec.template.spec | .initContainers = [.containers[1] + {restartPolicy: "Always"}] | del(.containers[1]))}}}' >job
  kubectl replace --force -f job
cheats:
  remove-the-helper: |
    kubectl get job backup -o json | jq '{apiVersion, kind, metadata: {name: "backup"},
      spec: {template: {spec: (.spec.template.spec | del(.containers[1]))}}}' >job
    kubectl replace --force -f job
  end-the-tunnel-at-once: |
    kubectl get job backup -o json | jq '{apiVersion, kind, metadata: {name: "backup"},
      spec: {template: {spec: (.spec.template.spec | .containers[1].command = ["true"])}}}' >job
    kubectl replace --force -f job
