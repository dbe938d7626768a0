{{- if .Values.uninstallHook.enabled }}
apiVersion: batch/v1
kind: Job
{{ include "podberth.metadata" (list . "podberth-uninstall" true) }}
  annotations:
    {{- /*
    Keep the capitals. Helm ignores case, and Argo CD takes only "pre-delete" for its own hook, which it would run on a
    non-cascading delete too. Argo CD gets cleanup-job.yaml instead.
    */}}
    helm.sh/hook: Pre-Delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{ include "podberth.uninstallJob" (list . "podberth" list) }}
{{- end }}
