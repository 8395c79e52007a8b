"""Reading and changing the text of `memkit.yaml`."""

from collections.abc import Iterator, Mapping
from typing import Any

from memkit.model.errors import BadFile, InvalidInput
from memkit.model.files.settings import MODES, PRICE_KEYS, SETTING_SPECS, Settings
from memkit.model.layout import SETTINGS_PATH
from memkit.model.names import did_you_mean, nearest
from memkit.model.text import decode
from memkit.model.yaml.read import read_yaml
from memkit.model.yaml.tree import Tree, is_null
from memkit.model.yaml.write import splice

_SECTIONS = {key.partition(".")[0] for key in SETTING_SPECS if "." in key}


def parse_settings(data: bytes) -> Settings:
    """Read what can be read and name the rest. A policy in doubt sends agents' writes to review."""
    given: dict[str, Any] = {}
    problems = []
    in_doubt = False
    try:
        pairs = list(_flatten(_tree(data).values))
    except BadFile as error:
        pairs, in_doubt = [], True
        problems.append(error.message)
    seen = set()
    for key, value in pairs:
        try:
            if key not in SETTING_SPECS:
                guess = nearest(key, SETTING_SPECS)
                advice = f"did you mean {guess}?" if guess else "a newer memkit may know it"
                raise InvalidInput(f"unknown key ({advice})")
            if key in seen:
                raise InvalidInput("it stands twice")
            seen.add(key)
            if not is_null(value):
                given[key] = SETTING_SPECS[key].read(value)
        except InvalidInput as error:
            problems.append(f"{key} in {SETTINGS_PATH}: {error.message}")
            in_doubt |= (nearest(key, SETTING_SPECS) or key).startswith("policy")
    if in_doubt and given.get("policy.agents") != "deny":
        given["policy.agents"] = "propose"
    return Settings(given, tuple(problems))


def split_key(key: str) -> tuple[str, list[str]]:
    """A setting's key, and the names below it: `policy.approvers.ada` has one."""
    for known, setting in SETTING_SPECS.items():
        if _spelled(key) == known:
            return known, []
        if setting.default == {} and _spelled(key).startswith(known + "."):
            below = key[len(known) + 1 :]
            # Names of models and people have dots of their own.
            name, _, last = below.rpartition(".")
            return known, [name, last] if known == "prices" and last in PRICE_KEYS else [below]
    raise unknown_key(key)


def with_setting(data: bytes, key: str, value: Any) -> str:
    """The file with one key set, or unset by None. Comments and other lines stay."""
    known, below = split_key(key)
    if value is not None:
        for name in reversed(below):
            value = {name: value}
        try:
            value = SETTING_SPECS[known].read(value)
        except InvalidInput as error:
            raise InvalidInput(f"{key}: {error.message}", hint=error.hint) from None
        for depth in range(len(below)):
            below[depth], value = next(iter(value.items()))
    tree = _tree(data)
    route = [known] if known in map(_spelled, tree.values) else known.split(".")
    changed = _set(tree.values, [*route, *below], value)
    return splice(tree, dict.fromkeys(tree.values) | changed)


def stricter_policy(own: Settings, other: Settings) -> dict[str, Any]:
    """The keys to set in `other`, so that it allows an agent nothing that `own` was set to stop."""
    mode = max(own.get("policy.agents"), other.get("policy.agents"), key=MODES.index)
    actors = dict(other.get("policy.actors"))
    for agent in {**actors, **own.get("policy.actors")}:
        strictest = max(own.mode_of(agent), other.mode_of(agent), key=MODES.index)
        if strictest != actors.get(agent, mode):
            actors[agent] = strictest
    wanted = {"policy.agents": mode, "policy.actors": actors}
    if set(gated := own.get("policy.gated")) - set(SETTING_SPECS["policy.gated"].default):
        wanted["policy.gated"] = list(dict.fromkeys([*other.get("policy.gated"), *gated]))
    return {key: value for key, value in wanted.items() if value != other.get(key)}


def unknown_key(key: str) -> InvalidInput:
    guess = did_you_mean(key, SETTING_SPECS)
    return InvalidInput(
        f"unknown key '{key}'{guess}",
        hint="list the keys with: memkit config",
    )


def _tree(data: bytes) -> Tree:
    try:
        return read_yaml(decode(data))
    except BadFile as error:
        raise error.within(SETTINGS_PATH) from None


def _spelled(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def _flatten(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = _spelled(key)
        if isinstance(value, dict) and name not in SETTING_SPECS:
            yield from ((f"{name}.{_spelled(inner)}", item) for inner, item in value.items())
        elif not (name in _SECTIONS and is_null(value)):
            yield name, value


def _set(values: Any, route: list[str], value: Any) -> dict[str, Any]:
    result = dict(values) if isinstance(values, dict) else {}
    key = next((key for key in result if _spelled(key) == _spelled(route[0])), route[0])
    if len(route) > 1 and (value is not None or key in result):
        result[key] = _set(result.get(key), route[1:], value)
    elif value is None:
        result.pop(key, None)
    else:
        result[key] = value
    return result
