apiVersion: v1
kind: Service
{{ include "podberth.metadata" (list . "podberth-webhook" true) }}
    app.kubernetes.io/component: webhook
spec:
  selector:
    {{- include "podberth.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook, protocol: TCP}
---
apiVersion: v1
kind: Service
{{ include "podberth.metadata" (list . "podberth-metrics" true) }}
    app.kubernetes.io/component: metrics
spec:
  selector:
    {{- include "podberth.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics, protocol: TCP}
