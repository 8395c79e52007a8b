"""Serving the review page on loopback."""

import socket
from collections.abc import Callable

import uvicorn

from memkit.model.errors import StateError
from memkit.store import Store
from memkit.web.app import make_app
from memkit.web.guard import HOST, Guard
from memkit.web.visit import Site


class ReviewServer:
    """The review page's HTTP server.

    It listens from the moment that it is made, so `address` can be opened before `run`.
    `open_store` is called for each request. Port 0 takes any that is free.
    """

    def __init__(self, open_store: Callable[[], Store], port: int = 0) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            reason = (error.strerror or str(error)).partition(" (")[0].lower()
            raise StateError(
                f"cannot listen on port {port}: {reason}",
                hint="leave --port out to take any free one",
            ) from None
        guard = Guard(self._socket.getsockname()[1])
        self.address = guard.address
        config = uvicorn.Config(
            make_app(Site(open_store, guard)),
            log_config=None,
            access_log=False,
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            ws="none",
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until interrupted or stopped."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
