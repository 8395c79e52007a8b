import pytest

from memkit.team.membership import join_team
from tests.support.teams import clone, entry_text, make_remote

FILES = {
    ".memkit/README.md": "Not an entry.\n",
    ".memkit/rule/pnpm.md": entry_text(
        "Use pnpm", "Never npm.", id="pnpm", commands="[npm install]", enforce="block"
    ),
    ".memkit/lesson/staging.md": "# Staging listens on 8443\n\nThe proxy has 443.\n",
}


@pytest.fixture
def upstream(home):
    """The checkout of a teammate, whose pushes stand for merged pull requests."""
    return make_remote(home, "shop", FILES)[1]


@pytest.fixture
def shop(home, upstream, monkeypatch):
    """Ada's clone of the project, which is the current folder."""
    monkeypatch.chdir(clone(home / "host" / "shop.git", home / "shop"))
    return home / "shop"


@pytest.fixture
def ada(store, shop, open_store):
    """Ada's store, with the project's folder joined."""
    member = open_store()
    join_team(member)
    return member
