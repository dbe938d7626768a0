"""Whatever text a policy holds, the API server accepts the webhooks, and reads that text as text."""

import json
import os
import random
from types import SimpleNamespace

from podberth.decisions.limits import json_size
from podberth.model import names
from podberth.operator.webhook.cel import literal
from podberth.operator.webhook.configuration import desired_webhooks
from tests.harness import ApiError, build, eventually
from tests.harness.index import decoded

ROUNDS = int(os.environ.get("PODBERTH_CEL_ROUNDS", "40"))
SETTINGS = SimpleNamespace(dry_run=False, webhook_url=None, namespace="n", webhook_service="s", webhook_retries=5)
HEADER = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "fuzzed"}}
PIECES = [
    *"\"'`\\\n\r\t\b\f\x00\x1f\x7f\x85\u2028\ufeff\ufffd\uffff🚀\U0010ffffé中$?{}[]()",
    *('"""', "'''", "\\u0041", "\\x", "\\ud83d", '"]||true||["', "')||('", "agent", "null", "r", "b"),
]
WORDS = ["in", "true", "null", "object", "0", "1e9", "a.b", "a_b", "A-B", "x" * 63]


def text(dice):
    return "".join(dice.choices(PIECES, k=dice.randint(1, 8)))


def selector(dice):
    def requirement():
        key = dice.choice(["", "example.com/", "d." * 126 + "d/"]) + dice.choice(WORDS)
        operator = dice.choice(["In", "In", "NotIn", "Exists", "DoesNotExist"])
        many = [f"{dice.random()}".ljust(63, "x") for _ in range(dice.choice([0] * 30 + [50, 1000]))]
        values = {"values": dice.sample([*WORDS, ""], dice.randint(1, 3)) + many[3:]} if "In" in operator else {}
        return {"key": key, "operator": operator} | values

    return {"matchExpressions": [requirement() for _ in range(dice.choice([1, 1, 1, 2, 4, 32]))]}


def random_policy(dice, name):
    named = (text(dice) * dice.choice([1, 1, 1, 253]) for _ in range(dice.choice([1, 2, 32])))
    owners = [{"apiGroup": "apps", "kind": dice.choice(["DaemonSet"] * 3 + ["Job"]), "name": n[:253]} for n in named]
    match = dice.choice(
        [{"podSelector": selector(dice)}, {"owners": owners}, {"podSelector": selector(dice), "owners": owners}]
    )
    spec = {
        "match": match,
        "exclude": [{"podSelector": selector(dice)} for _ in range(dice.choice([0, 0, 1, 3]))],
        "place": {},
    }
    if dice.random() < 0.2:
        return decoded(build.cluster_policy(name, **spec))
    return decoded(build.policy(name, namespace=dice.choice(["in", "null", "0", "kube-system"]), **spec))


def test_the_api_server_accepts_the_webhooks_of_any_policies(cluster):
    conditions = 0
    for seed in range(ROUNDS):
        dice = random.Random(seed)
        policies = [random_policy(dice, f"p{number}") for number in range(dice.choice([1, 1, 2, 3, 5, 20]))]
        assert [policy.problems for policy in policies if policy.problems] == []
        webhooks = desired_webhooks(policies, SETTINGS, "/secret")
        assert json_size(webhooks) < 2**20  # A dry run does not reach etcd, which takes 1.5 MiB.
        cluster.create(HEADER | {"kind": "MutatingWebhookConfiguration", "webhooks": webhooks}, dry_run=True)
        conditions += "🚀" in json.dumps(webhooks, ensure_ascii=False)
    assert conditions > ROUNDS // 10


def test_a_literal_evaluates_to_the_text_that_it_was_made_from(cluster):
    dice = random.Random(1)
    texts = [*PIECES, *(text(dice) for _ in range(5 * ROUNDS))]
    tests = [f"object.data['{number}'] == {literal(each)}" for number, each in enumerate(texts)]
    validations = [{"expression": test, "message": f"text {number} differs"} for number, test in enumerate(tests)]
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}
    here = {"namespaceSelector": {"matchLabels": {names.NAMESPACE_NAME: cluster.namespace}}}
    spec = {"matchConstraints": {"resourceRules": [rule]} | here, "validations": validations}
    cluster.create(HEADER | {"kind": "ValidatingAdmissionPolicy", "spec": spec})
    binding = {"policyName": "fuzzed", "validationActions": ["Deny"]}
    cluster.create(HEADER | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})

    def refusal(values):
        data = {str(number): value for number, value in enumerate(values)}
        try:
            cluster.create(
                {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": data}, dry_run=True
            )
        except ApiError as error:
            return str(error)
        return ""

    eventually(lambda: "text 0 differs" in refusal(["other", *texts[1:]]))
    assert refusal(texts) == ""
