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
