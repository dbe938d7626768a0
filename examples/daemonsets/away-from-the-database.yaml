# A disk scanner on every node, except those that run a database.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: scanner
  annotations:
    podberth.dev/steer: "true"
spec:
  selector:
    matchLabels: {app: scanner}
  template:
    metadata:
      labels: {app: scanner}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: database}
              namespaceSelector: {} # Every namespace. Without it, only the DaemonSet's own.
              topologyKey: kubernetes.io/hostname
      terminationGracePeriodSeconds: 5 # Bounds how long it runs beside a database that has just arrived.
      containers:
        - name: scanner
          image: registry.k8s.io/pause:3.10 # Your daemon.
          resources:
            requests: {cpu: 50m, memory: 64Mi}
