import pytest

from tests.operator.place.shapes import PGO, stand_in_crd

_K8UP_KINDS = ("Schedule", "Backup", "Check", "Prune", "Archive", "Restore")


@pytest.fixture(scope="session")
def backup_operators(plane):
    """Stand-ins for the CRDs of k8up and PGO."""
    k8up = [stand_in_crd("k8up.io", kind, "v1") for kind in _K8UP_KINDS]
    plane.cluster.install_crds([*k8up, stand_in_crd(PGO, "PostgresCluster", "v1beta1", "v1")])
