{{- /* Writing a policy confers eviction rights, so the edit role gets no more than it inherits from view. */ -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podberth.metadata" (list . "podberth-admin") }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    {{- end }}
rules:
  - apiGroups: [podberth.dev]
    resources: [placementpolicies]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podberth.metadata" (list . "podberth-view") }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [podberth.dev]
    resources: [clusterplacementpolicies, placementpolicies, podmoves]
    verbs: [get, list, watch]
---
{{- /*
For explain, audit, plan and status. It shows the pod specs of every namespace, so it is neither aggregated nor bound.
It must never read Secrets or webhook configurations, from which the webhook's secret path follows.
*/}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podberth.metadata" (list . "podberth-reader") }}
rules:
  - apiGroups: [""]
    resources: [limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, resourcequotas]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list]
  - apiGroups: [podberth.dev]
    resources: [clusterplacementpolicies, placementpolicies, podmoves]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes]
    verbs: [list]
  # The owners of pods.
  {{- range $group, $resources := omit .Values.ownerGroups "apps" "batch" }}
  {{- if $resources }}
  - apiGroups: [{{ $group }}]
    resources: [{{ join ", " $resources }}]
    verbs: [list]
  {{- end }}
  {{- end }}
  # For status: the binding names podberth's namespace, which holds the pause, and the Lease has the leader's report.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [podberth]
    verbs: [get]
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [{{ .Release.Namespace | quote }}]
    verbs: [get]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podberth]
    verbs: [get]
