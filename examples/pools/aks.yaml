# Two replicas on regular nodes, and the rest on a Spot node pool, which AKS always labels and taints.
apiVersion: podberth.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata: {name: two-steady-aks}
spec:
  match:
    podSelector: {matchLabels: {capacity: mixed-aks}}
  place:
    pools:
      - name: steady
        replicas: 2
        matchExpressions:
          - {key: kubernetes.azure.com/scalesetpriority, operator: NotIn, values: [spot]}
      - name: spot
        nodeSelector: {kubernetes.azure.com/scalesetpriority: spot}
        tolerations:
          - {key: kubernetes.azure.com/scalesetpriority, operator: Equal, value: spot, effect: NoSchedule}
  enforce:
    rules: [Pools]
    scaleUp: true
