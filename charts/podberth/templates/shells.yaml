{{- /*
The operator fills these in. They are declared so that they go with the release, and declared empty so that an upgrade
or a GitOps sync has no field to take back.
*/ -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "podberth.metadata" (list . "podberth") }}
  annotations:
    {{- /* `podberth uninstall` removes this, so that replicas which stood down can tell when they are installed again. */}}
    podberth.dev/installed: "true"
{{- if not .Values.certManager.enabled }}
---
apiVersion: v1
kind: Secret
{{ include "podberth.metadata" (list . "podberth-webhook-tls" true) }}
type: Opaque
{{- end }}
