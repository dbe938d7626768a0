"""A team with rights in one namespace, before and after it gets the chart's reader role."""

import shlex
from contextlib import closing

import pytest

from podberth.cli.sources.items import RESOURCES
from podberth.sandbox.cluster import Cluster
from tests.cli.test_live import RBAC, reader
from tests.cli.test_status import lease_of
from tests.harness import build, eventually
from tests.packaging.refusals import refusal

QUESTIONS = [["audit", "-A"], ["explain", "deploy/web"], ["plan", "--drain", "a"], ["status"]]


@pytest.fixture
def team(identity, cluster):
    """The flags of an account that is the admin of the test's namespace."""
    subject = {"kind": "ServiceAccount", "name": "team", "namespace": cluster.namespace}
    head = {"apiVersion": f"{RBAC}/v1", "kind": "RoleBinding", "metadata": {"name": "team"}}
    cluster.create(head | {"subjects": [subject], "roleRef": {"kind": "ClusterRole", "name": "admin"}})
    account = (cluster.namespace, "team")
    return ["--kubeconfig", cluster.plane.write_kubeconfig(service_account=account, namespace=cluster.namespace)]


def follow_advice(cluster, refused):
    assert (refused.status, "role podberth-reader" in refused.err) == (2, True), refused.err
    cluster.kubectl(*shlex.split(refused.err.partition("grants it with: kubectl ")[2].splitlines()[0]))


def test_the_errors_say_how_to_get_full_answers_and_those_hold_no_secret(cluster, identity, operator, podberth, team):
    for name in "ab":
        cluster.add_node(name)
    cluster.apply_policy(build.cluster_policy("all", place={}, enforce={}))
    cluster.wait_pods(cluster.create(build.deployment("web")))
    cluster.wait_pods(cluster.create(build.deployment("other", namespace=cluster.add_namespace())))
    refused = [podberth(*question, *team) for question in QUESTIONS]
    assert [(each.status, "--clusterrole=podberth-reader" in each.err) for each in refused] == [(2, True)] * 4
    follow_advice(cluster, refused[0])

    def answers(question, flags):
        answer = podberth(*question, "-o", "json", *flags)
        return answer.status, answer.err, answer.out and answer.json()

    for question in QUESTIONS:
        eventually(lambda q=question: answers(q, team) == answers(q, ["--kubeconfig", cluster.kubeconfig]))
        assert answers(question, team)[2]["gaps"] == []

    plane, secret = cluster.plane, cluster.webhook_path().split("/")[1]
    token = plane.service_account_token(cluster.namespace, "team")
    with closing(Cluster(plane.server, plane.authority.certificate, token, identity.namespace)) as account:
        for kind, name in ("MutatingWebhookConfiguration", "podberth"), ("Secret", "podberth-webhook-tls"):
            assert "forbidden" in refusal(account.get, kind, name)
            assert "forbidden" in refusal(account.list, kind)
        assert (len(secret), secret in str(account.get(lease_of(identity)))) == (32, False)


def test_its_plan_goes_by_the_settings_that_the_leader_reports(cluster, start_operator, podberth, team):
    cluster.add_node("a")
    start_operator("--no-surge")
    follow_advice(cluster, podberth("audit", *team))
    eventually(lambda: "surge.enabled is false" in podberth("plan", "--drain", "a", *team).err)


def test_it_may_list_all_that_the_commands_read_and_change_nothing(cluster, identity):
    """The commands pass over some kinds in silence if they are forbidden."""
    rules = cluster.get("ClusterRole", "podberth-reader")["rules"]
    listed = {(g, r) for rule in rules if "list" in rule["verbs"] for g in rule["apiGroups"] for r in rule["resources"]}
    owners = {("apps", "replicasets"), ("argoproj.io", "rollouts"), ("k8up.io", "schedules")}
    assert listed >= {(resource.group, resource.plural) for resource in RESOURCES.values()} | owners
    assert {verb for rule in rules for verb in rule["verbs"]} == {"get", "list"}


def test_a_partial_answer_names_the_role_too(cluster, identity, podberth):
    cluster.add_node("a")
    flags = ["--kubeconfig", reader(cluster, "tenant", ["nodes"], ["*"])]
    eventually(lambda: podberth("audit", *flags).out.startswith("Partial answer."))
    follow_advice(cluster, podberth("audit", *flags))
    eventually(lambda: podberth("audit", *flags).status, equals=0)


def test_status_finds_podberth_in_another_namespace_and_is_not_misled_by_a_lease(cluster, identity, podberth, team):
    home, binding = cluster.add_namespace(), cluster.get("ClusterRoleBinding", "podberth")
    for namespace in (cluster.namespace, home):
        cluster.create(lease_of(identity) | {"metadata": {"name": "podberth", "namespace": namespace}})
    follow_advice(cluster, podberth("status", *team))
    cluster.patch(binding, {"subjects": [binding["subjects"][0] | {"namespace": home}]})
    try:
        eventually(lambda: f'"namespace": "{home}"' in podberth("status", "-o", "json", *team).out)
    finally:
        cluster.patch(binding, {"subjects": binding["subjects"]})
