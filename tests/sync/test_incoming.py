"""What is fetched is input: bad files, unsafe names, and project records made apart."""

import pytest

from memkit.git.objects import Blob
from memkit.git.runner import Git
from memkit.importers.importing import import_path
from memkit.model.layout import folded, unportable
from memkit.proposals.decide import approve, reject
from memkit.sync.run import sync_store
from memkit.view import View
from memkit.work.job_changes import start_job
from memkit.work.jobs import list_jobs
from memkit.write.gate import AlreadyRejected
from tests.support.room import assert_sound, commit_files, git, make_repository, write_files
from tests.support.sync import sync_all, titles, waiting


def put_on(remote, files):
    """Commit to the remote what no memkit, and no new git, would: the trees are made by hand."""
    tree = "main^{tree}"
    for path, content in files.items():
        tree = with_file(remote, tree, path.split("/"), content)
    git(
        remote,
        "update-ref",
        "refs/heads/main",
        git(remote, "commit-tree", "-p", "main", "-m", "Put", tree),
    )


def with_file(remote, tree, parts, content):
    lines = git(remote, "ls-tree", "-z", tree).split("\0")[:-1] if tree else []
    items = {name: about for about, _, name in (line.partition("\t") for line in lines)}
    if parts[1:]:
        inner = items[parts[0]].split()[2] if parts[0] in items else None
        items[parts[0]] = f"040000 tree {with_file(remote, inner, parts[1:], content)}"
    elif content is None:
        del items[parts[0]]
    elif isinstance(content, Blob):
        items[parts[0]] = f"{content.mode} blob {content.id}"
    else:
        blob = Git(remote).run("hash-object", "-w", "--stdin", input=content).decode().strip()
        items[parts[0]] = f"100644 blob {blob}"
    return git(
        remote, "mktree", "-z", input="".join(f"{about}\t{name}\0" for name, about in items.items())
    )


def link_to(remote, target):
    return Blob("120000", git(remote, "hash-object", "-w", "--stdin", input=target))


def test_a_bad_file_is_reported_once_and_stops_nothing(laptop, remote):
    put_on(remote, {"memory/bad.md": b"---\ntitle: *draft*\n---\n", "memory/good.md": b"Fine.\n"})
    [problem] = sync_store(laptop).problems
    assert problem.startswith("memory/bad.md")
    assert titles(laptop) == ["good"]
    assert sync_store(laptop).problems == []


def test_a_large_file_arrives_whole(laptop, remote):
    laptop.add("Tea", "Oolong.")
    put_on(remote, {"pictures/map.png": bytes(3 << 20)})
    sync_store(laptop)
    assert (laptop.path / "pictures/map.png").stat().st_size == 3 << 20
    assert git(laptop.path, "status", "--porcelain") == ""


def test_a_script_stays_executable_through_a_merge(laptop, desktop):
    laptop.add("Tea", "Oolong.")
    write_files(desktop.path, {"run.sh": "true\n"})
    (desktop.path / "run.sh").chmod(0o755)
    commit_files(desktop.path, {"run.sh": "true\n"})
    sync_all(laptop, desktop)
    assert (laptop.path / "run.sh").stat().st_mode & 0o100


@pytest.mark.parametrize("by_clone", [False, True])
def test_links_and_unsafe_names_never_reach_the_checkout(laptop, remote, machine, home, by_clone):
    put_on(remote, {"memory/notes/tea.md": b"First.\n"})
    sync_store(laptop)
    unsafe = [
        *("memory/notes/Tea.md", "memory/Notes/milk.md", "memory/NOTES", "memory/con.md"),
        *("memory/caf\u00e9.md", "memory/cafe\u0301.md", "memory/what?.md", "memory/dot./a.md"),
        ".GIT/hooks/note",
    ]
    files = {path: f"Text {n}.\n".encode() for n, path in enumerate(unsafe)}
    put_on(remote, files | {"memory/link.md": link_to(remote, str(home / "private"))})
    store = machine("new", "bob") if by_clone else laptop
    report = sync_store(store)
    found = [p for p in store.path.rglob("*") if ".git" not in p.relative_to(store.path).parts]
    names = [path.relative_to(store.path).as_posix() for path in found]
    assert not any(path.is_symlink() for path in found)
    assert len(set(map(folded, names))) == len(names)
    assert not any(map(unportable, names))
    assert {path.read_bytes() for path in found if path.is_file()} >= {*files.values(), b"First.\n"}
    assert git(store.path, "status", "--porcelain") == ""
    assert report.problems == []
    if not by_clone:
        assert (store.path / "memory/notes/tea.md").read_text() == "First.\n"
        assert len(report.notices) == 9


def test_a_link_in_place_of_an_entry_leaves_the_entry(laptop, remote):
    entry = laptop.get(laptop.add("Tea", "Oolong.").id)
    sync_store(laptop)
    put_on(remote, {entry.path: link_to(remote, "elsewhere")})
    assert "symlink" in sync_store(laptop).notices[0]
    assert laptop.get(entry.id) == entry
    assert_sound(laptop.path)


def test_records_of_one_repository_become_aliases(laptop, desktop, home, open_store):
    first = make_repository(home / "api")
    git(home, "clone", "--quiet", first, "second")
    git(home / "second", "remote", "set-url", "origin", "git@example.com:acme/api.git")
    here = open_store(laptop.path, folder=first)
    there = open_store(desktop.path, folder=home / "second")
    here.add("Port", "8443.")
    there.add("Queue", "Redis.")
    sync_all(here, there)
    [record] = View(there).projects.records
    assert record.names == ("api", "acme-api")
    assert [len(store.list()) for store in (here, there)] == [2, 2]
    assert waiting(here) == []


def test_unrelated_repositories_of_one_name_stay_apart(laptop, desktop, home, open_store):
    here = open_store(laptop.path, folder=make_repository(home / "a" / "api"))
    there = open_store(desktop.path, folder=make_repository(home / "b" / "api"))
    here.add("Port", "8443.")
    there.add("Queue", "Redis.")
    offer = there.add("Lint first", "Always.", kind="rule", propose=True)
    _, report = sync_all(here, there)
    assert "another machine calls a different repository api" in report.notices[0]
    approve(here, offer.proposal)
    sync_all(here, there)
    assert [entry.title for entry in here.list()] == ["Port"]
    assert sorted(entry.title for entry in there.list()) == ["Lint first", "Queue"]
    assert_sound(there.path)


def test_namesakes_keep_their_own_jobs_imports_and_files(laptop, desktop, home, open_store):
    stores = {}
    for store, word in ((laptop, "left"), (desktop, "right")):
        folder = make_repository(home / word / "api")
        notes = {"notes/port.md": f"# Port\n\n{word} [[host]]\n", "notes/host.md": "# Host\n"}
        write_files(folder, notes)
        stores[word] = opened = open_store(store.path, folder=folder)
        start_job(opened, "release", goal=word)
        import_path(opened, folder / "notes")
        commit_files(store.path, {"memory/api/note/setup.md": f"# Setup\n\n{word}\n"})
    sync_all(*stores.values())
    for word, store in stores.items():
        import_path(store, store.folder / "notes")
        assert [job.goal for job in list_jobs(store)] == [word]
        host, port, setup = sorted(store.list(), key=lambda entry: entry.title)
        assert (port.body, port.texts("related")) == (f"# Port\n\n{word} [[host]]", [host.id])
        assert setup.body == f"# Setup\n\n{word}"
        assert waiting(store) == []


def test_a_renamed_namesakes_markers_and_proposals_follow_it(laptop, desktop, home, open_store):
    stores = {}
    for store, word in ((laptop, "left"), (desktop, "right")):
        folder = make_repository(home / word / "api")
        write_files(folder, {f"notes/{name}.md": word for name in ("host", "port", "user")})
        stores[word] = open_store(store.path, folder=folder)
        import_path(stores[word], folder / "notes")
    left, right = stores.values()
    right.forget("host")
    decided = right.edit("user", body="root", propose=True).proposal
    approve(right, decided)
    pending = right.edit("port", body="8443", propose=True).proposal
    sync_all(left, right)
    approve(right, pending)
    import_path(right, right.folder / "notes")
    sync_all(right, left)
    assert {e.title: e.body for e in right.list()} == {"port": "8443", "user": "root"}
    assert {e.title: e.body for e in left.list()} == dict.fromkeys(("host", "port", "user"), "left")
    assert View(right).get(decided).texts("entries") == [right.get("user").id]
    assert waiting(left) == []
    assert_sound(right.path)


def test_a_renamed_namesakes_rejections_follow_it(laptop, desktop, home, open_store):
    stores = {}
    for store, word in ((laptop, "left"), (desktop, "right")):
        folder = make_repository(home / word / "api")
        write_files(folder, {"notes/port.md": word})
        stores[word] = open_store(store.path, folder=folder, actor="agent:codex")
        import_path(open_store(store.path, folder=folder), folder / "notes")
    left, right = stores.values()
    offers = [
        lambda store: store.add("Lint first", kind="rule"),
        lambda store: store.edit("port", body="8443", propose=True),
        lambda store: store.forget("port", propose=True),
    ]
    rejected = [offer(right).proposal for offer in offers]
    for proposal in rejected:
        reject(desktop, proposal, "no")
    sync_all(left, right)
    assert {View(right).get(id_).project for id_ in rejected} == {right.get("port").project}
    for offer in offers:
        with pytest.raises(AlreadyRejected):
            offer(right)
        assert offer(left).proposal


def test_two_machines_give_a_file_that_git_moved_the_same_id(laptop, desktop):
    commit_files(laptop.path, {"memory/global/note/a.md": "# Port\n\n8443\n"})
    sync_all(laptop, desktop)
    id_ = laptop.get("Port").id
    desktop.edit(id_, tags=["net"])
    git(laptop.path, "mv", "memory/global/note/a.md", "memory/global/note/b.md")
    git(laptop.path, "commit", "-m", "Move")
    git(laptop.path, "push", "origin", "main")
    laptop.add("Host")
    sync_all(desktop, laptop)
    for store in (laptop, desktop):
        assert titles(store) == ["Host", "Port"]
        assert (store.get(id_).path, store.get(id_).texts("tags")) == (
            "memory/global/note/b.md",
            ["net"],
        )
        assert waiting(store) == []
