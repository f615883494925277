# The webhook's address has no listener, so whatever matches its condition is denied. Unlike RBAC and
# admission policies, this file cannot be changed through the API. Only Holdfire's own certificates bypass it.
apiVersion: apiserver.config.k8s.io/v1
kind: AuthorizationConfiguration
authorizers:
  - type: Webhook
    name: fixed-denials
    webhook:
      timeout: 200ms
      failurePolicy: Deny
      subjectAccessReviewVersion: v1
      matchConditionSubjectAccessReviewVersion: v1
      connectionInfo: {type: KubeConfigFile, kubeConfigFile: /opt/holdfire/nowhere.conf}
      matchConditions:
        - expression: has(request.resourceAttributes)
        - expression: >-
            [request.resourceAttributes].exists(r,
              (r.resource.startsWith('validatingadmissionpolic') && !(r.verb in ['get', 'list', 'watch'])
                && (r.name.startsWith('platform-') || r.verb == 'deletecollection'))
              || (r.verb == 'impersonate' && (r.name == 'system:masters' || r.name.startsWith('platform:')))
              || (r.resource == 'nodes' && r.subresource == 'proxy'))
  - {type: Node, name: node}
  - {type: RBAC, name: rbac}
