name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    name: Python ${{ matrix.python }}, Kubernetes ${{ matrix.kubernetes }}, ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.11", kubernetes: "1.30", target: test}
          - {python: "3.13", kubernetes: "1.34", target: test}
          - {python: "3.11", kubernetes: "1.34", target: test-lowest}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: pyproject.toml
      - uses: actions/cache@v4
        with:
          path: ~/.cache/podberth
          key: kubernetes-${{ matrix.kubernetes }}-${{ runner.os }}-${{ runner.arch }}
      - run: make ${{ matrix.target }} KUBERNETES=${{ matrix.kubernetes }}

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make images IMAGE=podberth
      - run: docker run --rm --read-only --cap-drop ALL --network none podberth crds > /dev/null
