# One cache in each rack. Anti-affinity against the DaemonSet's own pods means one for each value of the topology key.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: rack-cache
  annotations:
    podberth.dev/steer: "true"
    podberth.dev/remove-after: 1m # How long its node may be unready before another takes over.
spec:
  selector:
    matchLabels: {app: rack-cache}
  updateStrategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0} # Leave this out if two must never run at once.
  template:
    metadata:
      labels: {app: rack-cache}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: rack-cache}
              topologyKey: example.com/rack
        nodeAffinity: # Otherwise every node that is in no rack gets a daemon of its own.
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: example.com/rack, operator: Exists}
      containers:
        - name: cache
          image: registry.k8s.io/pause:3.10 # Your daemon.
          resources:
            requests: {cpu: 100m, memory: 128Mi}
