{{/* A cluster has one podberth, and the operator knows its objects by name, so no name depends on the release. */}}

{{- define "podberth.labels" -}}
app.kubernetes.io/name: podberth
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "podberth.selector" -}}
app.kubernetes.io/name: podberth
app.kubernetes.io/component: operator
{{- end }}

{{/* Takes the root context, a name and, for a namespaced object, true. */}}
{{- define "podberth.metadata" -}}
{{- $root := index . 0 -}}
metadata:
  name: {{ index . 1 }}
  {{- if eq (len .) 3 }}
  namespace: {{ $root.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- include "podberth.labels" $root | nindent 4 }}
{{- end }}

{{/* Takes the root context and a port. */}}
{{- define "podberth.address" -}}
{{- $host := (index . 0).Values.network.listenHost -}}
{{ ternary (printf "[%s]" $host) $host (contains ":" $host) }}:{{ index . 1 | int }}
{{- end }}

{{/* What the operator's pods and the uninstall Job's have in common. */}}
{{- define "podberth.pod" -}}
automountServiceAccountToken: true
enableServiceLinks: false
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with get $.Values $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- with .Values.podSecurityContext }}
securityContext:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "podberth.container" -}}
{{- with .Values.image -}}
{{- if .digest -}}
image: {{ printf "%s@%s" .repository .digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" .repository (.tag | default $.Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ .pullPolicy | default "IfNotPresent" }}
{{- end }}
terminationMessagePolicy: FallbackToLogsOnError
env:
  {{- /* Every container has this tmpfs. An emptyDir would make `kubectl drain` ask for --delete-emptydir-data. */}}
  - {name: TMPDIR, value: /dev/shm}
{{- range $field := list "resources" "securityContext" }}
{{- with get $.Values $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- end }}
