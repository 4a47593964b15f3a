"""Serving one survey's review page from this machine, to this machine."""

import logging
import threading
import webbrowser
from contextlib import closing
from pathlib import Path
from typing import Any

from waitress import create_server, wasyncore

from crackkit.batch.inputs import Paths
from crackkit.errors import CrackkitError
from crackkit.review.app import MOST_REQUEST_BYTES, create_app
from crackkit.review.guard import HOST, Guard
from crackkit.review.session import ReviewSession
from crackkit.structures.results import Totals

_THREADS = 6  # as many requests as a browser makes at once


def review_survey(
    folder: str | Path, *, photos: Paths | None = None, port: int = 0, open_browser: bool = True
) -> Totals | None:
    """Open a survey in the browser to check and correct it, and serve it until Ctrl+C.

    The page's address is printed. Each change is stored as it is made, and the folder's tables,
    pictures and page are brought up to date at the end.

    Args:
        folder: A result folder of `inspect` or `measure`, from any release.
        photos: Where the photos are, if they have moved.
        port: The port on 127.0.0.1. By default, any that is free.
        open_browser: Whether to open the page as well.

    Returns:
        The survey's totals if its outputs had to be written at the end, and else None.

    Raises:
        CrackkitError: If it is no such folder, a run is using it, or the port is taken.

    Example:
        crackkit.inspect("photos", "results")
        crackkit.review_survey("results")
    """
    with closing(ReviewSession(Path(folder), photos)) as session:
        server = ReviewServer(session, port)
        print(f"Review:  {server.url}\nEvery change is stored at once. Ctrl+C ends.", flush=True)
        if open_browser:  # in a thread, since some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[server.ticket_url], daemon=True).start()
        server.run()
        if not session.is_changed:
            return None
        print("\nWriting the tables, pictures and report.", flush=True)
        return session.write_outputs()


class ReviewServer:
    """It listens from the start, on loopback only.

    Args:
        session: The survey.
        port: 0 for any that is free.

    Attributes:
        url: The page's address, which holds the secret.
        ticket_url: An address that leads there once.

    Raises:
        CrackkitError: If the port cannot be had.
    """

    def __init__(self, session: ReviewSession, port: int = 0) -> None:
        if not 0 <= port < 2**16:
            raise CrackkitError(f"There is no port {port}. Give one up to 65535, or none.")
        guard = Guard(create_app(session))
        self._sockets: dict[int, Any] = {}
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # tiles come in bursts
        limits = {"threads": _THREADS, "max_request_body_size": MOST_REQUEST_BYTES}
        try:
            self._server = create_server(guard, self._sockets, host=HOST, port=port, **limits)
        except OSError as error:
            wasyncore.close_all(self._sockets)
            raise CrackkitError(
                f"Port {port} cannot be used ({error.strerror}). Give another, or none."
            ) from error
        site = f"http://{HOST}:{self._server.effective_port}"
        self.url, self.ticket_url = f"{site}/{guard.secret}/", f"{site}/{guard.ticket}"

    def run(self) -> None:
        """Answer requests until Ctrl+C, or until another thread calls `stop`."""
        try:
            self._server.run()
        finally:
            self._server.task_dispatcher.shutdown()
            wasyncore.close_all(self._sockets)

    def stop(self) -> None:
        """Have `run` return."""
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))
