# Each pgBackRest backup Job runs on the node of its own PostgresCluster's primary.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: pgo-beside-primary
spec:
  match:
    podSelector:
      matchExpressions:
        - {key: postgres-operator.crunchydata.com/pgbackrest-backup, operator: Exists}
  place:
    follow:
      podSelector:
        matchLabels: {postgres-operator.crunchydata.com/role: master}
      matchLabelKeys: [postgres-operator.crunchydata.com/cluster]
    nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}
