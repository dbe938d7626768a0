PYTHON ?= python3
VENV ?= .venv
WORKERS ?= 3
BIN := $(VENV)/bin

# For example `make test KUBERNETES=1.30`.
ifdef KUBERNETES
export PODBERTH_KUBERNETES_VERSION := $(KUBERNETES)
endif

DOCKER ?= docker
HELM = $(shell $(BIN)/python -c 'from podberth.sandbox.binaries import find_binaries; print(find_binaries().path("helm"))')
VERSION = $(shell sed -n 's/^version: //p' charts/podberth/Chart.yaml)
# The release that `make e2e` upgrades from.
PREVIOUS ?= 1b0cd5b
# Only from the command line: a KUBECONFIG in the environment may well be that of a production cluster.
given = $(if $(findstring command line,$(origin $(1))),$($(1)))
required = $(or $(call given,$(1)),$(error give $(1)=$(2) on the command line))

.PHONY: demo test test-lowest lint bench differential e2e neighbours previous images dist publish-image publish-chart

demo: $(VENV)/.installed
	$(BIN)/podberth demo $(ARGS)

test: lint
	@# The tests start podberth hundreds of times, and PYTHONDONTWRITEBYTECODE would have it compiled each time.
	@$(BIN)/python -m compileall -q src
	$(BIN)/pytest -n $(WORKERS) $(ARGS)

# The tests, with every library at the lowest version that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv $(VENV)/lowest
	grep -oE '[a-z-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > $(VENV)/lowest/constraints.txt
	$(VENV)/lowest/bin/python -m pip install --quiet --disable-pip-version-check -c $(VENV)/lowest/constraints.txt -e '.[dev]'
	$(VENV)/lowest/bin/pytest -n $(WORKERS) $(ARGS)

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

differential: $(VENV)/.installed
	PODBERTH_VERDICTS=$(or $(VERDICTS),50000) $(BIN)/pytest -q -s tests/scheduling/test_against_scheduler.py

bench: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev,bench]'
	$(BIN)/python -m benchmarks $(ARGS)

e2e: $(VENV)/.installed $(if $(PREVIOUS_IMAGE),previous)
	$(BIN)/pytest e2e -v -rPs --timeout=1200 --kubeconfig='$(call required,KUBECONFIG,FILE)' \
	  --image='$(call required,IMAGE,NAME:TAG)' --previous-image='$(PREVIOUS_IMAGE)' \
	  --previous-chart=build/previous/charts/podberth --k8up-image='$(K8UP_IMAGE)' --k8up-chart='$(K8UP_CHART)' $(ARGS)

# Karpenter, Argo Rollouts and PGO have no flag for the address that they listen on, so they get only loopback.
LOOPBACK_ONLY = unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' sh

neighbours: $(VENV)/.installed
	@# Kubernetes is downloaded while there is a network.
	@test -x '$(HELM)'
	$(if $(KARPENTER)$(ARGO_ROLLOUTS)$(PGO),$(LOOPBACK_ONLY)) $(BIN)/pytest neighbours -v -rfs --timeout=600 \
	  --karpenter='$(KARPENTER)' --karpenter-crds='$(KARPENTER_CRDS)' \
	  --argo-rollouts='$(ARGO_ROLLOUTS)' --argo-rollouts-crds='$(ARGO_ROLLOUTS_CRDS)' \
	  --k8up='$(K8UP)' --k8up-crds='$(K8UP_CRDS)' --pgo='$(PGO)' --pgo-crds='$(PGO_CRDS)' \
	  --cluster-autoscaler='$(CLUSTER_AUTOSCALER)' --descheduler='$(DESCHEDULER)' $(ARGS)

previous:
	rm -rf build/previous && mkdir -p build/previous
	git archive --output=build/previous.tar $(PREVIOUS)
	tar -xf build/previous.tar -C build/previous

images: $(if $(PREVIOUS_IMAGE),previous)
	$(DOCKER) build $(ARGS) --tag '$(call required,IMAGE,NAME:TAG)' .
	$(if $(PREVIOUS_IMAGE),$(DOCKER) build $(ARGS) --tag '$(PREVIOUS_IMAGE)' build/previous)

# The files of a release: the wheel, and a chart and a manifest that name the image in REGISTRY.
dist: $(VENV)/.installed
	@test '$(or $(TAG),v$(VERSION))' = 'v$(VERSION)' || { echo 'the tag $(TAG) is not v$(VERSION)' >&2; exit 1; }
	rm -rf dist build/chart && mkdir -p dist build
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist .
	cp -R charts/podberth build/chart
	sed 's|repository: podberth$$|repository: $(call required,REGISTRY,HOST/PATH)/podberth|' \
	  charts/podberth/values.yaml > build/chart/values.yaml
	$(HELM) package build/chart --destination dist
	sed 's|image: podberth:|image: $(REGISTRY)/podberth:|' deploy/install.yaml > dist/install.yaml

publish-image:
	$(DOCKER) buildx build --platform linux/amd64,linux/arm64 --push $(ARGS) \
	  --tag '$(call required,REGISTRY,HOST/PATH)/podberth:$(VERSION)' .

publish-chart: $(VENV)/.installed
	$(HELM) push $(ARGS) dist/podberth-$(VERSION).tgz 'oci://$(call required,REGISTRY,HOST/PATH)/charts'

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "podberth needs Python 3.11 or later: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@
