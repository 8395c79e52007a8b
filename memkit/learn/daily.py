"""Learning in the background, for a person who has agreed to it on this machine.

A session's start calls `start_if_due`, so this imports little at its top.
"""

import sys
from contextlib import suppress

from memkit.model.errors import InvalidInput, MemkitError
from memkit.model.times import days_ago, stamp
from memkit.repo.files import Busy
from memkit.repo.local_state import DAILY, DailyFile, DailyRun
from memkit.view.handle import StoreHandle, require_person

CAP = 20_000
_KEPT_DAYS = 30


def learn_daily(store: StoreHandle, client: str | None, cap: int = CAP) -> None:
    """Have a client read up to `cap` tokens of new turns a day from now on; None ends that."""
    if client is None:
        store.local.write(DAILY, DailyFile())
        return
    from memkit.learn.request import SIZE, SMALLEST
    from memkit.upkeep.own_agent import BYTES_A_TOKEN, agent_program

    require_person(store, "have memkit learn in the background", f"learn --daily {client}")
    agent_program(store, client)
    least, most = SMALLEST // BYTES_A_TOKEN, SIZE // BYTES_A_TOKEN
    if not least <= cap <= most:
        raise InvalidInput(f"the cap is from {least:,} to {most:,} tokens a day")
    with store.local.editing(DAILY) as daily:
        daily.setdefault("since", stamp())
        daily.setdefault("started", stamp())
        daily.update({"client": client, "cap": cap, "by": store.actor.name})


def start_if_due(store: StoreHandle) -> None:
    if not _is_due(store.local.read(DAILY)):
        return
    from memkit.model.actor import outside_agents
    from memkit.repo.detached import start_detached

    with suppress(OSError):
        command = [sys.executable, "-P", "-m", __name__, str(store.path)]
        start_detached(command, outside_agents(store.environment.variables))


def run_if_due(path: str) -> None:
    """The day is used up before anything is sent, so that no race or crash sends twice."""
    from memkit.learn.run import learn
    from memkit.store import Store
    from memkit.upkeep.own_agent import BYTES_A_TOKEN

    with Store.open(path) as store, store.local.editing(DAILY) as daily:
        if not _is_due(daily):
            return
        daily["started"] = stamp()
        home = store.environment.home
    run = DailyRun(time=daily["started"])
    with Store.open(path, actor=daily["by"], folder=home) as store:
        try:
            size = daily["cap"] * BYTES_A_TOKEN
            learned = learn(store, since=daily["since"], client=daily["client"], size=size)
            run["turns"], run["entries"] = learned.read, len(learned.entries)
            if learned.spent:
                run["tokens"], run["usd"] = learned.spent.tokens, learned.spent.usd
        except MemkitError as error:
            run["failure"] = error.message
        with store.local.editing(DAILY) as daily:
            if daily:
                earlier = (
                    one for one in daily.get("runs", []) if one["time"] >= days_ago(_KEPT_DAYS)
                )
                daily["runs"] = [*earlier, run]


def _is_due(daily: DailyFile) -> bool:
    return "client" in daily and daily.get("started", "") <= days_ago(1)


if __name__ == "__main__":
    with suppress(MemkitError, Busy):
        run_if_due(sys.argv[1])
