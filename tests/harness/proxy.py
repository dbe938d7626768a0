"""A loopback TCP proxy that can break the connections through it, and a balancer that parts watches from the rest."""

import asyncio
import re
import socket
import ssl
import struct
import threading
from contextlib import suppress


class _Link:
    def __init__(self, client, flowing):
        self.writers = [client]
        self.flowing = asyncio.Event()
        if flowing:
            self.flowing.set()

    def reset(self):
        for writer in self.writers:
            with suppress(OSError):
                writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            writer.transport.abort()
        self.flowing.set()


class FaultProxy:
    """`connections` counts all that were ever accepted. Each fault is in force when its call returns.

    TLS passes through untouched.
    """

    _tls = None

    def __init__(self, target_port):
        self.connections = 0
        self._target_port = target_port
        self._links = set()
        self._new = "pass"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=self._tls))
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.refuse()
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def cut(self):
        """Reset the open connections."""
        self._change(None, _Link.reset)

    def refuse(self):
        """Reset the open connections, and every new one until `resume`."""
        self._change("refuse", _Link.reset)

    def stall(self, *, new=True):
        """Keep the open connections up but silent, and new ones too unless `new` is false."""
        self._change("stall" if new else "pass", lambda link: link.flowing.clear())

    def resume(self):
        """End every fault. What a stall held back is delivered."""
        self._change("pass", lambda link: link.flowing.set())

    def _change(self, new, each):
        async def change():
            self._new = new or self._new
            for link in self._links:
                each(link)

        asyncio.run_coroutine_threadsafe(change(), self._loop).result()

    async def _close(self):
        self._server.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    async def _serve(self, from_client, to_client):
        self.connections += 1
        link = _Link(to_client, flowing=self._new == "pass")
        self._links.add(link)
        try:
            if self._new == "refuse":
                raise ConnectionRefusedError
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target_port)
            link.writers.append(to_server)
            await asyncio.gather(_pump(link, from_client, to_server), _pump(link, from_server, to_client))
        except OSError:
            link.reset()
        finally:
            self._links.discard(link)


class Balancer(FaultProxy):
    """Ends TLS, and sends each new watch to `watch_port`, and every other request to `port`, even on one connection."""

    def __init__(self, plane, port, watch_port):
        super().__init__(port)
        self.watch_port = watch_port
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(plane.folder / "server.crt", plane.folder / "server.key")
        self._trust = ssl.create_default_context(cafile=plane.folder / "ca.crt")
        self._trust.verify_flags &= ~ssl.VERIFY_X509_STRICT

    async def _serve(self, from_client, to_client):
        link, servers, answers = _Link(to_client, flowing=True), {}, []
        self._links.add(link)
        with suppress(OSError):
            while data := await from_client.read(2**16):
                if request := re.match(rb"[A-Z]+ (/\S*) HTTP/1.1\r\n", data):
                    port = self.watch_port if b"watch=true" in request[1] else self._target_port
                if port not in servers:
                    from_server, servers[port] = await asyncio.open_connection("127.0.0.1", port, ssl=self._trust)
                    link.writers.append(servers[port])
                    answers.append(asyncio.create_task(_pump(link, from_server, to_client)))
                servers[port].write(data)
        for writer in link.writers:
            writer.transport.abort()
        await asyncio.gather(*answers)
        self._links.discard(link)


async def _pump(link, reader, writer):
    with suppress(OSError):
        while data := await reader.read(2**16):
            await link.flowing.wait()
            if writer.is_closing():
                break
            writer.write(data)
            await writer.drain()
    await link.flowing.wait()
    writer.close()
