"""Finds the REST operation for a request, and pages its lists."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlencode

APP = "the App itself"


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


@dataclass
class Listing:
    items: list
    shape: object
    wrap: object = lambda page: page


class Router:
    def __init__(self):
        self.routes = []

    def route(self, method, template, status=200):
        """Register an operation. "~" stands for the repository's path."""
        template = template.replace("~", "/repos/{owner}/{repo}")
        pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template))
        return lambda handler: self.routes.append((method, template, pattern, status, handler))

    def find(self, exchange):
        for method, template, pattern, status, handler in self.routes:
            if method == exchange.method and (found := pattern.fullmatch(exchange.path.removeprefix("/api/uploads"))):
                return template, {name: unquote(value) for name, value in found.groupdict().items()}, status, handler
        raise Refusal(404, "Not Found")

    def answer(self, hub, exchange):
        try:
            template, names, status, handler = self.find(exchange)
            name = f"{names.pop('owner')}/{names.pop('repo')}" if "owner" in names else hub.name
            if name != hub.name and not template.endswith("/activity"):
                raise Refusal(404, "Not Found")
            if (exchange.viewer == APP) != ("installation" in template):
                raise Refusal(401, "Bad credentials")
            reply = handler(hub, exchange, *(int(value) if value.isdecimal() else value for value in names.values()))
        except Refusal as refusal:
            return refusal.status, {}, {"message": refusal.message, "documentation_url": hub.url}
        headers = {"X-OAuth-Scopes": hub.scopes} if hub.scopes and not exchange.viewer.endswith("[bot]") else {}
        if not isinstance(reply, Listing):
            return status, headers, reply
        size, page = min(int(exchange.query.get("per_page", 30)), 100), int(exchange.query.get("page", 1))
        if len(reply.items) > size * page:
            headers["Link"] = (
                f'<{hub.api_url}{exchange.path}?{urlencode(exchange.query | {"page": page + 1})}>; rel="next"'
            )
        return (
            status,
            headers,
            reply.wrap([reply.shape(hub, item) for item in reply.items[size * (page - 1) : size * page]]),
        )
