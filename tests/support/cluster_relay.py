"""Stands between a component and the test's API server, and makes the network misbehave."""

import asyncio
import contextlib
import re
import ssl
import threading

_REQUEST_LINE = re.compile(rb"(GET|POST|PATCH|DELETE) (\S+) HTTP/1.1")
_EXPIRED = b'{"type":"ERROR","object":{"kind":"Status","reason":"Expired","code":410,"message":"too old"}}\n'
_GONE = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(_EXPIRED), _EXPIRED)


class Relay:
    def __init__(self, plane):
        self.requests = []
        """Each request's method and target."""
        self.offline = False
        self.lagging = None
        """A pattern: while it is set, the answers to requests that match are held back."""
        self.watches_expire = False
        """While true, the next watch of each resource is told that the server no longer holds its version."""
        self.lose_answer_to = None
        """A pattern: the next request that matches is carried out, and its connection is cut before the answer."""
        self._plane, self._connections, self._expired = plane, set(), set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._outward = ssl.create_default_context(cafile=plane.authority)
        inward = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        inward.load_cert_chain(plane.certificate, plane.key)
        self._server = self._call(asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=inward))
        self.port = self._server.sockets[0].getsockname()[1]

    def count(self, pattern):
        return sum(bool(re.search(pattern, request)) for request in list(self.requests))

    def cut(self):
        """Break every connection, and refuse new ones until `offline` is cleared."""
        self.offline = True
        self._call(self._cut())

    def close(self):
        self._loop.call_soon_threadsafe(self._server.close)
        self.cut()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _cut(self):
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _serve(self, from_client, to_client):
        self._connections.add(asyncio.current_task())
        with contextlib.suppress(asyncio.CancelledError, OSError, ExceptionGroup), contextlib.ExitStack() as stack:
            stack.callback(to_client.transport.abort)
            if self.offline:
                return
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._plane.port, ssl=self._outward)
            stack.callback(to_server.transport.abort)
            asked = [""]
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._forward_requests(from_client, to_server, to_client, asked))
                tasks.create_task(self._forward_answers(from_server, to_client, asked))

    async def _forward_requests(self, reader, writer, to_client, asked):
        while data := await reader.read(1 << 16):
            if line := _REQUEST_LINE.match(data):
                asked.append(b" ".join(line.groups()).decode())
                self.requests.append(asked[-1])
                resource = asked[-1].partition("?")[0]
                if self.watches_expire and "watch=true" in asked[-1] and resource not in self._expired:
                    self._expired.add(resource)
                    to_client.write(_GONE)
                    continue
            writer.write(data)
        raise ConnectionError

    async def _forward_answers(self, reader, writer, asked):
        while data := await reader.read(1 << 16):
            if self.lose_answer_to and re.search(self.lose_answer_to, asked[-1]):
                self.lose_answer_to = None
                break
            while self.lagging and re.search(self.lagging, asked[-1]):
                await asyncio.sleep(0.02)
            writer.write(data)
        raise ConnectionError
