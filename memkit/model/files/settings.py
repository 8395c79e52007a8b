"""The settings in `memkit.yaml`: their keys, defaults and types."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from memkit.model.actor import named_actor
from memkit.model.errors import InvalidInput
from memkit.model.fields import read_flag, read_list
from memkit.model.names import kind_name

MODES = ("direct", "propose", "deny")
PRICE_KEYS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def _whole(value: Any) -> int:
    if not re.fullmatch(r"[0-9]{1,5}(\.0+)?", str(value).strip()):
        raise InvalidInput(f"expected a whole number up to 99999, not '{value}'")
    return int(float(value))


def _dollars(value: Any) -> float:
    try:
        amount = float(str(value).strip().removeprefix("$"))
    except ValueError:
        amount = -1
    if not math.isfinite(amount) or amount < 0:
        raise InvalidInput(f"expected dollars such as 12.50, not '{value}'")
    return amount


def _mode(value: Any) -> str:
    if str(value).strip().lower() not in MODES:
        raise InvalidInput(f"'{value}' is not one of {', '.join(MODES)}")
    return str(value).strip().lower()


def _kinds(value: Any) -> list[str]:
    return [kind_name(kind) for kind in read_list(value)]


def _pairs(value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, Mapping):
        raise InvalidInput("expected lines of 'name: value'")
    return iter(value.items())


def _actors(value: Any) -> dict[str, str]:
    return {
        named_actor(name if ":" in name else f"agent:{name}", "").name: _mode(mode)
        for name, mode in _pairs(value)
    }


def _approvers(value: Any) -> dict[str, str]:
    keys = {}
    for name, text in _pairs(value):
        key = re.match(
            r"((?:sk-)?(?:ssh|ecdsa)-[\w@.-]+) +([A-Za-z0-9+/]{40,}={0,2})(?!\S)", str(text)
        )
        if not key or not re.fullmatch(r"[\w.@-]+", name):
            raise InvalidInput(
                f"'{name}' needs a plain name and an SSH public key (ssh-ed25519 AAAA…)"
            )
        keys[name] = f"{key[1]} {key[2]}"
    return keys


def _prices(value: Any) -> dict[str, dict[str, float]]:
    prices = {
        model: {key.lower(): _dollars(rate) for key, rate in _pairs(rates)}
        for model, rates in _pairs(value)
    }
    for model, rates in prices.items():
        if unknown := rates.keys() - PRICE_KEYS:
            raise InvalidInput(f"{model}: '{min(unknown)}' is not one of {', '.join(PRICE_KEYS)}")
    return prices


class Setting(NamedTuple):
    default: Any
    read: Callable[[Any], Any]
    meaning: str


_PRUNED = ["decision", "lesson", "failure", "pattern", "note"]

SETTING_SPECS = {
    "format": Setting(1, _whole, "The store format"),
    "policy.agents": Setting("direct", _mode, "What becomes of an agent's write"),
    "policy.actors": Setting({}, _actors, "The same, for each agent"),
    "policy.gated": Setting(["rule", "skill"], _kinds, "Kinds that an agent can only propose"),
    "policy.approvers": Setting({}, _approvers, "Names and SSH keys that sign approvals"),
    "sync.auto": Setting(False, read_flag, "Sync in the background after writes"),
    "sync.timeout_seconds": Setting(60, _whole, "How long a silent remote is waited for"),
    "search.semantic": Setting(True, read_flag, "Go by meaning too, on machines with the model"),
    "search.model": Setting("Xenova/all-MiniLM-L6-v2", str, "The model's name, or its folder"),
    "import.follow": Setting(False, read_flag, "Import the client's own memory after each session"),
    "context.budget": Setting(2700, _whole, "Tokens in a briefing"),
    "context.fresh_days": Setting(1, _whole, "A job elsewhere is fresh up to this age"),
    "context.open_days": Setting(3, _whole, "It is open up to this age"),
    "context.stale_days": Setting(7, _whole, "It is stale up to this age, then left out"),
    "sessions.quiet_hours": Setting(4, _whole, "A session this quiet counts as interrupted"),
    "sessions.grace_seconds": Setting(5, _whole, "Writes this near a session belong to it"),
    "sessions.resume_days": Setting(7, _whole, "How far back `resume` lists"),
    "sessions.sync_prompts": Setting(False, read_flag, "Commit the first prompt as the task"),
    "jobs.focus_hours": Setting(24, _whole, "How long a job set by hand stays current"),
    "jobs.cue_prompts": Setting(3, _whole, "Prompts with a job's cue words that make it current"),
    "jobs.idle_days": Setting(14, _whole, "A job this idle is parked"),
    "jobs.auto_park": Setting(True, read_flag, "Park idle jobs"),
    "jobs.auto_complete": Setting(True, read_flag, "Complete a job when its file is written"),
    "budgets.session": Setting(None, _dollars, "Dollars for a session"),
    "budgets.day": Setting(None, _dollars, "Dollars for a day"),
    "budgets.month": Setting(None, _dollars, "Dollars for a month"),
    "prices": Setting({}, _prices, "Dollars per million tokens, by model"),
    "prune.days": Setting(90, _whole, "Entries unseen for longer are archived"),
    "prune.kinds": Setting(_PRUNED, _kinds, "The kinds that are pruned"),
    "prune.session_days": Setting(7, _whole, "Completed sessions older than this are archived"),
    "consolidate.unseen_days": Setting(180, _whole, "Entries unseen for longer are listed"),
    "consolidate.crowded": Setting(
        50, _whole, "More entries of a kind in a project call for upkeep"
    ),
    "promote.frequency": Setting(5, _whole, "The frequency that makes a lesson a rule"),
    "promote.critical_frequency": Setting(3, _whole, "The same, if critical or security"),
    "promote.projects": Setting(3, _whole, "A lesson in this many projects is proposed as global"),
}


class Settings(NamedTuple):
    """What the file sets, by dotted key, and what is wrong with it."""

    given: Mapping[str, Any]
    problems: tuple[str, ...] = ()

    def get(self, key: str) -> Any:
        return self.given.get(key, SETTING_SPECS[key].default)

    def mode_of(self, agent: str) -> str:
        """What becomes of this agent's writes: `direct`, `propose` or `deny`."""
        return str(self.get("policy.actors").get(agent, self.get("policy.agents")))
