"""Which namespaces have series of their own."""

from podberth.operator.runtime.namespaced_metrics import NamespacedCounter, NamespaceLabel


def test_series_begin_at_zero_are_bounded_and_go_with_their_namespace():
    label, counter = NamespaceLabel(most=2), NamespacedCounter("moves", "", ["namespace", "result"], registry=None)
    label.existing = namespaces = ["a", "b", "c"]
    counter.start_at_zero(label, [("Undone",)])

    def scraped():
        (family,) = counter.collect()
        return {each.labels["namespace"]: each.value for each in family.samples if each.name == "moves_total"}

    assert scraped() == {"a": 0, "b": 0, "_other": 0}
    for namespace in ("a", "b", "c", "gone"):
        counter.add(namespace, "Undone")
    assert scraped() == {"a": 1, "b": 1, "_other": 2}
    namespaces.remove("a")
    assert scraped() == {"b": 1, "c": 0, "_other": 2}
