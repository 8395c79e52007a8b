import pytest

from memkit import save
from memkit.memory.projects import list_projects, merge_projects, rename_project
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.files.project import normalise_remote
from memkit.proposals.decide import approve
from memkit.view import View
from memkit.view.opt_out import MARKER
from memkit.work.costs.places import Places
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
    assert save(agent).why_waiting == "it changes projects/a.yaml"
    assert [entry.title for entry in agent.list()] == ["Run the tests"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("https://github.com/acme/api", "ssh://git@ssh.github.com:443/acme/api.git"),
        ("https://dev.azure.com/acme/shop/_git/api", "git@ssh.dev.azure.com:v3/acme/shop/api"),
        ("https://acme.visualstudio.com/_git/api", "a@vs-ssh.visualstudio.com:v3/acme/api/api"),
        ("https://example.com/scm/acme/api.git", "ssh://git@example.com:7999/acme/api.git"),
    ],
)
def test_each_address_of_a_host_gives_one_project(home, project_of, first, second):
    name = project_of(make_repository(home / "a", first))
    assert project_of(make_repository(home / "b", second)) == name
    assert "_git" not in name


@pytest.mark.parametrize(
    ("remote", "depth", "is_same"),
    [
        ("git@work:acme/api.git", [], True),
        ("git@work.example.com:acme/api.git", [], True),
        ("git@example.com-work:acme/api.git", ["--depth=1"], True),
        ("git@example.org:acme/api.git", ["--depth=1"], False),
        ("git@work:ada/api.git", [], False),
    ],
)
def test_an_ssh_alias_is_the_same_project_and_a_fork_is_not(
    home, project_of, remote, depth, is_same
):
    first = make_repository(home / "a", "https://example.com/acme/api")
    commit_files(first, {"b": "b"})
    git(home, "clone", *depth, first.as_uri(), "b")
    git(home / "b", "remote", "set-url", "origin", remote)
    assert (project_of(first) == project_of(home / "b")) == is_same


def test_one_path_on_two_hosts_with_two_histories_is_two_projects(home, project_of):
    assert project_of(make_repository(home / "a", "https://example.com/acme/api")) == "acme-api"
    assert project_of(make_repository(home / "b", "git@work:acme/api")) != "acme-api"


def test_a_removed_folder_belongs_to_the_repository_that_had_it(store, home, project_of):
    git(home, "init", ".")
    shop, blog = make_repository(home / "shop"), make_repository(home / "old", "x.org:ada/blog")
    for name in ("used", "deleted", "shop/.claude/worktrees/heron"):
        git(shop, "worktree", "add", home / name)
    assert [project_of(home / "used"), project_of(blog)] == ["shop", "ada-blog"]
    git(shop, "config", "core.abbrev", "9")
    git(shop, "worktree", "remove", home / "used")
    git(shop, "worktree", "remove", "heron")
    assert project_of(shop) == "shop"
    for folder in (home / "deleted", blog):
        folder.rename(home / f"{folder.name}-moved")
    expected = {
        **dict.fromkeys(("used/src", "deleted", "shop/.claude/worktrees/heron", "shop/x"), "shop"),
        "old/src": "ada-blog",
        "unknown": "unknown",
    }
    places = Places(View(store))
    assert {name: places.project(str(home / name)) for name in expected} == expected
    (shop / MARKER).touch()
    assert places.project(str(shop / "x")) is None


@pytest.mark.parametrize(
    "folder",
    [
        "/elsewhere/api",
        "/elsewhere/api/.worktrees/ada/2",
        "/elsewhere/api.worktrees/2",
        "/Users/nobody/.worktrees/api/2",
        "/elsewhere/.codex/worktrees/1f2e/api/src",
        "/elsewhere/.cursor/worktrees/api/xyz",
        "C:\\code\\api\\.claude\\worktrees\\heron",
    ],
)
def test_another_machines_worktree_belongs_to_its_repository(store, home, project_of, folder):
    assert Places(View(store)).project(folder) == "api"
    project_of(make_repository(home / "x", "git@example.com:acme/api.git"))
    assert Places(View(store)).project(folder) == "acme-api"
