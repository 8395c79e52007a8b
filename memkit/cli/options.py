"""Commands that take the common options, and options that several commands share."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from memkit.cli.app import App
from memkit.cli.unhonoured import check_options
from memkit.model import limits
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.names import GLOBAL
from memkit.model.text import decode_input

_F = TypeVar("_F", bound=Callable[..., Any])


def _common(attribute: str, *flags: str, **about: Any) -> click.Option:
    """An option that sets an attribute of `App`, under a name that no command's own can have."""

    def keep(context: click.Context, _: click.Parameter, value: Any) -> None:
        app = context.ensure_object(App)
        if value and attribute == "project" and app.project not in (None, value):
            raise InvalidInput(
                f"the options name two projects, {app.project} and {value}",
                hint="give one of --project and --global",
            )
        if value:
            setattr(app, attribute, value)

    name = "common_" + flags[0].removeprefix("--")
    return click.Option([name, *flags], expose_value=False, callback=keep, **about)


COMMON = (
    _common("path", "--store", metavar="PATH", help="The store, if not ~/.memkit."),
    _common("project", "--project", metavar="NAME", help="The project, if not this folder's."),
    _common("project", "--global", flag_value=GLOBAL, help="The project that applies everywhere."),
    _common("actor", "--actor", metavar="WHO", help="Say who is calling, such as agent:scout."),
    _common("session", "--session", metavar="REF", help="The session that a write belongs to."),
    _common("team", "--team", is_flag=True, help="Read this project's .memkit/, joined or not."),
    _common("json", "--json", is_flag=True, help="Print JSON."),
    _common("yes", "--yes", "-y", is_flag=True, help="Answer yes to a question."),
)


class Command(click.Command):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += COMMON

    def invoke(self, ctx: click.Context) -> Any:
        if not isinstance(self, click.Group):
            check_options(ctx)
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = [param for param in self.get_params(ctx) if param not in COMMON]
        for heading, params in (("Options", own), ("Common options", COMMON)):
            records = (
                param.get_help_record(ctx) for param in params if isinstance(param, click.Option)
            )
            with formatter.section(heading):
                formatter.write_dl([record for record in records if record])


class Group(Command, click.Group):
    command_class = Command

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_options(ctx, formatter)
        self.format_commands(ctx, formatter)


def stacked(*decorators: Callable[[_F], _F]) -> Callable[[_F], _F]:
    def apply(function: _F) -> _F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


reason_option = click.option("--reason", metavar="TEXT", help="Why; it goes into the commit.")
secret_options = stacked(
    click.option("--redact", is_flag=True, help="Store the text without its secrets."),
    click.option(
        "--allow-secret", is_flag=True, help="Keep what looks like a secret (people only)."
    ),
)
# These arrive under the names of `WriteOptions`, and those below under the names of `Scope`.
write_options = stacked(
    reason_option,
    click.option("--propose", is_flag=True, help="Offer the change for approval instead."),
    secret_options,
)
scope_options = stacked(
    click.option("--all-projects", is_flag=True, help="Cover every project."),
    click.option("--kind", multiple=True, metavar="KIND", help="Only this kind; repeatable."),
    click.option(
        "--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag; repeatable."
    ),
    click.option("--since", metavar="WHEN", help="Only from a date, or a span such as 7d."),
    click.option("--archived", is_flag=True, help="Include archived entries."),
    click.option("--unreviewed", is_flag=True, help="Only what no person has approved."),
)
field_options = stacked(
    click.option("--body", metavar="TEXT", help="The text; - reads standard input."),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Add a tag; repeatable."),
    click.option("--severity", metavar="LEVEL", help="standard, critical or security."),
    click.option(
        "--file",
        "files",
        multiple=True,
        metavar="PATH",
        help="A project file that it describes; it goes stale if what it names there changes.",
    ),
    click.option(
        "--path",
        "paths",
        multiple=True,
        metavar="GLOB",
        help="Tell it at files that match, as in .gitignore; repeatable.",
    ),
    click.option(
        "--command",
        "commands",
        multiple=True,
        metavar="PATTERN",
        help='Tell it at a command such as "git push --force"; repeatable.',
    ),
    click.option(
        "--cue",
        "cues",
        multiple=True,
        metavar="TEXT",
        help="Something that a person might type when it matters; repeatable.",
    ),
    click.option(
        "--check",
        "checks",
        multiple=True,
        metavar="YAML",
        help="What a rule demands of edits and commits, such as '{forbid: TODO, in: [src/**]}'; "
        "repeatable. The kinds are forbid, forbid_code, require, frozen, also, passed, command, "
        "message and forbid_message.",
    ),
    click.option(
        "--enforce",
        metavar="MODE",
        help="Have a rule stop its commands, writes to its paths, and what breaks its checks: "
        "remind, ask or block. Without it, only checks stop anything, and they remind.",
    ),
    click.option(
        "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="Set any field; KEY= removes it."
    ),
)


def limit_option(default: int) -> Callable[[_F], _F]:
    return click.option(
        "--limit", "-n", type=int, metavar="N", default=default, help=f"Show at most N ({default})."
    )


def text_argument(value: str | None) -> str | None:
    """An option's text, or standard input for `-`."""
    if value != "-":
        return value
    data = sys.stdin.buffer.read(limits.ENTRY_BYTES + 1)
    if len(data) > limits.ENTRY_BYTES:
        raise InvalidInput("an entry cannot be larger than 1 MiB")
    app = click.get_current_context().ensure_object(App)
    return decode_input(data, note=lambda _, text: app.note(text))


def tag_arguments(values: Sequence[str]) -> list[str]:
    return [tag.strip() for value in values for tag in value.split(",") if tag.strip()]


def field_arguments(pairs: Sequence[str]) -> dict[str, Any]:
    fields = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise InvalidInput(f"'{pair}' is not KEY=VALUE")
        fields[key.strip()] = value_argument(text)
    return fields


def value_argument(text: str) -> Any:
    """A value as typed: a number, a flag, a list or a map where it looks like one, else text."""
    from memkit.model.yaml.read import read_yaml
    from memkit.model.yaml.tree import Bare, typed

    if text[:1] + text[-1:] in ("[]", "{}") and "\n" not in text:
        try:
            return typed(read_yaml(f"value: {text}\n").values["value"])
        except BadFile:
            return text
    return text if text in ("null", "~") else typed(Bare(text))
