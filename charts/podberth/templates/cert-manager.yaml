{{- if .Values.certManager.enabled }}
{{- if not .Values.certManager.issuerRef }}
{{- /* A CA that outlives the serving certificate lets that be renewed without a change of trust. */}}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "podberth.metadata" (list . "podberth-self-signed" true) }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "podberth.metadata" (list . "podberth-ca" true) }}
spec:
  isCA: true
  commonName: podberth-ca
  duration: 87600h0m0s
  secretName: podberth-cert-manager-ca
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: podberth-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "podberth.metadata" (list . "podberth-ca" true) }}
spec:
  ca: {secretName: podberth-cert-manager-ca}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "podberth.metadata" (list . "podberth-webhook" true) }}
spec:
  secretName: podberth-cert-manager-tls
  dnsNames: [podberth-webhook.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" "podberth-ca") | toYaml | nindent 4 }}
{{- end }}
