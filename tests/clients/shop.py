"""What the store holds in these tests. Each text has a word that nothing else has."""

from contextlib import contextmanager

from tests.clients.drivers import DRIVERS
from tests.clients.install import is_installed
from tests.clients.machine import machine_for
from tests.support.room import write_files

RULE = "Prices are kept in whole groschen"
BRIEFED = "never as a float (aardvark)"
ON_PROMPT = "It is 8443 since the move (bandicoot)"
ON_COMMAND = "It takes the writes offline (capybara)"
ON_READ = "Rates are in basis points (dugong)"
ON_WRITE = "Each needs a down step (echidna)"
ON_FAILURE = "Remove the stale lock in var/run (fennec)"
BLOCKED = "Ask for a release instead (gharial)"
REMINDED = "Take a backup first (hoatzin)"
ASKED = "Only on the owner's word (ibex)"
GENERATED = "Edit the schema instead (jerboa)"
ERROR = "ledgerd: cannot acquire journal lease"

_ENTRIES = [
    (RULE, BRIEFED, "--kind=rule"),
    ("Staging listens on an unusual port", ON_PROMPT),
    ("Reindexing is slow", ON_COMMAND, "--command=reindex --all"),
    ("The tax table", ON_READ, "--path=tax/**"),
    ("Migrations", ON_WRITE, "--path=migrations/**"),
    (ERROR, ON_FAILURE, "--kind=failure"),
    ("No publishing", BLOCKED, "--kind=rule", "--command=publish", "--enforce=block"),
    ("Wiping", REMINDED, "--kind=rule", "--command=wipe", "--enforce=remind"),
    ("Refunds", ASKED, "--kind=rule", "--command=refund", "--enforce=ask"),
    ("gen/ is generated", GENERATED, "--kind=rule", "--path=gen/**", "--enforce=block"),
]


@contextmanager
def bare_machine(client, folder):
    """The project's programs each leave a line in `ran`."""
    assert is_installed(client), f"{client} is missing; run: python -m tests.clients.install"
    with machine_for(DRIVERS[client], folder) as machine:
        programs = dict.fromkeys(("reindex", "publish", "wipe", "refund"), 'basename "$0" >> ran')
        for name, text in (programs | {"ledger": f"echo '{ERROR}' >&2; exit 3"}).items():
            write_files(machine.project, {f"bin/{name}": f"#!/bin/sh\n{text}\n"})
            (machine.project / "bin" / name).chmod(0o755)
        write_files(machine.project, {"tax/rates.txt": "1900\n", "ran": "", "migrations/.keep": ""})
        write_files(machine.project, {"gen/.keep": ""})
        yield machine


def fill_store(machine, *only):
    for title, body, *options in (one for one in _ENTRIES if one[1] in only or not only):
        # A short note would be in the briefing whole, and rightly not be told again.
        lead_in = "" if "--kind=rule" in options else "This was found out the hard way. " * 8
        machine.memkit("add", title, f"--body={lead_in}{body}", *options)


def ran(machine):
    return (machine.project / "ran").read_text().split()
