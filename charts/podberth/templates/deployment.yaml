{{- $ownerGroups := list }}
{{- range $group, $resources := .Values.ownerGroups }}
{{- if $resources }}{{ $ownerGroups = append $ownerGroups $group }}{{ end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
{{ include "podberth.metadata" (list . "podberth" true) }}
spec:
  replicas: {{ .Values.replicas | int }}
  revisionHistoryLimit: 3
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- /* On the host's network a new replica may need the port of an old one. */}}
      maxSurge: {{ ternary 0 1 .Values.network.hostNetwork }}
      maxUnavailable: {{ ternary 1 0 .Values.network.hostNetwork }}
  selector:
    matchLabels:
      {{- include "podberth.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "podberth.selector" . | fromYaml) (include "podberth.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: podberth
      {{- include "podberth.pod" . | nindent 6 }}
      {{- if .Values.network.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $constraint := deepCopy . }}
        {{- if not .labelSelector }}
        {{- $_ := set $constraint "labelSelector" (dict "matchLabels" (include "podberth.selector" $ | fromYaml)) }}
        {{- end }}
        {{- list $constraint | toYaml | nindent 8 }}
        {{- end }}
      {{- end }}
      containers:
        - name: podberth
          {{- include "podberth.container" . | nindent 10 }}
          args:
            - run
            - --namespace={{ .Release.Namespace }}
            - --own-deployment
            - --webhook-service=podberth-webhook
            - --webhook-address={{ include "podberth.address" (list . .Values.network.webhookPort) }}
            - --metrics-address={{ include "podberth.address" (list . .Values.network.metricsPort) }}
            - --max-evictions-per-minute={{ .Values.maxEvictionsPerMinute | int }}
            {{- with .Values.keepMoves }}
            - --keep-moves={{ . }}
            {{- end }}
            - --max-steered={{ .Values.steer.max | int }}
            - --max-steered-per-namespace={{ .Values.steer.maxPerNamespace | int }}
            {{- with .Values.steer.namespaces }}
            - --steer-namespaces={{ join "," . }}
            {{- end }}
            - --owner-groups={{ join "," $ownerGroups }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            {{- if .Values.certManager.enabled }}
            - --cert-dir=/etc/podberth/tls
            {{- end }}
            {{- if not .Values.surge.enabled }}
            - --no-surge
            {{- end }}
            {{- if .Values.dryRun }}
            - --dry-run
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.network.webhookPort | int }}, protocol: TCP}
            - {name: metrics, containerPort: {{ .Values.network.metricsPort | int }}, protocol: TCP}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
      {{- if .Values.certManager.enabled }}
          volumeMounts:
            - {name: tls, mountPath: /etc/podberth/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: podberth-cert-manager-tls}
      {{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "podberth.metadata" (list . "podberth" true) }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "podberth.selector" . | nindent 6 }}
{{- end }}
