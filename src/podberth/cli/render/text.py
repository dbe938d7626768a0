"""The text form of a plan: the conclusion first, and a screenful however large the cluster is."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from podberth.cli.render.terminal import PARTIAL, Screen, Style, workload_title
from podberth.inspection.actions import Action, Verb
from podberth.model.verdicts import counted

_VERB_STYLES = {Verb.EVICT: Style.BAD, Verb.REMOVE_DAEMON: Style.BAD, Verb.HOLD: Style.WARNING}


class Text:
    def __init__(self, *, wide: bool) -> None:
        self._screen = Screen(wide=wide)

    def plan(self, summary: str, actions: Sequence[Action]) -> None:
        screen = self._screen
        screen.line(summary, Style.BOLD)
        for (namespace, workload), group in groupby(actions, lambda action: (action.namespace, action.workload)):
            screen.heading(workload_title(namespace, workload))
            for verb, same in groupby(group, lambda action: action.action):
                screen.alike(f"  {verb:<15}", _VERB_STYLES.get(verb, Style.GOOD), [action.message for action in same])


def plan_summary(actions: Sequence[Action], *, partial: bool) -> str:
    counts = Counter(action.action for action in actions)
    tally = ", ".join(f"{counts[verb]} {verb}" for verb in Verb if counts[verb])
    lead = (
        f"{counted(len(actions), 'action')}: {tally}." if actions else "Nothing would be placed differently or moved."
    )
    return PARTIAL * partial + lead
