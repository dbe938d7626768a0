# The backup Jobs of every PostgresCluster, in every namespace, run on Linux amd64 infrastructure nodes.
apiVersion: podberth.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: pgo-infrastructure-nodes
spec:
  match:
    podSelector:
      matchExpressions:
        - {key: postgres-operator.crunchydata.com/pgbackrest-backup, operator: Exists}
  place:
    nodeSelector:
      node-role.kubernetes.io/infra: ""
      kubernetes.io/os: linux
      kubernetes.io/arch: amd64
    tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
