"""At most one replica leads, and one that has lost the Lease cannot write."""

from datetime import UTC, datetime, timedelta

import pytest

from podberth.kube.errors import FencedError
from podberth.kube.lease import Elector
from podberth.kube.resources import PODS
from tests.harness import build, consistently, eventually


@pytest.fixture
def replica(cluster, connect, background):
    def replica(identity, duration, **options):
        elector = Elector(connect(**options), cluster.namespace, "leader", identity, duration)

        async def lead():
            await elector.acquire()
            await elector.hold()

        return elector, background.spawn(lead())

    return replica


def takes_over(successor, leader):
    eventually(lambda: successor.leading)
    assert not leader.leading


def test_one_of_several_leads_and_a_release_hands_over_before_the_term_ends(cluster, replica, background):
    replicas = [replica(name, 3) for name in "abc"]
    leader, term = eventually(lambda: [each for each in replicas if each[0].leading])[0]
    consistently(lambda: [elector for elector, _ in replicas if elector.leading], equals=[leader], seconds=0.6)

    term.cancel()
    cluster.patch(cluster.get("Lease", "leader"), {"spec": {"leaseDurationSeconds": 3600}})
    background.run(leader.release())

    assert not leader.leading
    eventually(lambda: sum(elector.leading for elector, _ in replicas), equals=1)
    assert cluster.get("Lease", "leader")["spec"]["leaseTransitions"] == 1


@pytest.mark.parametrize(("age", "has_leader"), [(0, True), (3000, False)])
def test_a_new_replica_need_not_wait_for_a_renewal_to_know_of_a_leader(cluster, connect, background, age, has_leader):
    renewed = datetime.now(UTC) - timedelta(seconds=age)
    spec = {"holderIdentity": "a", "renewTime": renewed.strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
    cluster.create({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "l"}, "spec": spec})
    elector = Elector(connect(), cluster.namespace, "l", "b", 3600)
    background.run(elector.look())
    assert elector.has_leader == has_leader


def test_a_leader_that_is_cut_off_is_fenced_before_another_takes_over(cluster, connect, replica, background, proxy):
    leader, term = replica("a", 2, server=proxy.url)
    eventually(lambda: leader.leading)
    successor, _ = replica("b", 2)

    proxy.stall()

    takes_over(successor, leader)
    term.result(30)
    with pytest.raises(FencedError):
        background.run(connect().fenced(leader.fence).create(PODS, cluster.namespace, build.pod("late")))
    assert cluster.pods() == []


def test_a_change_to_the_leases_metadata_does_not_end_the_term(cluster, replica):
    leader, term = replica("a", 4)
    eventually(lambda: leader.leading)
    renewed = cluster.label(cluster.get("Lease", "leader"), {"touched": "yes"})["spec"]["renewTime"]
    eventually(lambda: cluster.get("Lease", "leader")["spec"]["renewTime"] > renewed)
    assert not term.done()


def test_deleting_the_lease_does_not_make_two_leaders(cluster, replica, proxy):
    leader, _ = replica("a", 2, server=proxy.url)
    eventually(lambda: leader.leading)
    successor, _ = replica("b", 2)
    eventually(lambda: successor.holder, equals="a")

    proxy.stall()
    cluster.delete("Lease", "leader")

    takes_over(successor, leader)


def test_a_seizure_dismisses_those_who_run_during_it_but_nobody_who_starts_later(cluster, connect, replica, background):
    leader, term = replica("a", 3)
    eventually(lambda: leader.leading)
    usurper = Elector(connect(), cluster.namespace, "leader", "usurper", 3)
    assert background.run(usurper.seize()) == 3
    holding = background.spawn(usurper.hold())
    latecomer, _ = replica("b", 3)
    term.result(30)
    eventually(lambda: leader.dismissed.is_set() and latecomer.dismissed.is_set())

    holding.cancel()  # As in a crash: the Lease is not given back.
    eventually(lambda: not usurper.leading)
    successor, _ = replica("c", 3)
    takes_over(successor, latecomer)
