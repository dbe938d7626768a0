"""The dashboard's queries, on the real Prometheus while it scrapes an operator at work."""

import json
import re
import time

from tests.harness import READY_AFTER, build, eventually, node_of
from tests.harness.chart import CHART
from tests.harness.prometheus import scraping
from tests.operator.enforce.scenes import CAREFUL, HDD, SSD
from tests.operator.scene import ssd_daemons

DASHBOARD = json.loads((CHART / "dashboard.json").read_text())
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
VARIABLES = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"]}


def test_every_query_has_data_and_a_namespaces_first_move_is_an_increase(identity, cluster, start_operator):
    operator, started = start_operator(wait=False), time.time()
    with scraping(operator) as ask:

        def values(query):
            return [float(each["value"][1]) for each in ask("query", query=query)["result"]]

        def is_drawn(target, namespace):
            query = target["expr"].replace("$namespace", namespace).replace("$__rate_interval", "1m")
            found = ask("query_range", query=query, start=started, end=time.time(), step=0.25)["result"]
            legend = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
            assert all(legend <= each["metric"].keys() for each in found), query
            return any(value != "NaN" for each in found for _, value in each["values"])

        operator.wait_ready()
        cluster.add_node("a", SSD)
        ssd_daemons(cluster, ["a"])
        web = cluster.create(build.deployment("web", nodeSelector=SSD, annotations=CAREFUL | {READY_AFTER: "never"}))
        cluster.wait_running(cluster.create(build.pod("bare", nodeSelector=SSD, annotations=CAREFUL)))
        cluster.set_pod_ready(cluster.wait_running(eventually(lambda: cluster.pods(web))[0]), True)
        here = f'namespace="{cluster.namespace}"'
        eventually(lambda: values(f"sum(podberth_moves_total{{{here}}})"), equals=[0])

        cluster.add_node("b", SSD)
        cluster.label("a", HDD)
        eventually(lambda: values(f"podberth_moves_open{{{here}}}"), equals=[1])
        (new,) = eventually(lambda: [pod for pod in cluster.pods(web) if node_of(pod) == "b"])
        cluster.set_pod_ready(cluster.wait_running(new), True)
        eventually(lambda: values(f'increase(podberth_moves_total{{{here},result="Succeeded"}}[1m]) > 0'))
        eventually(lambda: values("sum(podberth_moves_open)"), equals=[0])
        assert values(f'podberth_moves_held{{{here},reason="NotReplaceable"}}') == [1]

        for namespace in (VARIABLES["namespace"]["allValue"], cluster.namespace):
            eventually(lambda n=namespace: [each["expr"] for each in TARGETS if not is_drawn(each, n)], equals=[])
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", VARIABLES["namespace"]["query"]).groups()
        assert cluster.namespace in ask(f"label/{label}/values", **{"match[]": metric})
