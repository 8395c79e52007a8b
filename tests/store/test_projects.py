import pytest

from memkit import save
from memkit.memory.projects import list_projects, merge_projects, rename_project
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.files.project import normalise_remote
from memkit.proposals.decide import approve
from memkit.view import View
from memkit.work.job_changes import start_job
from tests.support.room import assert_sound, commit_files, git, make_repository, write_files


@pytest.fixture
def project_of(store, open_store):
    """Adds an entry from a folder, and gives its project."""
    numbers = iter(range(100))
    return lambda folder: open_store(folder=folder).add(f"N{next(numbers)}", "").entries[0].project


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Acme/api.git",
        "ssh://git@example.com:2222/acme/api",
        "https://example.com/acme/api.git/",
        "https://ada:" + "p@ss/word@example.com/acme/api?x=1",
    ],
)
def test_remotes_are_alike_however_they_are_spelled(url):
    assert normalise_remote(url) == "example.com/acme/api"


def test_a_record_rides_in_the_projects_first_commit(store, home, project_of):
    assert project_of(make_repository(home / "x", "git@example.com:acme/api.git")) == "acme-api"
    assert git(store.path, "rev-list", "--count", "main") == "2"
    assert [(p.name, p.remotes) for p in list_projects(store)] == [
        ("acme-api", ("example.com/acme/api",))
    ]


def test_a_remote_without_an_owner_gives_its_name_alone(home, project_of):
    assert project_of(make_repository(home / "x", "git@example.com:shop.git")) == "shop"


def test_folders_of_one_name_stay_apart_and_worktrees_together(home, project_of):
    first, second = make_repository(home / "a/api"), make_repository(home / "b/api")
    git(first, "worktree", "add", home / "tree")
    (first / "src").mkdir()
    names = [project_of(folder) for folder in (first, second, home / "tree", first / "src", home)]
    assert names == ["api", names[1], "api", "api", "global"]
    assert names[1].startswith("api-")


def test_a_project_outlasts_a_rename_a_new_remote_and_a_clone(home, project_of):
    folder = make_repository(home / "api")
    assert project_of(folder) == "api"
    folder = folder.rename(home / "renamed")
    assert project_of(folder) == "api"
    git(folder, "remote", "add", "origin", "https://example.com/acme/api")
    assert project_of(folder) == "api"
    git(folder, "remote", "set-url", "origin", "https://example.com/acme/moved")
    assert project_of(folder) == "api"
    assert project_of(make_repository(home / "clone", "git@example.com:acme/api")) == "api"


def test_a_repository_keeps_its_project_through_its_first_commit(home, project_of):
    git(home, "init", "fresh")
    assert project_of(home / "fresh") == "fresh"
    commit_files(home / "fresh", {"a": "a"})
    assert project_of(home / "fresh") == "fresh"


def test_a_project_can_be_named(home, project_of, monkeypatch):
    folder = make_repository(home / "api")
    git(folder, "config", "memkit.project", "From Config")
    assert project_of(folder) == "from-config"
    monkeypatch.setenv("MEMKIT_PROJECT", "variable")
    assert project_of(folder) == "variable"


def test_a_renamed_project_answers_to_its_old_name(store, home, project_of):
    folder = make_repository(home / "api")
    project_of(folder)
    rename_project(store, "api", "shop")
    commit_files(store.path, {"memory/api/note/late.md": "From a clone that was offline"})
    assert project_of(folder) == "shop"
    assert len(store.list(project="api")) == len(store.list(project="shop")) == 3
    assert store.get("N0").path.startswith("memory/shop/note/")
    assert_sound(store.path)


def test_merged_projects_are_one(store, home, project_of):
    folders = [make_repository(home / name) for name in ("old", "new")]
    assert [project_of(folder) for folder in folders] == ["old", "new"]
    with pytest.raises(InvalidInput, match="taken"):
        rename_project(store, "old", "new")
    with pytest.raises(NotFound, match="did you mean old"):
        merge_projects(store, "oldd", "new")
    merge_projects(store, "old", "new")
    assert project_of(folders[0]) == "new"
    assert [(p.name, p.entries, p.aliases) for p in list_projects(store)] == [("new", 3, ("old",))]


@pytest.mark.parametrize("change", [rename_project, merge_projects])
def test_an_older_proposal_does_not_bring_a_projects_name_back(store, open_store, home, change):
    shop = open_store(folder=make_repository(home / "shop"))
    proposal = shop.add("Rule", "", kind="rule", propose=True).proposal
    shop.add("Note", "")
    if change is merge_projects:
        store.add("Other", "", project="mall")
    change(store, "shop", "mall")
    approve(store, proposal)
    assert [record.names for record in View(store).projects.records] == [("mall", "shop")]
    assert {"Rule", "Note"} <= {entry.title for entry in shop.list()}


def test_merging_projects_tells_of_a_job_that_both_have(store, open_store):
    for name in ("shop", "mall"):
        start_job(open_store(project=name), "move")
    merge_projects(store, "shop", "mall")
    assert "both have a job move" in store.take_notes()[0]


def test_an_agent_cannot_claim_a_repository_for_another_project(store, open_store, home):
    shop = make_repository(home / "shop")
    open_store(folder=shop).add("Run the tests", "", kind="rule")
    root = git(shop, "rev-parse", "HEAD")
    write_files(store.path, {"projects/a.yaml": f"name: other\nroots: ['{root}']\n"})
    agent = open_store(actor="agent:scout", folder=shop)
    assert save(agent).held == "it changes projects/a.yaml"
    assert [entry.title for entry in agent.list()] == ["Run the tests"]
