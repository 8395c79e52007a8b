"""Killing or failing a writer at each of its steps.

A step is anything that touches the disk or starts a program. Python's audit hook announces each
one, so the product needs no hooks of its own for this.
"""

import os
import signal
import sys
import traceback
import warnings
from itertools import count

_EVENTS = {"os.link", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "subprocess.Popen"}
_WRITING = os.O_WRONLY | os.O_RDWR


def killed_at(step, work):
    """Run `work` in a child that dies just before its step of this number. Did it get there?"""
    status = in_child(work, step, lambda _: os.kill(os.getpid(), signal.SIGKILL))
    assert status in (0, -signal.SIGKILL)
    return status != 0


def in_child(work, step, fault):
    """The exit status of a child in which `fault` runs before this step and each later one.

    `fault` is told how many steps late it is. The status is what `work` returns, if a number.
    """
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        steps = count(-step)

        def hook(event, args):
            is_step = event in _EVENTS or (event == "open" and args[2] & _WRITING)
            if is_step and (late := next(steps)) >= 0:
                fault(late)

        try:
            sys.dont_write_bytecode = True
            sys.addaudithook(hook)
            result = work()
        except BaseException:
            traceback.print_exc()
            os._exit(99)
        os._exit(result if isinstance(result, int) else 0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
