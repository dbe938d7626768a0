# Two replicas on on-demand nodes, and the rest on spot. A NodePool must allow each capacity type.
apiVersion: podberth.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata: {name: two-steady-karpenter}
spec:
  match:
    podSelector: {matchLabels: {capacity: mixed-karpenter}}
  place:
    pools:
      - name: steady
        replicas: 2
        nodeSelector: {karpenter.sh/capacity-type: on-demand}
      - name: spot
        nodeSelector: {karpenter.sh/capacity-type: spot}
  enforce:
    rules: [Pools]
    scaleUp: true
