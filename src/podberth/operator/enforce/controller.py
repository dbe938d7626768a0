"""Builds the parts of Enforce around one ledger, for one term as the leader."""

from podberth.decisions.enforce.history import RATE_LIMIT_SECONDS
from podberth.decisions.enforce.ledger import Ledger
from podberth.kube.workqueue import run_together
from podberth.operator.enforce.checker import Checker
from podberth.operator.enforce.executor import Executor
from podberth.operator.enforce.gatekeeper import Gatekeeper
from podberth.operator.enforce.proposer import Proposer
from podberth.operator.enforce.records import Records
from podberth.operator.enforce.recovery import Recovery
from podberth.operator.enforce.reports import publish_open_moves
from podberth.operator.enforce.requests import Requests
from podberth.operator.enforce.throttle import Throttle
from podberth.operator.enforce.usage import UsageReader
from podberth.operator.runtime.context import Context
from podberth.operator.webhook.registration import Registration


class EnforceController:
    """Owns the ledger."""

    def __init__(self, context: Context, registration: Registration) -> None:
        self._context = context
        self._ledger = ledger = Ledger(context.cluster)
        self._throttle = Throttle(context.settings.max_evictions_per_minute, context.clock)
        records = Records(context)
        # The executor listens to pods first, so that every other listener finds the ledger current.
        executor = Executor(context, ledger, records, registration)
        requests = Requests(context, ledger, records, executor)
        self._recovery = Recovery(context, ledger, records, executor, requests)
        proposer = Proposer(context, ledger)
        executor.on_finish.append(proposer.after)
        gatekeeper = Gatekeeper(context, ledger, self._throttle, proposer, executor, records, registration)
        gatekeeper.on_request = requests.note
        self.checker = Checker(context, proposer, gatekeeper)
        self.usage = UsageReader(context)
        self.usage.listeners.append(proposer.after_new_usage)
        self._parts = records, executor, requests, self._recovery, proposer, gatekeeper

    async def run(self) -> None:
        publish_open_moves(self._ledger, self._context.clock)
        try:
            await run_together(self.checker.run(), self.usage.run(), self._move())
        finally:
            for move in self._ledger.open():
                self._ledger.close(move)  # The room that it reserved would outlive this term in the index.

    async def _move(self) -> None:
        await self._recovery.resume()
        recent = self._context.clock() - RATE_LIMIT_SECONDS
        capped = (
            move for move in self._ledger if move.spec.method and move.spec.from_node and not move.urgency.is_eviction
        )
        self._throttle.spend(sum(move.started > recent for move in capped))
        await run_together(*(part.run() for part in self._parts))
