"""podberth's filters against the real kube-scheduler, verdict by verdict. `make differential` runs it for longer."""

import json
import os
import re
from collections import Counter

import pytest

from podberth.decisions.enforce.balance.score import Layout
from podberth.decisions.enforce.balance.tally import Part
from podberth.model.messages import Rule
from podberth.scheduling.fit import check_fit
from tests.harness.index import index
from tests.scheduling.oracle import passed_nodes, running_oracle
from tests.scheduling.worlds import make_world

VERDICTS = int(os.environ.get("PODBERTH_VERDICTS") or 5000)
FIRST_SEED = int(os.environ.get("PODBERTH_SEED") or 0)

# Each must be the only thing that keeps some probe off some node. The scheduler never sees a pod with a nodeName.
CAUSES = {
    "node selector": (Rule.NODE_SELECTOR, ""),
    "node affinity": (Rule.NODE_AFFINITY, ""),
    "taint": (Rule.TAINTS, ""),
    "cordon": (Rule.UNSCHEDULABLE, ""),
    "pod affinity": (Rule.POD_AFFINITY, ""),
    "own anti-affinity": (Rule.POD_ANTI_AFFINITY, "^has a"),
    "another pod's anti-affinity": (Rule.POD_ANTI_AFFINITY, "repels"),
    "spread: skew": (Rule.TOPOLOGY_SPREAD, "skew"),
    "spread: no topology label": (Rule.TOPOLOGY_SPREAD, "lacks"),
    "cpu": (Rule.RESOURCES, "cpu"),
    "memory": (Rule.RESOURCES, "memory"),
    "other resources": (Rule.RESOURCES, "storage|gpu|hugepages"),
    "pod count": (Rule.RESOURCES, "another pod"),
    "attach limit": (Rule.RESOURCES, "attach"),
    "host port": (Rule.HOST_PORTS, ""),
    "volume out of reach": (Rule.VOLUME_AFFINITY, "reach"),
    "claim missing or being deleted": (Rule.VOLUME_AFFINITY, "mount"),
    "ReadWriteOncePod in use": (Rule.VOLUME_IN_USE, ""),
}


def cause_of(exclusion):
    return next(
        name for name, (rule, words) in CAUSES.items() if rule == exclusion.rule and re.search(words, exclusion.message)
    )


def skews_by_the_score(pod, node, cluster):
    """Whether the counts that a workload's score is made from put this node beyond `maxSkew`. None if they lack one."""
    tallies = [tally for tally in Layout(pod, cluster).spread if tally.part == Part.HARD]
    hard = [c for c in pod.shared.placement.topology_spread_constraints if c.when_unsatisfiable == "DoNotSchedule"]
    if not hard or len(tallies) < len(hard) or any(tally.level(node) is None for tally in tallies):
        return None
    return any(t.level(node) + 1 - (max(t.counts.histogram) - t.skew) > t.max_skew for t in tallies)


@pytest.mark.timeout(240 + VERDICTS // 20)
def test_every_verdict_is_the_schedulers():
    verdicts, sole_causes, disagreements, seed = Counter(), Counter(), [], FIRST_SEED
    skipped, skews = 0, Counter()
    with running_oracle() as oracle:
        while verdicts.total() < VERDICTS:
            world = make_world(seed, minor=oracle.minor)
            stored, messages = oracle.judge(world)
            assert len(messages) == len(world.probes), "a probe was bound"
            cluster = index(*stored)
            for probe in world.probes:
                pod = cluster.pods.get(probe["metadata"]["namespace"], probe["metadata"]["name"])
                fit, passed = check_fit(pod, cluster), passed_nodes(messages[pod.name])
                assert all("namespaceSelector" in what for what in fit.unchecked)
                if fit.unchecked and oracle.minor >= 34:
                    skipped += 1
                    continue
                for node in cluster.nodes.by_name:
                    bit = cluster.nodes.bit(node)
                    against = [exclusion for exclusion in fit.exclusions if exclusion.nodes & bit]
                    verdicts[node in passed] += 1
                    if bool(fit.nodes & bit) != (node in passed):
                        ours = [exclusion.message for exclusion in against] or "fits"
                        disagreements.append(
                            f"seed {seed}, {pod} on {node}\n  podberth: {ours}\n  scheduler: {messages[pod.name]}\n"
                            f"  {json.dumps(probe['spec'])}"
                        )
                    elif len(causes := set(map(cause_of, against))) == 1:
                        sole_causes.update(causes)
                    only_spread = all(exclusion.rule == Rule.TOPOLOGY_SPREAD for exclusion in against)
                    if only_spread and (skewed := skews_by_the_score(pod, node, cluster)) is not None:
                        assert skewed != (node in passed), f"seed {seed}, {pod} on {node}"
                        skews[skewed] += 1
            seed += 1
    print(
        f"\nKubernetes {oracle.version}, seeds {FIRST_SEED} to {seed - 1}: {verdicts.total()} verdicts, "
        f"{verdicts[True]} fit, {len(disagreements)} disagreements, "
        f"{skipped} unchecked pods left out. "
        f"The score's skew decided {skews.total()}, of which {skews[True]} were refusals. As the sole cause:",
        *(f"  {sole_causes[name]:6} {name}" for name in CAUSES),
        sep="\n",
    )
    if disagreements:
        pytest.fail("\n".join(disagreements[:: len(disagreements) // 12 + 1]), pytrace=False)
    assert 0.2 < verdicts[True] / verdicts.total() < 0.8
    assert set(sole_causes) == set(CAUSES)
    assert skews[True] and skews[False]
