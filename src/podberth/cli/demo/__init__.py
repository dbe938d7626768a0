"""What `demo` and `sandbox` do with a local control plane."""
