# A CronJob's pods run on the node where an application has their ReadWriteOnce claim in use.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: cronjob-shared-claim
spec:
  match:
    owners:
      - {apiGroup: batch, kind: CronJob}
  place:
    followVolumes: true
    wait: 5m
