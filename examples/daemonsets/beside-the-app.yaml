# A monitoring agent that is billed by host, on just the nodes that run the app.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  annotations:
    podberth.dev/steer: "true"
    podberth.dev/remove-after: 2m # Outlasts a restart of the app.
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: shop}
              namespaceSelector: {} # Every namespace. Without it, only the DaemonSet's own.
              topologyKey: kubernetes.io/hostname
      containers:
        - name: agent
          image: registry.k8s.io/pause:3.10 # Your agent.
          resources:
            requests: {cpu: 50m, memory: 64Mi}
