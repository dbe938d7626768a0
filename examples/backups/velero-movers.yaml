# Velero's snapshot data movers run in the backup pool, unless the volume cannot be reached from there.
# Its node-agent must run in the pool too.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: velero-movers
spec:
  match:
    podSelector:
      matchExpressions:
        - {key: velero.io/exposer-pod-group, operator: In, values: [snapshot-exposer, generic-restore-exposer]}
  place:
    # Each mover has a claim of its own, so there is no holder to wait for.
    followVolumes: false
    nodeSelector: {pool: backup}
    tolerations:
      - {key: backups, operator: Exists, effect: NoSchedule}
