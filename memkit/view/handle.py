"""A store as one caller has opened it."""

import io
import os
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO

from memkit.environment import Environment
from memkit.index.database import Index
from memkit.model.actor import Actor, actor_in, client_session_in, named_actor, person
from memkit.model.errors import Refused
from memkit.model.notices import Advice, Notice, NoticeCode
from memkit.repo.databases import database_folder
from memkit.repo.event_log import EventLog
from memkit.repo.repository import TEAM_ONLY, Repository

if TYPE_CHECKING:
    from memkit.git.commits import Identity


PathLike = str | os.PathLike[str]


class StoreHandle:
    """The repository, its index, and who is calling from where. `Store` adds the public methods."""

    def __init__(
        self,
        repository: Repository,
        *,
        actor: str | None = None,
        project: str | None = None,
        session: str | None = None,
        client_session: str | None = None,
        folder: PathLike | None = None,
        team: bool = False,
    ) -> None:
        self.repository = repository
        self.path = repository.root
        self.git = repository.git
        self.local = repository.local
        self.event_log = EventLog(self.local.folder, self._carry_over)
        self.environment = Environment.of_process()
        # For a reader who looks across projects: also the team folders of other checkouts.
        self.reads_every_team = False
        self.folder = resolved_folder(folder)
        self.named_project = project
        self.named_session = session or self.environment.get("MEMKIT_SESSION") or None
        self.client_session = client_session or client_session_in(self.environment.variables)
        # Whether the project's team folder is read even though nobody has joined it.
        self.reads_team_folder = team or self.is_team_only
        self.team_indexes: dict[Path, Index] = {}  # Those that are open, by folder.
        # A moved file gets its id back at a write, whose caller may still know it by the other.
        self.restored_ids: dict[str, str] = {}
        self._stated_actor = stated_actor(actor)
        # Called once the write lock is held. It raises if the caller has stopped waiting.
        self.check_cancelled: Callable[[], None] = lambda: None
        self._notices: deque[Notice] = deque(maxlen=200)

    def close(self) -> None:
        self.event_log.close()
        if index := self.__dict__.pop("index", None):
            index.close()
        while self.team_indexes:
            self.team_indexes.popitem()[1].close()

    def moved_to(self, folder: Path, *, is_same_repository: bool) -> Self:
        """The same caller in another folder. It shares this one's databases, so is never closed.

        What the caller said of their own repository does not hold for another.
        """
        other = object.__new__(type(self))
        other.__dict__ |= self.__dict__ | {"folder": folder, "index": self.index}
        if not is_same_repository:
            variables = {**self.environment.variables, "MEMKIT_PROJECT": ""}
            other.environment = Environment(variables, self.environment.home)
            other.named_project, other.reads_team_folder = None, False
        return other

    def _carry_over(self, log: EventLog) -> list[Path]:
        from memkit.repo.carry_over import carry_over

        return carry_over(self.local, log)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def index(self) -> Index:
        return Index(database_folder(self.local))

    @cached_property
    def identity(self) -> "Identity":
        """The git author: the person whose machine this is."""
        from memkit.git.commits import identity

        return identity(self.git)

    @cached_property
    def actor(self) -> Actor:
        return self._stated_actor or Actor(person(self.identity.name), "the git user")

    @property
    def is_agent(self) -> bool:
        """Known without asking git for a name, which a read cannot afford."""
        return bool(self._stated_actor and self._stated_actor.is_agent)

    @property
    def is_team_only(self) -> bool:
        """It only holds what one checkout needs, where `team` was asked for with no store."""
        return self.path.name == TEAM_ONLY

    def note(self, code: NoticeCode, text: str, advice: str | Advice | None = None) -> None:
        """Leave word of something skipped, cut or worth knowing, for the front end to show."""
        if (notice := Notice(code, text, advice)) not in self._notices:
            self._notices.append(notice)

    def take_notes(self, spell: Callable[[str], str] | None = None) -> list[str]:
        """What there is to say since this was last asked. `spell` words the name of an option."""
        return [self._notices.popleft().worded(spell) for _ in range(len(self._notices))]

    def drop_notes(self, code: NoticeCode) -> None:
        for notice in [notice for notice in self._notices if notice.code == code]:
            self._notices.remove(notice)


def resolved_folder(folder: PathLike | None) -> Path:
    return (Environment.of_process().folder / (folder or "")).resolve()


def stated_actor(named: str | None = None) -> Actor | None:
    """The actor that is named, or that the environment shows; None means the git user."""
    if named:
        return named_actor(named, "named by the caller")
    return actor_in(Environment.of_process().variables, on_terminal=_is_on_terminal())


def _is_on_terminal() -> bool:
    """Whether a terminal shows what this process prints, or the process was typed into one."""
    if is_terminal(sys.stderr) or is_terminal(sys.stdout):
        return True
    # Input alone shows nothing: an agent that captures a command's output may pass its own on.
    # A shell, though, makes what was typed the leader of the terminal's foreground job.
    with suppress(OSError):
        if sys.platform != "win32" and is_terminal(sys.stdin):
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpid()
    return False


def is_terminal(stream: TextIO | None) -> bool:
    if not stream or stream.closed or not stream.isatty():
        return False
    # Windows calls NUL a terminal too, and that is what agents give their commands.
    raw = getattr(getattr(stream, "buffer", None), "raw", None)
    return not (sys.platform == "win32" and isinstance(raw, io.FileIO))


def require_person(store: StoreHandle, action: str, command: str = "review") -> None:
    if store.actor.is_agent:
        raise Refused(
            f"only a person can {action}, and this is {store.actor}",
            hint=f"ask the user to run: memkit {command}",
        )
