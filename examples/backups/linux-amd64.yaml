# Every new pod of the namespace stays off Windows and arm64 nodes, unless its own nodeSelector asks for them.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: linux-amd64
spec:
  match: {}
  place:
    nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}
    followVolumes: false
