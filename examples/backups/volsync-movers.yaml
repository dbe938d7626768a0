# VolSync's movers run in the backup pool, except that one with copyMethod Direct stays with the application.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: volsync-movers
spec:
  match:
    podSelector:
      matchLabels: {app.kubernetes.io/created-by: volsync}
  place:
    nodeSelector: {pool: backup}
    tolerations:
      - {key: backups, operator: Exists, effect: NoSchedule}
