"""A network namespace with nothing in it but one port, so that a client can reach only the mock."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

_IS_ROOT = os.geteuid() == 0


@contextmanager
def sealed_network():
    """Gives a socket that listens in there, and the words that run a command in there."""
    ours, theirs = socket.socketpair()
    unshare = ["unshare", "--net", *([] if _IS_ROOT else ["--map-root-user"])]
    with ours, subprocess.Popen([*unshare, sys.executable, __file__], stdin=theirs) as holder:
        theirs.close()
        try:
            descriptors = socket.recv_fds(ours, 1, 1)[1]
            assert descriptors, "cannot make a network namespace"
            user = [] if _IS_ROOT else ["--user", "--preserve-credentials"]
            with socket.socket(fileno=descriptors[0]) as listener:
                yield listener, ["nsenter", f"--target={holder.pid}", "--net", *user]
        finally:
            ours.close()


def _hold():
    """Hand the socket out, and keep the namespace for as long as the parent wants it."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with socket.socket(fileno=0) as parent, socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(parent, [b"x"], [listener.fileno()])
        parent.recv(1)


if __name__ == "__main__":
    _hold()
