"""A cluster index with a stand-in for the label writer and the DaemonSet controller, for the pure decisions."""

from msgspec.structs import replace

from podberth.decisions.steer.choice import choose, daemon_nodes, labelled_nodes
from podberth.decisions.steer.opt_in import Limits, find_opt_ins, steer_key
from podberth.model.objects import Pod
from tests.harness import build
from tests.harness.index import index, put
from tests.operator.steer.daemons import RACK


def node(name, labels=None, **options):
    """A node such as a1 is in rack a."""
    return build.node(name, ({RACK: name[0]} if name[1:] else {}) | (labels or {}), **options)


def app(name, on, **options):
    return build.pod(f"{name}-{on}", labels={"app": name}, nodeName=on, **options)


class World:
    def __init__(self, *objects):
        self.cluster, self.now, self._timers = index(*objects), 0.0, {}

    def put(self, obj):
        return put(self.cluster, obj)

    def daemon_set(self, name):
        return self.cluster.daemon_sets["default", name]

    def names(self, nodes):
        return sorted(self.cluster.nodes.names(nodes))

    def change(self, name, **fields):
        self.cluster.put(replace(self.cluster.nodes.by_name[name], **fields))

    def labelled(self, name):
        return self.names(labelled_nodes(steer_key("default", name), self.cluster))

    def label(self, name, nodes):
        key = steer_key("default", name)
        for each in list(self.cluster.nodes.by_name.values()):
            labels = {label: value for label, value in each.labels.items() if label != key}
            self.change(each.name, labels=labels | ({key: "true"} if each.name in nodes else {}))

    def run(self, name, nodes):
        daemon_set = self.daemon_set(name)
        for each in self.names(daemon_nodes(daemon_set, self.cluster)):
            self.cluster.remove(Pod, "default", f"{name}-{each}")
        for each in nodes:
            self.cluster.put(replace(daemon_set.template, name=f"{name}-{each}", node=each))

    def steering(self, name):
        return find_opt_ins(self.cluster, Limits()).steered[steer_key("default", name)]

    def choice(self, name):
        opt_ins, key = find_opt_ins(self.cluster, Limits()), steer_key("default", name)
        choice = choose(opt_ins.steered[key], opt_ins, self.cluster, self._timers.get(key, {}), self.now)
        self._timers[key] = choice.timers
        return choice

    def chosen(self, name):
        return self.names(self.choice(name).nodes)

    def settle(self, *order):
        """Each round decides them all before any pod follows its label. Returns their nodes."""
        for _ in range(4 * len(order) + 2):
            before = [(self.labelled(name), daemon_nodes(self.daemon_set(name), self.cluster)) for name in order]
            for name in order:
                self.label(name, self.chosen(name))
            for name in order:
                self.run(name, self.labelled(name))
            if before == [(self.labelled(n), daemon_nodes(self.daemon_set(n), self.cluster)) for n in order]:
                return {name: self.labelled(name) for name in order}
        raise AssertionError("the DaemonSets never settle")
