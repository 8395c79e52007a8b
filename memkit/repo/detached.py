"""Programs that run on in the background."""

import subprocess
import threading
from collections.abc import Sequence

from memkit.git.runner import inheriting

# On Windows a child would otherwise end with our console, or at Ctrl-C there.
_OWN_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def start_detached(
    command: Sequence[str], env: dict[str, str], inherit: Sequence[int] = ()
) -> None:
    """Start a program that outlives this one and shares none of its streams."""
    child = subprocess.Popen(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_OWN_CONSOLE,
        **inheriting(inherit),
    )
    threading.Thread(target=child.wait, daemon=True).start()  # A server must not gather zombies.
