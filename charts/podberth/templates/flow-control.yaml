{{- /*
An eviction keeps its seat in the API server while the webhook answers. If podberth's calls shared its priority level,
one wide list in the queue would make each wait for the other, and the eviction would go unrecorded.
*/ -}}
{{- if (.Values.priorityLevel).enabled }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
{{ include "podberth.metadata" (list . "podberth") }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 500}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "podberth.metadata" (list . "podberth") }}
spec:
  priorityLevelConfiguration:
    name: podberth
  matchingPrecedence: 850
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: podberth
            namespace: {{ .Release.Namespace | quote }}
      resourceRules:
        - {verbs: [get], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
        - {verbs: [create], apiGroups: [podberth.dev], resources: [podmoves], namespaces: ["*"]}
        - {verbs: [update], apiGroups: [coordination.k8s.io], resources: [leases], namespaces: ["*"]}
{{- end }}
