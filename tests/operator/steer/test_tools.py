"""kubectl and Helm, on a manifest that has its own nodeSelector."""

import json

import pytest

from tests.operator.steer.daemons import NEW_IMAGE, add_nodes, beside, key_of, pod_spec, run_app, settles_on, steered

OLD_IMAGE = "example.invalid/app:1"
LINUX = {"kubernetes.io/os": "linux"}


def manifest(image=OLD_IMAGE, steer="true"):
    agent = steered("agent", beside("shop"), steer=steer, nodeSelector=LINUX)
    agent["spec"]["template"]["spec"]["containers"][0]["image"] = image
    return json.dumps(agent)


@pytest.fixture
def check(cluster, operator):
    """Waits for the agent to be steered with this image, and returns its pods and its generation."""
    add_nodes(cluster, *"abc")
    run_app(cluster, "shop", "a", "b")

    def check(image):
        agent = cluster.get("DaemonSet", "agent")
        pods = settles_on(cluster, agent, "ab")
        spec = pod_spec(cluster, agent)
        assert (spec["nodeSelector"], spec["containers"][0]["image"]) == (LINUX | {key_of(agent): "true"}, image)
        return pods, cluster.get(agent)["metadata"]["generation"]

    return check


@pytest.mark.parametrize("command", ["apply", "apply --server-side", "replace"])
def test_kubectl_opts_in_reapplies_updates_and_undoes(cluster, check, command):
    def send(text, command=command):
        cluster.kubectl(*command.split(), "-f", "-", stdin=text)

    send(manifest(steer="false"), "create" if command == "replace" else command)
    cluster.kubectl("wait", "daemonset/agent", "--for=jsonpath={.status.numberReady}=2", "--timeout=60s")
    send(manifest())
    state = check(OLD_IMAGE)
    send(manifest())
    assert check(OLD_IMAGE) == state
    if command != "replace":
        assert cluster.kubectl("diff", *command.split()[1:], "-f", "-", stdin=manifest()).stdout == ""

    send(manifest(NEW_IMAGE))
    assert check(NEW_IMAGE)[1] == state[1] + 1
    cluster.kubectl("rollout", "undo", "daemonset/agent")
    state = check(OLD_IMAGE)

    # The first revision is from before the opt-in, and has no key.
    cluster.kubectl("rollout", "undo", "daemonset/agent", "--to-revision=1")
    assert check(OLD_IMAGE) == state


@pytest.mark.parametrize("server_side", ["true", "false"])
def test_helm_opts_in_upgrades_and_rolls_back(cluster, check, tmp_path, server_side):
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: agent, version: 1.0.0}")
    (tmp_path / "values.yaml").write_text(json.dumps({"image": OLD_IMAGE, "steer": "true"}))
    (tmp_path / "templates" / "agent.yaml").write_text(manifest("{{ .Values.image }}", "{{ .Values.steer }}"))

    def helm(*args):
        cluster.helm(*args, f"--server-side={server_side}")

    helm("install", "agent", tmp_path, "--set-string", "steer=false")
    cluster.kubectl("wait", "daemonset/agent", "--for=jsonpath={.status.numberReady}=2", "--timeout=60s")
    helm("upgrade", "agent", tmp_path, "--reset-values")
    state = check(OLD_IMAGE)
    helm("upgrade", "agent", tmp_path)
    assert check(OLD_IMAGE) == state

    helm("upgrade", "agent", tmp_path, "--set", f"image={NEW_IMAGE}")
    assert check(NEW_IMAGE)[1] == state[1] + 1
    helm("rollback", "agent")
    assert check(OLD_IMAGE)[1] == state[1] + 2
