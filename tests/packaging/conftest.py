import pytest

from podberth.sandbox.cluster import Cluster


@pytest.fixture
def account(plane, identity, cluster):
    token = plane.service_account_token(identity.namespace, identity.service_account)
    account = Cluster(plane.server, plane.authority.certificate, token, cluster.namespace)
    yield account
    account.close()
