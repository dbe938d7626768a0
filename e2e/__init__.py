"""Tests on a cluster with real kubelets: `make e2e`. CONTRIBUTING.md says what the cluster needs."""
