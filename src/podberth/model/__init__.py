"""The slices of Kubernetes objects that matter, policies, messages and public names.

`decoding`, `pods` and `workloads/` read JSON into the short-lived shapes of `wire`, and build the structs of `objects`.
`policy` and `moves` define podberth's own kinds, from which `schema` and `crds` make the CRDs.
"""
