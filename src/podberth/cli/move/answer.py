"""What `move` says of each pod. The structs are its public JSON."""

from collections import Counter
from enum import StrEnum

from msgspec import Struct, field

from podberth.cli.render.terminal import Screen, Style
from podberth.model.messages import counted


class Outcome(StrEnum):
    MOVED = "Moved"
    GONE = "Gone"  # Something else took it away first.
    OPEN = "Open"
    STAYED = "Stayed"
    FAILED = "Failed"  # It has left, and no good replacement came of that.


class PodAnswer(Struct, rename="camel"):
    namespace: str
    pod: str
    from_node: str = field(name="from")
    outcome: Outcome = Outcome.OPEN
    to: str = ""
    replacement: str = ""
    pod_move: str = ""
    phase: str = ""
    method: str = ""
    message: str = ""

    @property
    def label(self) -> str:
        return self.phase if self.outcome == Outcome.OPEN else self.outcome

    @property
    def line(self) -> str:
        where = f"from {self.from_node}" + (f" to {self.to}" if self.to and self.outcome != Outcome.STAYED else "")
        return f"{self.namespace}/{self.pod} {where}" + (f": {self.message}" if self.message else "")


class Answer(Struct):
    summary: str
    moves: list[PodAnswer]


_WORDS = {
    Outcome.MOVED: "moved",
    Outcome.GONE: "went by other means",
    Outcome.OPEN: "asked to move, and not yet moved",
    Outcome.STAYED: "stayed",
    Outcome.FAILED: "left without a good replacement",
}
_STYLES = {Outcome.MOVED: Style.GOOD, Outcome.STAYED: Style.WARNING, Outcome.FAILED: Style.BAD}


def answer_of(pods: list[PodAnswer], already_there: int) -> Answer:
    counts = Counter(pod.outcome for pod in pods)
    parts = [f"{counted(counts[outcome], 'pod')} {words}" for outcome, words in _WORDS.items() if counts[outcome]]
    parts += [f"{counted(already_there, 'pod')} on the right node already"] if already_there else []
    return Answer(f"{'; '.join(parts) or 'There is no pod to move'}.", pods)


def print_progress(pod: PodAnswer) -> None:
    Screen().entry(f"{pod.label:<11}", _STYLES.get(pod.outcome, Style.PLAIN), pod.line)


def print_answer(answer: Answer) -> None:
    """Among hundreds of lines of progress, the pods that stayed would be lost."""
    screen = Screen()
    (screen.heading if answer.moves else screen.line)(answer.summary)
    for pod in answer.moves:
        if pod.outcome in (Outcome.STAYED, Outcome.FAILED):
            screen.entry(f"  {pod.outcome:<9}", _STYLES[pod.outcome], pod.line)
