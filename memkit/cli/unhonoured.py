"""Options that a command takes and cannot honour. None of them passes in silence."""

from collections.abc import Iterator

import click

from memkit.cli.app import App
from memkit.model.errors import InvalidInput
from memkit.model.names import GLOBAL

# These change or send more than one project, which whoever names a project does not expect.
_WHOLE_STORE = {
    "sync": "it exchanges every project",
    "clone": "it brings every project",
    "save": "name the files instead",
    "undo": "name the commit instead; find it with: memkit log --project NAME",
    "config": "settings hold for every project",
    "check": "it mends every project",
    "setup": "for one project, run it there with --here",
}
_WITHOUT_PROJECT = ("approve", "reject", "diff", "doctor", "init", *_WHOLE_STORE)
_WITHOUT_SESSION = (
    *("show", "list", "search", "diff", "proposals", "init", "clone", "sync", "doctor", "setup"),
    *("export", "publish", "opt-out", "share"),
)
# With the first of a pair, the second has no effect.
_OVERRIDDEN = {
    "sync": [("dry_run", "redact"), ("dry_run", "allow_secret")],
    "config": [("unset", "value")],
    "propose": [("withdrawn", name) for name in ("title", "body", "patch", "amended")],
}


def check_options(context: click.Context) -> None:
    """Refuse an option where ignoring it would do harm, and warn of it elsewhere."""
    app = context.ensure_object(App)
    name = context.command_path.split()[1]
    if app.project and name in _WHOLE_STORE and _ignoring_does_harm(name, app, context):
        flag = "--global" if app.project == GLOBAL else "--project"
        raise InvalidInput(
            f"{name} cannot be limited by {flag}; nothing was done", hint=_WHOLE_STORE[name]
        )
    for warning in _warnings(name, app, context):
        app.note(warning)


def _ignoring_does_harm(name: str, app: App, context: click.Context) -> bool:
    given = context.params
    if name in ("config", "setup") and app.project == GLOBAL:
        return False
    harmless = {
        "config": given.get("value") is None and not given.get("unset"),
        "check": not given.get("fix"),
        "undo": given.get("commit"),
        "save": given.get("paths"),
    }
    return not harmless.get(name)


def _warnings(name: str, app: App, context: click.Context) -> Iterator[str]:
    given = context.params
    is_usual = name in ("config", "setup") and app.project == GLOBAL
    if app.project and name in _WITHOUT_PROJECT and not is_usual:
        yield f"{name} takes no account of --project or --global"
    if app.project and given.get("all_projects"):
        yield "with --all-projects, --project and --global have no effect"
    if app.session and name in _WITHOUT_SESSION:
        yield f"{name} takes no account of --session"
    if app.team and name in ("init", "clone", "setup"):
        yield f"{name} takes no account of --team"
    if app.path and name in ("init", "clone") and given.get("path"):
        yield "with a PATH, --store has no effect"
    spelled = {param.name: param.opts[0] for param in context.command.params}
    for first, second in _OVERRIDDEN.get(name, ()):
        if given.get(first) and given.get(second):
            yield f"with {spelled[first]}, {spelled[second]} has no effect"
