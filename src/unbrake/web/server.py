"""Serve the page on loopback."""

import signal
import socket
import sys
import webbrowser

import uvicorn

from unbrake.errors import UnbrakeError
from unbrake.models import Model
from unbrake.web.app import create_app


def serve(model: Model, port: int, most_megabytes: int, browser: bool) -> None:
    """Print the page's address, and answer until interrupted. Port 0 takes any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UnbrakeError(
            f"Port {port} is taken or not allowed. Choose another --port."
        ) from error
    # Without this, each answer on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        create_app(model, most_megabytes),
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=3,
    )
    # A closed terminal must also delete the uploads. Under nohup, the server is meant to stay.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    print(address, flush=True)
    print("Open this address in a browser. Stop with Ctrl+C.", file=sys.stderr)
    if browser:
        webbrowser.open(address)
    uvicorn.Server(config).run([listener])
