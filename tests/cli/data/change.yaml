---
# Source: shop/templates/policy.yaml
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: cache
spec:
  match:
    podSelector:
      matchLabels: {app: cache}
  place:
    nodeSelector: {topology.kubernetes.io/zone: zone-b}
  enforce:
    after: 10s
---
# Source: shop/templates/switched-off.yaml
---
apiVersion: v1
kind: Service
metadata:
  name: search
spec:
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 5
  selector: &search
    matchLabels: &labels {app: search}
  template:
    metadata:
      labels: *labels
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: *search, topologyKey: kubernetes.io/hostname}
      containers:
        - {name: main, image: example.invalid/search:1}
---
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: agent
spec:
  match:
    owners: [{apiGroup: apps, kind: DaemonSet, name: db-agent}]
  place: {}
