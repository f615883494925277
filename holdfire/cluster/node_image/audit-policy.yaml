# Requests that pods make. The gateway records the agent's own.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - {level: None, userGroups: ["system:masters", "system:nodes", "system:serviceaccounts:platform-access"]}
  - {level: None, userGroups: ["platform:gateway"]}
  - {level: RequestResponse, verbs: [create, update, patch]}
  - {level: Request}
