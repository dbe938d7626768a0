"""Runs the asynchronous layer on a loop of its own, so that its tests read like the others."""

import asyncio
import threading
from contextlib import AsyncExitStack

import pytest

from podberth.kube.client import Client
from podberth.kube.config import find_connection


class Background:
    def __init__(self):
        self.loop = asyncio.new_event_loop()
        self.stack = AsyncExitStack()
        self.futures = []

    def spawn(self, coroutine):
        self.futures.append(asyncio.run_coroutine_threadsafe(coroutine, self.loop))
        return self.futures[-1]

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(60)

    def enter(self, manager):
        return self.run(self.stack.enter_async_context(manager))

    async def close(self):
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.stack.aclose()


@pytest.fixture
def background():
    background = Background()
    thread = threading.Thread(target=background.loop.run_forever, daemon=True)
    thread.start()
    yield background
    background.run(background.close())
    background.loop.call_soon_threadsafe(background.loop.stop)
    thread.join()
    background.loop.close()
    for future in background.futures:
        if future.done() and not future.cancelled():
            future.result()


@pytest.fixture
def connect(cluster, background):
    """Makes a Client; takes the keywords of `write_kubeconfig`."""

    def connect(kind=Client, **options):
        return background.enter(kind(find_connection(cluster.plane.write_kubeconfig(**options))))

    return connect


@pytest.fixture
def reader(cluster):
    """A service account that may read the test's namespace: administrators are never throttled."""
    subject = {"kind": "ServiceAccount", "name": "reader", "namespace": cluster.namespace}
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "reader"}}
    cluster.create(
        rbac | {"kind": "Role", "rules": [{"apiGroups": [""], "resources": ["*"], "verbs": ["list", "watch"]}]}
    )
    cluster.create(rbac | {"kind": "RoleBinding", "roleRef": {"kind": "Role", "name": "reader"}, "subjects": [subject]})
    return (cluster.namespace, "reader"), f"system:serviceaccount:{cluster.namespace}:reader"
