{{/*
CEL: the map or object at a path is as it was, except for the keys k that meet a condition. Takes the path and the
condition. Naming what may change, instead of what may not, also covers the fields that Kubernetes adds later.
*/}}
{{- define "podberth.unchanged" -}}
{{- $new := printf "dyn(object).%s.orValue({})" (index . 0) -}}
{{- $old := printf "dyn(oldObject).%s.orValue({})" (index . 0) -}}
>-
  [{{ $new }}, {{ $old }}].all(side, side.all(k,
  {{ index . 1 }} ||
  {{ $new }}[?k] == {{ $old }}[?k]))
{{- end }}

{{/*
A binding and the head of its policy, up to the match conditions. Takes the root context, the policy's name, its
operations, an API group and a resource.
*/}}
{{- define "podberth.admissionPolicy" -}}
{{- $root := index . 0 -}}
{{- $name := index . 1 -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "podberth.metadata" (list $root $name) }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "podberth.metadata" (list $root $name) }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [{{ index . 3 | quote }}]
        apiVersions: [{{ eq (index . 3) "podberth.dev" | ternary "v1alpha1" "v1" }}]
        operations: [{{ index . 2 }}]
        resources: [{{ index . 4 }}]
        scope: {{ eq (index . 4) "nodes" | ternary "Cluster" "Namespaced" }}
{{- end }}

{{/* The same for podberth's own requests, up to the validations. */}}
{{- define "podberth.confinement" -}}
{{- $root := index . 0 -}}
{{ include "podberth.admissionPolicy" . }}
  matchConditions:
    - name: by-podberth
      expression: request.userInfo.username == 'system:serviceaccount:{{ $root.Release.Namespace }}:podberth'
{{- end }}
