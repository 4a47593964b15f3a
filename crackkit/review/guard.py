"""Answering only the page that the server itself opened."""

import secrets
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication

from werkzeug.exceptions import Forbidden
from werkzeug.utils import redirect

HOST = "127.0.0.1"

_REFUSAL = "Open the address that `crackkit review` printed. It is a new one at every start."


class Guard:
    """Every path starts with a secret, which other programs and other sites' pages do not know.

    A cookie would not do, since browsers send it to every port of a host.

    Attributes:
        secret: The first part of every path.
        ticket: A path that leads to the secret one once. The browser is started with it, since
            other users of the machine can read a command line.
    """

    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        self.secret, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)

    def __call__(self, environ: dict[str, Any], start_response: StartResponse) -> Iterable[bytes]:
        first, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        answer: WSGIApplication = Forbidden(_REFUSAL)
        if _is_own_site(environ):
            if _is_same(first, self.secret) and slash:
                environ |= {"SCRIPT_NAME": f"/{first}", "PATH_INFO": f"/{rest}"}
                answer = self._application
            elif _is_same(first, self.ticket):
                self.ticket, answer = self.secret, redirect(f"/{self.secret}/")
        return answer(environ, start_response)


def _is_own_site(environ: dict[str, Any]) -> bool:
    """Another host is a name that was pointed at this machine. Any change must state its origin."""
    host, port = environ.get("HTTP_HOST"), environ["SERVER_PORT"]
    if host not in (f"{HOST}:{port}", f"localhost:{port}"):
        return False
    origin = environ.get("HTTP_ORIGIN")
    is_reading = environ["REQUEST_METHOD"] in ("GET", "HEAD")
    return bool(origin == f"http://{host}" or (origin is None and is_reading))


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
