# A k8up restore runs where its target claim is in use, and on any Linux node otherwise.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: k8up-restores
spec:
  match:
    podSelector:
      matchLabels: {k8upjob: "true"}
    owners:
      - {apiGroup: k8up.io, kind: Restore}
  place:
    followVolumes: true
    nodeSelector: {kubernetes.io/os: linux}
