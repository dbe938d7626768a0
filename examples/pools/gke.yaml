# Two replicas on standard nodes, and the rest on Spot VMs. Only those have the label.
# Node auto-provisioning and Autopilot also taint them.
apiVersion: podberth.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata: {name: two-steady-gke}
spec:
  match:
    podSelector: {matchLabels: {capacity: mixed-gke}}
  place:
    pools:
      - name: steady
        replicas: 2
        matchExpressions:
          - {key: cloud.google.com/gke-spot, operator: NotIn, values: ["true"]}
      - name: spot
        nodeSelector: {cloud.google.com/gke-spot: "true"}
        tolerations:
          - {key: cloud.google.com/gke-spot, operator: Equal, value: "true", effect: NoSchedule}
  enforce:
    rules: [Pools]
    scaleUp: true
