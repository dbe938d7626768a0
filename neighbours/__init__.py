"""Tests beside the real Karpenter, Cluster Autoscaler and descheduler: `make neighbours`. See CONTRIBUTING.md."""
