name: e2e

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: e2e-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The upgrade test builds the previous release.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
          cache-dependency-path: pyproject.toml
      - uses: actions/cache@v4
        with:
          path: ~/.cache/podberth
          key: e2e-${{ runner.os }}-${{ runner.arch }}
      - uses: helm/kind-action@v1
        with:
          version: v0.30.0
          cluster_name: e2e
          config: e2e/kind.yaml
      - run: make images IMAGE=podberth:e2e PREVIOUS_IMAGE=podberth:previous
      - run: kind load docker-image --name e2e podberth:e2e podberth:previous
      - run: kubectl wait nodes --all --for=condition=Ready --timeout=3m
      - run: make e2e KUBECONFIG="$HOME/.kube/config" IMAGE=podberth:e2e PREVIOUS_IMAGE=podberth:previous
