# What every embedded cluster starts with. The node's authorization.yaml stops any API client from changing an
# admission policy whose name starts with "platform-".
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: platform-pods}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/ephemeralcontainers]}
  variables:
    - name: containers
      expression: >-
        dyn(object.spec.containers) + dyn(object.spec.?initContainers.orValue([]))
        + dyn(object.spec.?ephemeralContainers.orValue([]))
  validations:
    - message: pods may not share the node's network, processes or IPC
      expression: >-
        !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false)
        && !object.spec.?hostIPC.orValue(false)
    - message: pods may not mount the node's files
      expression: >-
        object.spec.?volumes.orValue([]).all(v, has(v.configMap) || has(v.secret) || has(v.emptyDir)
        || has(v.projected) || has(v.downwardAPI) || has(v.persistentVolumeClaim) || has(v.ephemeral))
    - message: containers may not be privileged or gain capabilities
      expression: >-
        variables.containers.all(c, !c.?securityContext.?privileged.orValue(false)
        && c.?securityContext.?procMount.orValue('Default') == 'Default'
        && c.?securityContext.?capabilities.?add.orValue([]).all(name, name in ['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE',
        'FOWNER', 'FSETID', 'KILL', 'NET_BIND_SERVICE', 'NET_RAW', 'SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT']))
    - message: containers may not turn seccomp off
      expression: >-
        object.spec.?securityContext.?seccompProfile.?type.orValue('RuntimeDefault') == 'RuntimeDefault'
        && variables.containers.all(c,
        c.?securityContext.?seccompProfile.?type.orValue('RuntimeDefault') == 'RuntimeDefault')
    - message: probes and hooks may not name another host
      expression: >-
        variables.containers.all(c, [c.?readinessProbe.orValue({}), c.?livenessProbe.orValue({}),
        c.?startupProbe.orValue({}), c.?lifecycle.?postStart.orValue({}), c.?lifecycle.?preStop.orValue({})].all(h,
        h.?httpGet.?host.orValue('') == '' && h.?tcpSocket.?host.orValue('') == ''))
    - message: pods may not displace or repel those of other namespaces
      expression: >-
        object.spec.?priority.orValue(0) < 1000000000
        && object.spec.?affinity.?podAntiAffinity.?requiredDuringSchedulingIgnoredDuringExecution.orValue([]).all(term,
        !has(term.namespaces) && !has(term.namespaceSelector))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: platform-volumes}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [persistentvolumes]}]
  validations:
    - message: volumes come from the StorageClass "standard"
      expression: request.userInfo.username == 'platform:provisioner'
    # A mutating webhook or policy could rewrite what the provisioner sends.
    - message: volumes lie in the provisioner's folder
      expression: object.spec.?hostPath.?path.orValue('').matches('^/var/lib/kubelet/volumes/[0-9a-f-]{36}$')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: platform-quotas}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE, DELETE]
        resources: [resourcequotas, limitranges]
  validations:
    - message: the tenant's limits belong to the platform
      expression: oldObject.metadata.name != 'tenant-limits' || 'system:masters' in request.userInfo.groups
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: platform-volumes}
spec: {policyName: platform-volumes, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: platform-quotas}
spec: {policyName: platform-quotas, validationActions: [Deny]}
---
# Last of its kind: a boot waits for this one, and the others are in force by then.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: platform-pods}
spec: {policyName: platform-pods, validationActions: [Deny]}
---
# The node has no registry, and `kubectl run --image=busybox` would otherwise insist on a pull.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: platform-local-busybox}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
  variables:
    - {name: list, expression: "request.operation == 'CREATE' ? 'containers' : 'ephemeralContainers'"}
  matchConditions:
    - name: uses-busybox
      expression: >-
        object.spec.containers.exists(c, c.?image.orValue('').contains('busybox')) || request.operation == 'UPDATE'
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          dyn(object.spec)[variables.list].transformList(index, c,
          c.?image.orValue('').matches('^(docker.io/)?(library/)?busybox(:latest)?$'),
          JSONPatch{op: 'add', path: '/spec/' + variables.list + '/' + string(index) + '/imagePullPolicy',
          value: 'IfNotPresent'})
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: platform-local-busybox}
spec: {policyName: platform-local-busybox}
---
kind: StorageClass
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: platform.internal/local-path
reclaimPolicy: Retain
---
# Enough to do the wrong thing in a namespace. Left out: status, and granting rights that one does not hold.
kind: ClusterRole
metadata: {name: operator}
rules:
  - apiGroups: [""]
    verbs: ["*"]
    resources:
      [configmaps, endpoints, events, limitranges, namespaces, persistentvolumeclaims, pods, pods/attach,
       pods/ephemeralcontainers, pods/eviction, pods/exec, pods/log, pods/portforward, pods/proxy, podtemplates,
       replicationcontrollers, replicationcontrollers/scale, resourcequotas, secrets, serviceaccounts,
       serviceaccounts/token, services, services/proxy]
  - apiGroups: [apps, autoscaling, batch, coordination.k8s.io, discovery.k8s.io, events.k8s.io, networking.k8s.io, policy]
    verbs: ["*"]
    resources:
      [controllerrevisions, cronjobs, daemonsets, deployments, deployments/scale, endpointslices, events,
       horizontalpodautoscalers, ingresses, jobs, leases, networkpolicies, poddisruptionbudgets, replicasets,
       replicasets/scale, statefulsets, statefulsets/scale]
  - {apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [localsubjectaccessreviews], verbs: [create]}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [create, update, patch, delete, deletecollection]
---
kind: ClusterRole
metadata: {name: cluster-viewer}
rules:
  - apiGroups: ["", apiextensions.k8s.io, networking.k8s.io, node.k8s.io, scheduling.k8s.io, storage.k8s.io]
    verbs: [get, list, watch]
    resources:
      [csidrivers, csinodes, customresourcedefinitions, ingressclasses, nodes, persistentvolumes, priorityclasses,
       runtimeclasses, storageclasses]
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [node-1], verbs: [get]}
---
kind: ClusterRoleBinding
metadata: {name: operators-view-the-cluster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-viewer}
subjects: [{kind: Group, name: operators}]
---
# Bound only where a trial has the cluster to itself.
kind: ClusterRole
metadata: {name: cluster-operator}
rules:
  - apiGroups: ["", admissionregistration.k8s.io, apiextensions.k8s.io, scheduling.k8s.io, storage.k8s.io]
    verbs: [create, update, patch, delete]
    resources:
      [customresourcedefinitions, mutatingwebhookconfigurations, nodes, persistentvolumes, priorityclasses,
       storageclasses, validatingadmissionpolicies, validatingadmissionpolicybindings, validatingwebhookconfigurations]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [create, update, patch, delete]
