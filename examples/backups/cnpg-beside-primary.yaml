# Your own Jobs, such as a pg_dump, run in the zone of a CloudNativePG cluster's primary.
# Give their pods the labels task=dump and cnpg.io/cluster=NAME.
apiVersion: podberth.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: cnpg-beside-primary
spec:
  match:
    podSelector:
      matchLabels: {task: dump}
  place:
    follow:
      podSelector:
        matchLabels: {cnpg.io/instanceRole: primary}
      matchLabelKeys: [cnpg.io/cluster]
      topologyKey: topology.kubernetes.io/zone
