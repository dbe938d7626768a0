"""Whole-process benchmarks against a real API server. docs/performance.md has the method and the figures."""
