"""What is measured on: a scratch home with a project's repository and a filled store."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.corpus import KIND, Note, note, transcript
from benchmarks.timing import Failed, Server, timed
from memkit import Store, batch, get_setting, recall_for, set_setting
from memkit.model.commit_message import Message, standard_trailers
from memkit.queries.entries import filter_for
from memkit.queries.meaning import model_here, nearby
from memkit.recall.deliver import Conversation
from memkit.repo.local_state import MODEL_SERVER
from memkit.view import View

SESSION = {"session_id": "bench"}
PROMPT = "Look into this before the release: {old.title}. {old.query}"

_CHANGES_EACH_WAY = 10
_WARM_SECONDS = 30
_TEAM_ENTRIES = 1000
_PATTERNS = 500
_LATER_COMMITS = 1000
_TRANSCRIPTS, _TRANSCRIPT_BYTES = 200, 500_000
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "USER": "bench",
    "MEMKIT_ACTOR": "human:bench",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "file",
    "HF_HUB_OFFLINE": "1",
    "BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED": "false",
    "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text",  # Newer versions know only this one.
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_NO_PROMOS": "1",  # This also stops its telemetry.
}
_GIT_CONFIG = "[user]\nname = bench\nemail = bench@example.com\n[gc]\nauto = 0\n"


class Shape(NamedTuple):
    """With `commits`, each entry came in a commit of its own, and the others are edits."""

    entries: int
    commits: int = 0
    approvers: bool = False
    teams: bool = False
    proposals: int = 0

    def __str__(self) -> str:
        history = f", {self.commits:,} commits" * bool(self.commits)
        teams = f", two team sources of {_TEAM_ENTRIES:,}" * self.teams
        history += f", {self.proposals} open proposals" * bool(self.proposals)
        return f"{self.entries:,} entries{history}{', approvers set' * self.approvers}{teams}"


class Site:
    def __init__(self, home: Path, shape: Shape, stack: ExitStack) -> None:
        self.home, self.shape, self._stack = home, shape, stack
        self.store = home / ".memkit"
        self._servers: dict[str, Server] = {}
        self._warm_until = 0.0
        self._random = Random(0)
        self._chosen: Note | None = None
        # A kept store already has the new notes of earlier runs.
        self._numbers = count(time.time_ns())

    def old_note(self) -> Note:
        chosen, self._chosen = self._chosen, None
        return chosen or note(self._random.randrange(self.shape.entries))

    def new_note(self) -> Note:
        return note(next(self._numbers))

    def warm_cache(self) -> None:
        """Read the store, unless that was just done: a virtual machine soon drops idle files."""
        if time.monotonic() > self._warm_until:
            # Reading a million small files would take longer than all the rows.
            top = self.store / ".git" if self.shape.entries > 100_000 else self.store
            for folder, _, names in os.walk(top):
                for name in names:
                    # git may be repacking.
                    with suppress(FileNotFoundError), open(Path(folder, name), "rb") as file:
                        while file.read(1 << 22):
                            pass
            self._warm_until = time.monotonic() + _WARM_SECONDS

    def server(self, command: str) -> Server:
        if command not in self._servers:
            self._servers[command] = self._stack.enter_context(closing(Server(command.split())))
        return self._servers[command]

    def write_notes(self, folder: str) -> bool:
        """Fill a folder of the home with the entries as plain Markdown; False if it was there."""
        if (self.home / folder).exists():
            return False
        for one in map(note, range(self.shape.entries)):
            file = self.home / folder / str(one.number // 1000) / f"{one.id}.md"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(one.as_markdown())
        return True

    def add_entry(self) -> None:
        new = self.new_note()
        with Store.open() as store:
            store.add(new.title, new.body, kind=KIND)

    def end_session(self) -> None:
        """Finish the agent's session, having remembered something in it."""
        self.add_entry()
        timed(["memkit", "hook", "session-end"], json.dumps(SESSION))

    def ready_prompt(self) -> None:
        """Clear the context, and choose a note that its prompt brings up: telling is timed too."""
        with Store.open() as store:
            notes = (self.old_note() for _ in range(100))
            told = (one for one in notes if recall_for(store, prompt=PROMPT.format(old=one)).text)
            self._chosen = next(told, None)
            Conversation(View(store), f"claude-code:{SESSION['session_id']}").forget_context()

    def drop_index(self) -> None:
        for file in self.store.glob(".git/memkit/index-*"):
            file.unlink()

    def renew_index(self) -> None:
        self.drop_index()
        timed(["memkit", "list"])

    def drop_vectors(self) -> None:
        for file in self.store.glob(".git/memkit/vectors-*"):
            file.unlink()

    def make_vectors(self) -> None:
        if "by words alone" in timed(["memkit", "search", "--semantic", "anything"]).output:
            raise Failed("there is no model; get it first with: memkit search --semantic anything")

    def serve_model(self) -> None:
        """Turn meaning on for as long as the site is open, and wait for the model's server."""
        self.ready_prompt()
        with Store.open() as store:
            if get_setting(store, "search.semantic"):
                return
            self.make_vectors()
            set_setting(store, "search.semantic", True)
            self._stack.callback(timed, ["memkit", "config", "search.semantic", "false"])
            self._stack.callback(store.local.write, MODEL_SERVER, {})
            view = View(store)
            files, parts = model_here(view), view.memory.parts(filter_for(view, {}))
            while not nearby(view, files, parts, "any", [[]] * len(parts), 1, patience="none"):
                time.sleep(0.5)

    def add_patterns(self) -> None:
        """Half are for `git push` and half for folders. One of them is enforced."""
        with Store.open() as store:
            if store.list(tags="patterns", limit=1):
                return
            with batch(store, "Patterns"):
                for n in range(_PATTERNS // 2):
                    mode = {"kind": "rule", "enforce": "block"} if n == 7 else {}
                    patterns = {"commands": [f"git push release-{n}"], "paths": [f"gen{n}/**"]}
                    store.add(
                        f"Release {n}", "It is frozen.", tags=["patterns"], **patterns, **mode
                    )

    def renew_transcripts(self) -> None:
        """Claude Code's, in which one command in ten fails. What `learn` has read is forgotten."""
        for file in self.store.glob(".git/memkit/learn*"):
            shutil.rmtree(file) if file.is_dir() else file.unlink()
        folder = self.home / "transcripts"
        folder.mkdir(exist_ok=True)
        for number in range(len(os.listdir(folder)), _TRANSCRIPTS):
            lines = transcript(number, self.home / "project", _TRANSCRIPT_BYTES)
            (folder / f"session-{number}.jsonl").write_text("".join(lines))

    def learn(self) -> None:
        if not (self.home / "transcripts").exists():
            self.renew_transcripts()
        timed(["memkit", "learn", str(self.home / "transcripts")])

    def start_empty_store(self) -> None:
        self.write_notes("notes")
        shutil.rmtree(self.home / "empty", ignore_errors=True)
        Store.init(self.home / "empty").close()

    def diverge(self) -> None:
        """Give the store and its remote some new entries each."""
        remote = self.home / "remote.git"
        if not remote.exists():
            _git(self.home, "clone", "--bare", self.store, remote)
        timed(["memkit", "sync", "--remote", str(remote)])
        _commit(remote, (("add", [self.new_note()]) for _ in range(_CHANGES_EACH_WAY)))
        for _ in range(_CHANGES_EACH_WAY):
            self.add_entry()


@contextmanager
def site_in(folder: Path, shape: Shape) -> Iterator[Site]:
    """Work inside a site's project, building the site if the folder lacks it."""
    home = folder.resolve() / "-".join(str(int(value)) for value in shape)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    models = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
    with ExitStack() as stack:
        stack.callback(_set_environment, dict(os.environ))
        _set_environment(_ENVIRONMENT | {"HOME": str(home), "PATH": path, "HF_HOME": models})
        if not (home / "built").exists():
            _build(home, shape)
        stack.enter_context(chdir(home / "project"))
        yield Site(home, shape, stack)


def _set_environment(variables: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)


def _build(home: Path, shape: Shape) -> None:
    project, store = home / "project", home / ".memkit"
    shutil.rmtree(home, ignore_errors=True)
    project.mkdir(parents=True)
    (home / ".gitconfig").write_text(_GIT_CONFIG)
    _git(project, "init")
    _git(project, "commit", "--allow-empty", "--message", "Start")
    _git(project, "remote", "add", "origin", "https://example.com/acme/api.git")
    with chdir(project):
        timed(["memkit", "add", "The first entry, which brings the project's record"])
        timed(["memkit", "config", "search.semantic", "false"])  # Meaning has rows of its own.
        if shape.approvers:
            timed(["ssh-keygen", "-t", "ed25519", "-N", "", "-f", str(home / "key")])
            _git(store, "config", "user.signingkey", home / "key")
            timed(["memkit", "config", "policy.approvers.bench", str(home / "key.pub")])
            timed(["memkit", "add", "Run the linter before each commit", "--kind", "rule"])
        _commit(store, _history(shape))
        _git(store, "reset", "--hard")
        if shape.proposals:
            _fill_inbox(store, shape)
        if shape.teams:
            _join_teams(home, shape.entries)
        timed(["memkit", "list"])
    # git reads every file again that is as new as its index.
    time.sleep(1)
    _git(store, "status")
    (home / "built").touch()


def _fill_inbox(path: Path, shape: Shape) -> None:
    """Open proposals, then a commit made with plain git, and many commits after that."""
    with Store.open() as store:
        for number in range(shape.proposals):
            store.add(f"Offer {number}", note(-number - 1).body, propose=True)
    _git(path, "commit", "--allow-empty", "--no-verify", "--message", "By hand")
    _commit(path, (("add", [note(shape.entries + n)]) for n in range(_LATER_COMMITS)))
    _git(path, "reset", "--hard")


def _join_teams(home: Path, first: int) -> None:
    """The project's folder and a repository. The store has a copy of a tenth of their entries."""
    project, other = home / "project", home / "handbook"
    _git(home, "init", other)
    for place, root in enumerate((project, other)):
        (root / ".memkit" / KIND).mkdir(parents=True)
        start = first + place * _TEAM_ENTRIES
        for number in range(start, start + _TEAM_ENTRIES):
            one = note(number if number % 10 else number % first)
            (root / ".memkit" / KIND / f"{one.id}.md").write_text(one.as_entry())
        _git(root, "add", ".")
        _git(root, "commit", "--message", "Share")
    _git(project, "update-ref", "refs/remotes/origin/main", "HEAD")
    _git(project, "remote", "set-head", "origin", "main")
    timed(["memkit", "team", "join"])
    timed(["memkit", "team", "join", str(other)])


def _history(shape: Shape) -> Iterator[tuple[str, list[Note]]]:
    notes = [note(number) for number in range(shape.entries)]
    if not shape.commits:
        yield "import", notes
        return
    yield from (("add", [one]) for one in notes)
    for turn, one in enumerate(Random(0).choices(notes, k=shape.commits - shape.entries)):
        yield "edit", [one._replace(body=f"{one.body} Checked in build {turn}.")]


def _commit(repository: Path, changes: Iterable[tuple[str, list[Note]]]) -> None:
    """Commits as memkit makes them, in one run of git. All their text is ASCII."""
    stream = ["reset refs/heads/main\nfrom refs/heads/main^0\n"]
    for op, notes in changes:
        trailers = standard_trailers(op, (one.id for one in notes), "human:bench", None)
        message = Message(f"{op.title()} {KIND}: {notes[0].title}", None, trailers).render()
        who = f"bench <bench@example.com> {int(time.time())} +0000"
        stream.append(f"commit refs/heads/main\ncommitter {who}\ndata {len(message)}\n{message}")
        for one in notes:
            text = one.as_entry()
            stream.append(f"M 100644 inline {one.path}\ndata {len(text)}\n{text}")
    _git(repository, "fast-import", input="".join(stream))


def _git(folder: Path, *arguments: str | Path, input: str = "") -> None:
    command = ["git", "-C", folder, *arguments]
    subprocess.run(command, input=input, text=True, check=True, capture_output=True)
