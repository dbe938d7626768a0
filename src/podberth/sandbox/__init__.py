"""A real Kubernetes control plane on loopback, with simulated kubelets. Tests, the demo and benchmarks all use it."""
