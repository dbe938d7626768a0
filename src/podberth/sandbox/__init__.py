"""A real Kubernetes control plane on loopback, with simulated kubelets, for `demo` and `sandbox`.

`binaries` finds the programs, and `control_plane` starts them and `kubelets` as `processes`.
`cluster` then creates `objects` through `api`. The tests and the benchmarks build on all of these.
"""
