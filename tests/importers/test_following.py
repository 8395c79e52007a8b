"""Claude Code's own memory is imported after each session, if a person agreed."""

import re

from memkit.importers.following import follow_memory
from memkit.memory.settings import set_setting
from memkit.view import View
from tests.support.importing import by_title
from tests.support.room import make_repository, write_files


def test_what_it_gained_is_the_agents_and_unreviewed(store, open_store, run, home, monkeypatch):
    shop = make_repository(home / "shop")
    monkeypatch.chdir(shop)
    folder = home / ".claude/projects" / re.sub(r"\W|_", "-", str(shop)) / "memory"
    write_files(folder, {"MEMORY.md": "# Index\n\n## Rules\n\nNo rebase.", "a.md": "# Port\n\n80"})
    here = open_store()
    assert follow_memory(here, "claude-code") is None
    set_setting(store, "import.follow", "true")
    assert follow_memory(here, "codex") is None
    assert follow_memory(here, "claude-code").proposal
    entry = by_title(store)["Port"]
    assert (entry.project, entry.author, entry.unreviewed) == ("shop", "agent:claude-code", True)
    assert set(by_title(store)) == {"Port", "Index"}
    again = follow_memory(here, "claude-code")
    assert (again.commit, again.proposal) == (None, None)
    run.ok("opt-out")
    write_files(folder, {"b.md": "# Secret plan"})
    follow_memory(here, "claude-code")
    assert not View(here).files("memory/shop/note/secret")
