"""What stands between a person and their API server: an HTTP gateway, and forward proxies. All on loopback."""

import asyncio
import ssl
from base64 import b64decode
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web


@asynccontextmanager
async def serving(handler, tls):
    """Yields the address."""
    runner = web.ServerRunner(web.Server(handler), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


class Gateway:
    """Serves the real API server under /k8s, as its administrator. `fault` may answer a request in its place."""

    def __init__(self, plane, tls):
        self.requests, self.encodings, self.fault = [], [], None
        self._plane, self._serving = plane, serving(self._relay, tls)

    async def __aenter__(self):
        self.url = await self._serving.__aenter__() + "/k8s"
        tls = ssl.create_default_context(cadata=self._plane.authority.certificate.decode())
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls), auto_decompress=False)
        return self

    async def __aexit__(self, *failure):
        await self._serving.__aexit__(*failure)
        await self._session.close()

    async def _relay(self, request):
        self.requests.append(request)
        if self.fault and (answer := await self.fault(request)) is not None:
            return answer
        headers = {name: request.headers.get(name, "") for name in ("Accept", "Accept-Encoding", "Content-Type")}
        headers["Authorization"] = f"Bearer {self._plane.token}"
        url = self._plane.server + request.path_qs.removeprefix("/k8s")
        async with self._session.request(request.method, url, headers=headers, data=await request.read()) as reply:
            self.encodings.append(reply.headers.get("Content-Encoding"))
            kept = {name: value for name, value in reply.headers.items() if name.startswith("Content-")}
            return web.Response(status=reply.status, headers=kept, body=await reply.read())


class ForwardProxy:
    """Speaks HTTP CONNECT and SOCKS5, and leads to loopback whatever host is asked for.

    `asked` holds the host and the login of each connection.
    """

    def __init__(self, tls=None, password=None):
        self.asked, self._tls, self._password = [], tls, password

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=self._tls)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()

    async def _serve(self, reader, writer):
        with suppress(OSError, EOFError, asyncio.CancelledError):
            greet = _socks if await reader.readexactly(1) == b"\5" else _connect
            host, port, login, granted, refused = await greet(reader, writer)
            self.asked.append((host.lower(), login))
            if self._password and login.partition(":")[2] != self._password:
                writer.write(refused)
            else:
                from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
                writer.write(granted)
                await asyncio.gather(_pump(reader, to_server), _pump(from_server, writer))
        writer.close()


async def _connect(reader, _writer):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
    host, _, port = first.split()[1].rpartition(":")
    logins = [b64decode(line.split()[-1]).decode() for line in lines if line.startswith("Proxy-Authorization")]
    return host, int(port), "".join(logins), b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 407 Log in\r\n\r\n"


async def _socks(reader, writer):
    async def counted():
        return await reader.readexactly((await reader.readexactly(1))[0])

    login, logs_in = "", 2 in await counted()
    writer.write(b"\5\2" if logs_in else b"\5\0")
    if logs_in:
        await reader.readexactly(1)
        login = (await counted() + b":" + await counted()).decode()
        writer.write(b"\1\0")
    is_name = (await reader.readexactly(4))[3] == 3
    host = (await counted()).decode() if is_name else ".".join(map(str, await reader.readexactly(4)))
    port = int.from_bytes(await reader.readexactly(2))
    return host, port, login, b"\5\0\0\1" + bytes(6), b"\5\2\0\1" + bytes(6)


async def _pump(reader, writer):
    try:
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()
