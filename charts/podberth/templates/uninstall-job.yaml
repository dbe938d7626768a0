{{- if .Values.uninstallHook.enabled }}
apiVersion: batch/v1
kind: Job
{{ include "podberth.metadata" (list . "podberth-uninstall" true) }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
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
          args: [uninstall, --yes, -n, {{ .Release.Namespace | quote }}]
{{- end }}
