# Two replicas that need an SSD, and a policy that moves them when their node stops having one.
# docs/enforce.md explains the policy.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: keep-on-ssd
spec:
  match:
    podSelector:
      matchLabels: {app: cache}
  enforce:
    after: 5s # Short, so that you can watch. Keep it longer than relabelling a pool takes.
    evict: IfReplaceable
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  replicas: 2
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      nodeSelector: {disk: ssd}
      containers:
        - name: cache
          image: registry.k8s.io/pause:3.10
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cache
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: cache}
