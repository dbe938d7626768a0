"""A finding of `audit`. Its fields are the public JSON."""

from msgspec import Struct

from podberth.model.verdicts import Rule


class Finding(Struct, frozen=True, rename="camel", gc=False):
    kind: str
    namespace: str
    name: str
    rule: Rule
    reason: str
    message: str
    fix: str
    workload: str  # As Kind/name: the topmost controller, or the object itself.
    node: str = ""

    @property
    def order(self) -> tuple[str, ...]:
        return self.namespace, self.workload, self.reason, self.rule, self.name, self.message
