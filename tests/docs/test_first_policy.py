"""docs/first-policy.md is followed as it is written, and kubectl says what the page quotes."""

from tests.docs import pages
from tests.harness import build, eventually, name_of

PAGE = pages.ROOT / "docs" / "first-policy.md"


def test_the_page_leads_from_a_dry_run_to_a_drain_and_back(cluster, operator, tmp_path):
    [policy], file = pages.fenced(PAGE, "yaml"), tmp_path / "drains.yaml"
    in_dry_run, in_drain = (code for code in pages.inline_code(PAGE) if "its replacement" in code)
    blanks = {"NODE": "old", file.name: str(file)}
    calls = [[blanks.get(word, word) for word in words] for words, _ in pages.commands(PAGE, "kubectl")]
    apply, wait, rehearse, drain, list_moves, uncordon, delete = calls
    cluster.add_node("old")
    cluster.create(build.deployment("web"))
    [old] = cluster.wait_pods("web", 1)
    cluster.add_node("new")

    file.write_text(policy)
    cluster.kubectl(*apply)
    cluster.kubectl(*wait)
    eventually(lambda: in_dry_run in cluster.kubectl(*rehearse).stderr)
    assert [name_of(pod) for pod in cluster.pods("web")] == [name_of(old)]

    file.write_text(policy.replace("DryRun", "Active"))
    cluster.kubectl(*apply)
    eventually(lambda: "would leave when" in cluster.kubectl(*rehearse).stderr)
    assert in_drain in cluster.kubectl(*drain).stderr
    assert cluster.placement("web") == ["new"]
    eventually(lambda: "Succeeded" in cluster.kubectl(*list_moves).stdout)
    cluster.kubectl(*uncordon)

    cluster.kubectl(*delete)
    rehearse = ["new" if word == "old" else word for word in rehearse]
    eventually(lambda: "podberth:" not in cluster.kubectl(*rehearse).stderr)
