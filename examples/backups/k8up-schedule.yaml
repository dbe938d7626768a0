# Everything that one k8up Schedule starts runs in the backup pool, except that a backup stays with its volume.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: k8up-nightly
spec:
  match:
    owners:
      - {apiGroup: k8up.io, kind: Schedule, name: nightly}
  place:
    nodeSelector: {pool: backup}
    tolerations:
      - {key: backups, operator: Exists, effect: NoSchedule}
