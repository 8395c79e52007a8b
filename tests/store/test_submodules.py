import pytest

from tests.support.room import git, make_repository


@pytest.fixture
def lib(home, store, open_store):
    """The folder of the submodule `lib` in the project `app`, which has a rule."""
    for name in ("app", "lib"):
        make_repository(home / name)
        git(home / name, "remote", "add", "origin", f"https://example.com/{name}")
    add = ("-c", "protocol.file.allow=always", "submodule", "add")
    git(home / "app", *add, home / "lib", "vendor/my lib")
    git(home / "app/vendor/my lib", "remote", "set-url", "origin", "https://example.com/lib")
    open_store(folder=home / "app").add("No deploys on Friday", kind="rule")
    return home / "app/vendor/my lib"


def remembered(store):
    return {entry.title: entry.project for entry in store.list()}


def test_a_submodule_is_part_of_its_superproject(lib, open_store):
    inside = open_store(folder=lib)
    inside.add("The parser is slow")
    assert remembered(inside) == {"No deploys on Friday": "app", "The parser is slow": "app"}


def test_a_submodule_with_memory_of_its_own_sees_both(lib, home, open_store):
    open_store(folder=home / "lib").add("The parser is slow")
    assert remembered(open_store(folder=lib)) == {
        "No deploys on Friday": "app",
        "The parser is slow": "lib",
    }
    assert remembered(open_store(folder=home / "lib")) == {"The parser is slow": "lib"}


def test_a_clone_that_merely_lies_inside_stays_apart(lib, home, open_store):
    make_repository(other := home / "app/vendor/other")
    git(other, "remote", "add", "origin", "https://example.com/other")
    assert remembered(open_store(folder=other)) == {}
