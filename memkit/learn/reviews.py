"""What a project's maintainers wrote on merged pull requests, as passages."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from memkit.learn.history import LONGEST_TURN, opened_history
from memkit.learn.hosts import RateLimited, Record, host_of
from memkit.learn.passages import Passage, can_be_quoted, shortened
from memkit.model.errors import InvalidInput
from memkit.model.guards.secrets import redact
from memkit.model.ids import digest
from memkit.model.text import counted, decode_input, keyword_of, one_line
from memkit.model.times import parse_time, stamp
from memkit.view import View

_PULLS_A_RUN = 50
_DIFF_CHARACTERS = 300
_MAINTAINERS = ("owner", "member", "collaborator")
_BOT = r"(?i)(?:\[bot\]|[-_]bot)$"
_SAVE = "gh pr list --state merged --json url,mergedAt,reviews,comments > FILE"


def review_comments(
    view: View, file: Path | None, since: str, progress: Callable[[int, int], None] | None
) -> list[Passage]:
    """Those that no model has read, newest first: from a saved file, or from the project's host."""
    project = view.project.name

    def unread() -> list[Passage]:
        with opened_history(view.store) as history:
            return [one for one in history.unread("review", since) if one.project == project]

    if file is None:
        if not unread():
            _fetch(view, since, progress)
        return unread()
    comments = list(_saved(file, view))
    if comments and not any(map(_association, comments)):
        raise InvalidInput(
            f"{file.name} does not say which authors are maintainers", hint=f"save it with: {_SAVE}"
        )
    passages = {one.key: one for one in _passages(comments, project, file.name)}
    with opened_history(view.store) as history:
        history.add(passages.values())
    return [one for one in unread() if one.key in passages]


def _fetch(view: View, since: str, progress: Callable[[int, int], None] | None) -> None:
    """Each pull request is kept as it comes, so a later run goes on from there."""
    host, done = host_of(view), 0
    try:
        for pull in host.merged_pulls(since):
            mark = f"pull {digest(view.project.name, host.name, str(pull['number']))}"
            with opened_history(view.store) as history:
                if history.mark(mark):
                    continue
            if done == _PULLS_A_RUN:
                view.note("more", "there are older pull requests", "run it again for those")
                return
            passages = list(_passages(host.comments_on(pull), view.project.name, host.name))
            with opened_history(view.store) as history:
                history.add(passages)
                history.set_mark(mark, "fetched")
            done += 1
            if progress:
                progress(done, _PULLS_A_RUN)
    except RateLimited as limit:
        if not done:
            raise
        view.note("more", f"after {counted(done, 'pull request')}, {limit.message}", limit.hint)


def _saved(file: Path, view: View) -> Iterator[Record]:
    """From pull requests with their comments, or comments alone. `gh` joins pages end to end."""
    try:
        text = decode_input(file.read_bytes(), file.name, view.note).strip()
        at = 0
        while at < len(text):
            value, end = json.JSONDecoder().raw_decode(text, at)
            yield from _comments_in(value, "")
            at = re.compile(r"\s*").match(text, end).end()  # type: ignore[union-attr]
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"{file.name} is not JSON: {error}", hint=f"save it with: {_SAVE}"
        ) from None


def _comments_in(value: Any, link: str) -> Iterator[Record]:
    if isinstance(value, list):
        for one in value:
            yield from _comments_in(one, link)
    elif isinstance(value, dict):
        parts = [part for part in value.values() if isinstance(part, list | dict)]
        is_pull = any(isinstance(value.get(key), list | dict) for key in ("reviews", "comments"))
        if isinstance(value.get("body"), str) and _author(value) and not is_pull:
            yield {"url": link} | value
        elif _may_be_merged(value):
            yield from _comments_in(parts, _text(value, "html_url", "url") or link)


def _may_be_merged(pull: Record) -> bool:
    if said := [pull[key] for key in ("mergedAt", "merged_at", "merged") if key in pull]:
        return any(said)
    return keyword_of(pull.get("state")) not in ("open", "closed")


def _passages(comments: Iterable[Record], project: str, source: str) -> Iterator[Passage]:
    for comment in comments:
        author, body = _author(comment), _text(comment, "body").strip()
        login = one_line(_text(author, "login"), 60)
        is_bot = author.get("type") == "Bot" or author.get("is_bot") or re.search(_BOT, login)
        is_draft = keyword_of(comment.get("state")) == "pending"
        if is_bot or is_draft or _association(comment) not in _MAINTAINERS:
            continue
        # A comment that the host does not show is not what a maintainer said.
        text = shortened(redact(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", body)), LONGEST_TURN)
        link = _text(comment, "html_url", "url")
        link = link if re.fullmatch(r"https?://[\w./#%~:=?&-]+", link) else ""
        diff = redact(_text(comment, "diff_hunk", "diffHunk"))[-_DIFF_CHARACTERS:]
        if can_be_quoted(text):
            key, pull = digest("review", project, link, text), link.partition("#")[0] or source
            about = diff, one_line(_text(comment, "path"), 200), login, link, project
            yield Passage(key, "review", pull, _time(comment), text, *about)


def _time(comment: Record) -> str:
    try:
        names = ("created_at", "submitted_at", "createdAt", "submittedAt")
        return stamp(parse_time(_text(comment, *names)))
    except InvalidInput:
        return stamp()


def _author(comment: Record) -> Record:
    author = comment.get("user") or comment.get("author")
    return author if isinstance(author, dict) else {}


def _association(comment: Record) -> str:
    return _text(comment, "author_association", "authorAssociation").lower()


def _text(record: Record, *names: str) -> str:
    return next((record[name] for name in names if isinstance(record.get(name), str)), "")
