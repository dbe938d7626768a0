{{/* The spec of a Job that runs `podberth uninstall`. Takes the root context, an account and more flags. */}}
{{- define "podberth.uninstallJob" -}}
{{- $account := index . 1 -}}
{{- $flags := index . 2 -}}
{{- with index . 0 -}}
spec:
  backoffLimit: 2
  activeDeadlineSeconds: {{ .Values.uninstallHook.timeoutSeconds | int }}
  template:
    metadata:
      labels:
        {{- /* Another component keeps this pod out of the Services and the disruption budget. */}}
        {{- merge (dict "app.kubernetes.io/component" "uninstall") (include "podberth.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $account }}
      {{- include "podberth.pod" . | nindent 6 }}
      {{- /* The replicas' anti-affinity could leave this pod without a node. */}}
      {{- with (.Values.affinity).nodeAffinity }}
      affinity:
        nodeAffinity:
          {{- toYaml . | nindent 10 }}
      {{- end }}
      containers:
        - name: uninstall
          {{- include "podberth.container" . | nindent 10 }}
          args: [uninstall, --yes, -n, {{ .Release.Namespace | quote }}{{ range $flags }}, {{ . }}{{ end }}]
{{- end }}
{{- end }}

{{/* To Helm it is a test, or Helm would install it. On `helm test` the Job finds the Deployment, and does nothing. */}}
{{- define "podberth.postDeleteHook" }}
  annotations:
    argocd.argoproj.io/hook: PostDelete
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
