# Each pgBackRest backup Job gets the node rules and tolerations of its own PostgresCluster's repo host.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: pgo-like-repo-host
spec:
  match:
    podSelector:
      matchExpressions:
        - {key: postgres-operator.crunchydata.com/pgbackrest-backup, operator: Exists}
  place:
    inheritFrom:
      podSelector:
        matchLabels: {postgres-operator.crunchydata.com/data: pgbackrest}
      matchLabelKeys: [postgres-operator.crunchydata.com/cluster]
