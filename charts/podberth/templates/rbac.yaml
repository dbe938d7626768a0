apiVersion: v1
kind: ServiceAccount
{{ include "podberth.metadata" (list . "podberth" true) }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podberth.metadata" (list . "podberth") }}
rules:
  # What placement depends on.
  - apiGroups: [""]
    resources: [namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes]
    verbs: [get, list, watch]
  - apiGroups: [podberth.dev]
    resources: [clusterplacementpolicies, placementpolicies]
    verbs: [get, list, watch]
  # What changes or refuses a replacement. podberth runs without these, and then knows less before it moves a pod.
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [get, list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers]
    verbs: [get, list, watch]
  # An optional move is held if its extra pod would make one of these scale up for good.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch]
  # For the rule Load by Usage.
  - apiGroups: [metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [list]
  # The owners of pods.
  {{- range $group, $resources := .Values.ownerGroups }}
  {{- if $resources }}
  - apiGroups: [{{ $group }}]
    resources: [{{ join ", " $resources }}]
    verbs: [get]
  {{- end }}
  {{- end }}
  # A move reads its workload's template and rollout, whatever ownerGroups says. While it waits, a watch spares it that.
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, watch]
  - apiGroups: [podberth.dev]
    resources: [podmoves]
    verbs: [get, list, watch, create, update, patch, delete]
  {{- if .Values.surge.ownerReferencesPermissionEnforcement }}
  # That admission plugin asks for these before a pod's owner may change. An admission policy denies a real DELETE.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [replicasets/finalizers]
    verbs: [update]
  {{- end }}
  # Releasing held pods, surging and steering DaemonSets. The admission policies confine these to podberth's own fields.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [patch]
  {{- if .Values.admissionPolicy.pods }}
  # Trying a replacement on admission before a pod is evicted. An admission policy denies all but a dry run.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  {{- end }}
  # Enforcing and reporting.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [podberth.dev]
    resources: [clusterplacementpolicies/status, placementpolicies/status]
    verbs: [patch]
  # A name can limit create because podberth creates by server-side apply.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [podberth]
    verbs: [get, list, watch, create, patch, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "podberth.metadata" (list . "podberth") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podberth}
subjects:
  - {kind: ServiceAccount, name: podberth, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "podberth.metadata" (list . "podberth" true) }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podberth]
    # On OpenShift it takes delete to make the Deployment the Lease's owner.
    verbs: [get, list, watch, create, patch, update, delete]
  {{- if not .Values.certManager.enabled }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podberth-webhook-tls]
    verbs: [get, list, watch, create, patch, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "podberth.metadata" (list . "podberth" true) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podberth}
subjects:
  - {kind: ServiceAccount, name: podberth, namespace: {{ .Release.Namespace | quote }}}
