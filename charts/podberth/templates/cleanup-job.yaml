{{- /*
Argo CD's uninstall. Argo CD runs its hooks whether or not a delete cascades, so this one comes afterwards, and acts only
if the Deployment is gone. The operator's account is gone by then too, so the Job brings its own.
*/ -}}
{{- if .Values.uninstallHook.enabled }}
apiVersion: v1
kind: ServiceAccount
{{ include "podberth.metadata" (list . "podberth-cleanup" true) }}
{{- include "podberth.postDeleteHook" . }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podberth.metadata" (list . "podberth-cleanup") }}
{{- include "podberth.postDeleteHook" . }}
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [get, list, patch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list, patch]
  # Undoing surges.
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [get]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get]
  - apiGroups: [podberth.dev]
    resources: [podmoves]
    verbs: [get, list, create, update, patch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  {{- if .Values.surge.ownerReferencesPermissionEnforcement }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [replicasets/finalizers]
    verbs: [update]
  {{- end }}
  # The leader may have made these again while it was being deleted.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [podberth]
    verbs: [get, patch, delete]
  {{- if not .Values.certManager.enabled }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podberth-webhook-tls]
    verbs: [delete]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "podberth.metadata" (list . "podberth-cleanup") }}
{{- include "podberth.postDeleteHook" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podberth-cleanup}
subjects:
  - {kind: ServiceAccount, name: podberth-cleanup, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: batch/v1
kind: Job
{{ include "podberth.metadata" (list . "podberth-cleanup" true) }}
{{- include "podberth.postDeleteHook" . }}
{{ include "podberth.uninstallJob" (list . "podberth-cleanup" (list "--if-deleted")) }}
{{- end }}
