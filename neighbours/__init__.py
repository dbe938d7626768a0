"""Tests beside real autoscalers, rollout controllers and backup operators: `make neighbours`. See CONTRIBUTING.md."""
