"""The slices of Kubernetes objects that matter, policies, verdicts and public names."""
