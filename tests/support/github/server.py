"""The stand-in's HTTP side: credentials, injected faults, ETags, and routing to REST, GraphQL or git."""

import base64
import hashlib
import json
import re
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt

from tests.support.github import graph, rest
from tests.support.github.records import Exchange
from tests.support.github.routing import APP


class Server(ThreadingHTTPServer):
    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub = hub

    def handle_error(self, *_):
        trace = traceback.format_exc()
        if not re.search(r"\n(BrokenPipe|ConnectionReset)Error", trace):
            self.hub.crashes.append(trace)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def date_time_string(self, timestamp=None):
        return super().date_time_string(self.server.hub.now())

    def handle_request(self):
        hub, url, content = self.server.hub, urlsplit(self.path), self._content()
        body = json.loads(content) if content and self.headers.get("Content-Type") == "application/json" else content
        exchange = Exchange(self.command, url.path.removeprefix("/api/v3"), dict(parse_qsl(url.query)), body or None)
        exchange.viewer = self._viewer(hub)
        fault = self._fault(hub, exchange) if exchange.viewer else None
        if fault and not fault.after:
            fault.action()
        if not fault or fault.after or fault.status is None:
            with hub.lock:
                exchange.status, headers, exchange.reply = self._answer(hub, exchange, url.query)
        if fault and fault.after:
            fault.action()
        if fault and fault.status is not None:
            exchange.status, headers, exchange.reply, exchange.injected = fault.status, fault.headers, fault.reply, True
        self._reply(hub, exchange, dict(headers))

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_request

    def _content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            length = int(self.headers.get("Content-Length", 0))
            if len(content := self.rfile.read(length)) < length:
                raise ConnectionResetError
            return content
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _viewer(self, hub):
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "basic":
            token = base64.b64decode(token).decode().partition(":")[2]
        if token.count(".") != 2:
            return hub.tokens.get(token)
        try:
            jwt.decode(token, hub.app_key or "", algorithms=["RS256"])
        except jwt.PyJWTError:
            return None
        return APP

    def _fault(self, hub, exchange):
        with hub.lock:
            for fault in hub.faults:
                if fault.times and re.search(fault.pattern, exchange.line):
                    fault.times -= 1
                    return fault
        return None

    def _answer(self, hub, exchange, query):
        if not exchange.viewer:
            return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, {"message": "Bad credentials"}
        if exchange.path == "/api/graphql":
            return 200, {}, graph.answer(hub, exchange)
        if not exchange.path.startswith(f"/{hub.name}.git/"):
            return rest.ROUTER.answer(hub, exchange)
        if "git-receive-pack" in self.path and hub.roles.get(exchange.viewer) not in ("write", "maintain", "admin"):
            return 403, {"Content-Type": "text/plain"}, b"Write access to repository not granted.\n"
        before = hub.storage.branches() if exchange.path.endswith("git-receive-pack") else None
        answer = hub.storage.serve(self.command, exchange.path, query, self.headers, exchange.body or b"")
        if before is not None:
            hub.received(before)
        return answer

    def _reply(self, hub, exchange, headers):
        content = exchange.reply or b"" if exchange.status == 204 else exchange.reply
        if not isinstance(content, bytes):
            content = json.dumps(content).encode()
            headers |= {"Content-Type": "application/json; charset=utf-8"}
            if self.command == "GET" and exchange.status == 200:
                headers["ETag"] = f'W/"{hashlib.sha1(content).hexdigest()}"'
                if self.headers.get("If-None-Match") == headers["ETag"]:
                    exchange.status, content, headers = 304, b"", {"ETag": headers["ETag"]}
        hub.exchanges.append(exchange)
        if not exchange.status:
            self.close_connection = True
            return
        self.send_response(exchange.status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
