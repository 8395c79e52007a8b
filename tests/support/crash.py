"""Killing a writer at each of its steps.

A step is anything that touches the disk or starts a program. Python's audit hook announces each
one, so the product needs no hooks of its own for this.
"""

import os
import signal
import sys
import traceback
import warnings

_EVENTS = {"os.link", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "subprocess.Popen"}
_WRITING = os.O_WRONLY | os.O_RDWR


def killed_at(step, work):
    """Run `work` in a child that dies just before its step of this number. Did it get there?"""
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        steps = iter(range(step))

        def hook(event, args):
            is_step = event in _EVENTS or (event == "open" and args[2] & _WRITING)
            if is_step and next(steps, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.dont_write_bytecode = True
            sys.addaudithook(hook)
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0
