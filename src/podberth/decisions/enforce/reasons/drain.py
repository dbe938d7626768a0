"""The pod's node is being drained, which a cordon announces."""

from podberth.decisions.enforce.reasons.cordon import Cordon


class Drain(Cordon):
    pass
