"""`check --staged` and `check --diff`, for people and CI."""

import json
import shlex

import pytest

from memkit import check_diff, check_staged, join_team, mute
from tests.support.commands import MEMKIT, Transcript
from tests.support.room import commit_files, git, make_repository, write_files
from tests.support.teams import clone, entry_text, make_remote, merge


def rule(title, check, body="", enforce="block", **fields):
    return entry_text(title, body, checks=json.dumps([check]), enforce=enforce, **fields)


NO_PRINT = {"forbid_code": "print($$$)", "in": ["*.{py,ipynb}"]}
FILES = {
    ".memkit/rule/log.md": rule("Log, don't print", NO_PRINT, "Use logging.", id="quiet"),
    ".memkit/rule/migrations.md": rule("Migrations are final", {"frozen": "db/**"}),
    ".memkit/rule/todo.md": rule("No TODO", {"forbid": "TODO$"}, enforce="remind"),
    ".memkit/rule/wip.md": rule("No WIP", {"forbid_message": r"^(WIP|#\d)"}),
    ".memkit/rule/lint.md": rule("Lint", {"passed": "make lint", "before": "git commit"}),
    "src/app.py": "print('old')\n",
    "db/1.sql": "one\n",
    "README.md": "The shop.\n",
}


@pytest.fixture
def shop(home, once, monkeypatch):
    """A clone on a branch of its own, on a machine with no store."""

    def build():
        remote, _ = make_remote(home, "shop", FILES)
        git(clone(remote, home / "shop"), "switch", "--quiet", "--create", "work")

    once(build)
    monkeypatch.chdir(home / "shop")
    return home / "shop"


@pytest.fixture
def upstream(shop, home):
    return home / "host" / "shop"


def stage(files, folder="."):
    write_files(folder, files)
    git(folder, "add", "--all")


def found(report):
    return [(one.level, one.rule.title, one.path, one.line) for one in report.violations]


def places(report):
    return [(one.level, one.path) for one in report.violations]


def test_a_staged_violation_is_named_and_no_store_is_made(shop, run, home):
    stage({"src/app.py": "print('old')\nprint(1)  # TODO\n"})
    write_files(shop, {"src/app.py": "", "src/unstaged.py": "print(2)\n"})
    assert run("check", "--staged") == Transcript(
        "error: Log, don't print (rule quiet)\n  src/app.py:2: print(1)\n  Use logging.\n"
        "warning: No TODO (rule todo)\n  src/app.py:2: print(1) # TODO\n"
        "Checked 1 file against 4 rules: 1 error, 1 warning\n",
        "note: if a commit must break it, end its message with 'Memkit-Allow: quiet REASON', "
        "and skip this hook\n",
        2,
    )
    assert not (home / ".memkit").exists()
    assert not (shop / ".git" / "memkit-stand-in").exists()


def test_a_warning_passes_and_json_gives_it(shop, run):
    stage({"notes.txt": "one\r\nTODO\r\n"})
    report = run.json("check", "--staged")
    [one] = report["violations"]
    assert report["ok"]
    assert (one["level"], one["path"], one["line"], one["text"]) == (
        *("warning", "notes.txt", 2, "TODO"),
    )


@pytest.mark.parametrize("name", ["-a b.py", "é/ü.py", "a\nb/c.py", "\udcff.py", ":(x)*.py"])
def test_any_name_is_checked(shop, run, name):
    stage({name: "print(1)\n"})
    assert places(check_staged()) == [("error", name)]
    git(shop, "commit", "-m", "Add")
    assert places(check_diff(None, "origin/main")) == [("error", name)]
    assert run("check", "--diff", "origin/main").status == 2


def test_moving_is_no_new_violation_but_moves_a_frozen_file(shop):
    stage({"src/app.py": None, "lib/a.py": "print('old')\n", "db/1.sql": None, "db/9.sql": "one\n"})
    assert found(check_staged()) == [("error", "Migrations are final", "db/1.sql", None)]


def test_a_notebooks_line_is_that_of_its_file(shop):
    cells = [
        {"cell_type": "markdown", "source": ["print(x)"]},
        {"cell_type": "code", "outputs": [{"text": ["print(x)"]}], "source": ["%time\n"]},
        {"cell_type": "code", "source": []},
        {"cell_type": "code", "source": ["x = 1\n", "print(x)"]},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    stage({"n.ipynb": text})
    [one] = check_staged().violations
    assert text.split("\n")[one.line - 2 : one.line] == ['    "x = 1\\n",', '    "print(x)"']


def test_the_first_commit_is_checked_by_a_persons_own_rules(store, open_store, home):
    store.add("No TODO", kind="rule", enforce="block", checks=[{"forbid": "TODO"}])
    git(home, "init", "--quiet", "new")
    stage({"a.txt": "TODO\n"}, home / "new")
    assert places(check_staged(open_store(folder=home / "new"))) == [("error", "a.txt")]


def test_a_rule_holds_as_merged_until_it_is_muted(shop, store, open_store):
    commit_files(shop, {".memkit/rule/log.md": None})
    stage({"a.py": "print(1)\n"})
    ada = open_store()
    assert places(check_staged(ada)) == [("error", "a.py")]
    join_team(ada)
    assert places(check_staged(ada)) == [("error", "a.py")]
    mute(ada, "quiet")
    assert places(check_staged(ada)) == []
    git(shop, "commit", "-m", "Add")
    assert places(check_diff(ada, "origin/main")) == [("error", "a.py")]


def test_with_no_default_branch_the_rules_are_those_of_head(shop):
    git(shop, "remote", "set-head", "origin", "--delete")
    stage({"a.py": "print(1)\n", ".memkit/rule/log.md": None})
    assert places(check_staged()) == [("error", "a.py")]


def test_a_branch_may_edit_what_it_added_and_restore_what_it_changed(shop):
    commit_files(shop, {"db/2.sql": "two\n", "db/1.sql": "changed\n"})
    stage({"db/2.sql": "2\n", "db/1.sql": "one\n"})
    assert found(check_staged()) == []
    git(shop, "switch", "--quiet", "--force-create", "main")
    assert places(check_staged()) == [("error", "db/1.sql"), ("error", "db/2.sql")]


def test_a_merge_answers_only_for_what_it_adds(shop, upstream):
    commit_files(shop, {"mine.py": "x = 1\n"})
    merge(upstream, {"theirs.py": "print(1)\n", "db/1.sql": "mended\n"})
    git(shop, "pull", "--quiet", "--no-rebase", "--no-commit", "origin", "main")
    assert found(check_staged(message="WIP merge")) == []
    stage({"theirs.py": "print(1)\nprint(2)\n"})
    expected = [("error", "Log, don't print", "theirs.py", 2)]
    assert found(check_staged()) == expected
    git(shop, "commit", "-m", "WIP merge")
    assert found(check_diff(None, "origin/main")) == expected


def test_a_merge_without_conflicts_passes_its_hook(shop, upstream):
    commit_files(shop, {"mine.py": "x = 1\n"})
    merge(upstream, {"theirs.py": "print(1)\n", "db/1.sql": "mended\n"})
    hook = shop / ".git/hooks/pre-merge-commit"
    write_files(hook.parent, {hook.name: f"#!/bin/sh\n{shlex.join(MEMKIT)} check --staged\n"})
    hook.chmod(0o755)
    git(shop, "pull", "--quiet", "--no-rebase", "origin", "main", check=False)
    assert git(shop, "log", "-1", "--format=%s").startswith("Merge")


@pytest.mark.parametrize(("path", "errors"), [(".memkit/note/a.md", 0), ("src/a.md", 1)])
def test_the_message_that_share_writes_is_not_judged(shop, path, errors):
    commit_files(shop, {path: "# A\n"}, "WIP is an example\n\nMemkit-Entry: a")
    assert len(check_diff(None, "origin/main").violations) == errors


def test_as_a_git_hook_it_sees_what_git_will_commit(shop):
    hook = shop / ".git" / "hooks" / "commit-msg"
    hook.write_text(f'#!/bin/sh\nexec {shlex.join(MEMKIT)} check --staged --message-file "$1"\n')
    hook.chmod(0o755)
    write_files(shop, {"src/app.py": "print('new')\n"})
    allowed = "Show it\n\nMemkit-Allow: quiet It is the program's output"
    for message in ("Show it", f"#1 {allowed}", allowed):
        git(shop, "commit", "--all", "-m", message, check=False)
    assert git(shop, "log", "--format=%s", "origin/main..") == "Show it"
    assert places(check_diff(None, "origin/main")) == [("allowed", "src/app.py")]


@pytest.mark.parametrize(
    ("draft", "status"),
    [
        ("WIP: x\r\n", 2),
        ("\ufeffWIP: x\n", 2),
        ("Mend\n\n#1 is a comment\n# " + "-" * 24 + " >8 " + "-" * 24 + "\nWIP in the diff\n", 0),
        ("fixup! Mend\n\nWIP\n", 0),
        ("WIP: x\n\nMemkit-Allow: wip To hand it over\n", 0),
    ],
)
def test_a_message_is_read_as_git_will_commit_it(shop, run, draft, status):
    stage({"a.py": "print(1)\n"})
    assert run("check", "--message-file", "-", input=draft).status == status


def test_a_change_cannot_switch_off_its_own_check(shop, run):
    commit_files(shop, {".memkit/rule/log.md": None, "a.py": "print(1)\n"})
    done = run("check", "--diff", "origin/main")
    assert done.status == 2
    assert "  a.py:1: print(1)\n" in done.out
    assert "this changes .memkit/rule/log.md, which holds as origin/main has it" in done.err


def test_rules_come_from_the_tip_and_changes_from_the_merge_base(shop, upstream):
    commit_files(shop, {"a.txt": "FIXME\n"})
    new_rule = rule("No FIXME", {"forbid": "FIXME"})
    merge(upstream, {".memkit/rule/fixme.md": new_rule, "db/2.sql": "", "src/app.py": ""})
    git(shop, "fetch", "--quiet")
    assert found(check_diff(None, "origin/main")) == [("error", "No FIXME", "a.txt", 1)]


def test_what_a_later_commit_mends_passes_but_each_message_counts(shop):
    first = commit_files(shop, {"a.py": "print(1)\n"}, "WIP")
    commit_files(shop, {"a.py": ""}, "Mend")
    [one] = check_diff(None, "origin/main").violations
    assert (one.rule.title, one.commit, one.text) == ("No WIP", first, "WIP")


def test_a_trailer_lets_only_its_own_commit_and_rule_through(shop, run):
    files = {"a.py": "print(1)\n", "db/1.sql": "1\n"}
    allowed = commit_files(shop, files, "One\n\nMemkit-Allow: quiet A script\n(cherry picked)")
    commit_files(shop, {"a.py": None, "moved.py": "x = 1\nprint(1)\n"}, "Two")
    commit_files(shop, {"b.py": "print(2)\n"}, "Three\n\nMemkit-Allow: quiet\nMemkit-Allow: x y")
    report = check_diff(None, "origin/main")
    assert places(report) == [("error", "b.py"), ("error", "db/1.sql"), ("allowed", "moved.py")]
    assert ["no reason" in report.notes[0], "no rule" in report.notes[1]] == [True, True]
    said = f"moved.py:2: print(1) (allowed by commit {allowed[:8]}: A script)"
    assert said in run("check", "--diff", "origin/main").out


def test_an_allowed_change_of_a_frozen_file_allows_no_other(shop):
    commit_files(shop, {"db/1.sql": "1\n"}, "One\n\nMemkit-Allow: migrations It never ran")
    assert check_diff(None, "origin/main").ok
    commit_files(shop, {"db/1.sql": "2\n"})
    assert not check_diff(None, "origin/main").ok


def test_a_removed_file_that_an_entry_is_about_is_pointed_out(shop, upstream, run):
    about = entry_text("The app is slow", files="{src/app.py: abcdef123456}")
    merge(upstream, {".memkit/lesson/slow.md": about})
    git(shop, "pull", "--quiet", "origin", "main")
    commit_files(shop, {"src/app.py": None})
    assert run.ok("check", "--diff", "origin/main").startswith(
        "warning: src/app.py is gone, but .memkit/lesson/slow.md is about it: The app is slow\n"
    )
    commit_files(shop, {".memkit/lesson/slow.md": entry_text("The app is slow")})
    assert check_diff(None, "origin/main").removals == []


def test_a_bad_rule_costs_only_itself_and_is_pointed_out(shop, upstream):
    bad = {"a.md": rule("A", {"forbid": "a(?!b)"}), "b.md": "---\nchecks: [\n---\n"}
    merge(upstream, {f".memkit/rule/{name}": text for name, text in bad.items()})
    git(shop, "fetch", "--quiet")
    commit_files(shop, {"a.py": "print(1)\n"})
    report = check_diff(None, "origin/main")
    assert places(report) == [("error", "a.py")]
    assert [note[:30] for note in report.notes] == [f"not checked: .memkit/rule/{n}" for n in bad]


def test_a_shallow_clone_says_what_to_do(shop, home, run, monkeypatch):
    commit_files(shop, {"a.py": "print(1)\n"})
    commit_files(shop, {"b.txt": "b\n"})
    git(shop, "push", "--quiet", "origin", "work")
    ci = clone(home / "host" / "shop.git", home / "ci", "--depth=1", "--branch=work")
    monkeypatch.chdir(ci)
    refused = run("check", "--diff", "origin/main")
    assert (refused.status, "fetch-depth: 0" in refused.err) == (1, True)
    git(ci, "fetch", "--quiet", "--depth=1", "origin", "main:refs/remotes/origin/main")
    assert "lacks where HEAD left origin/main" in run("check", "--diff", "origin/main").err
    git(ci, *shlex.split(refused.err.partition("run: git ")[2].partition(";")[0]))
    assert places(check_diff(None, "origin/main")) == [("error", "a.py")]


def test_a_shallow_merge_commit_does_not_pass_messages_unread(shop, home, run, monkeypatch):
    commit_files(shop, {"a.txt": "a\n"}, "WIP")
    commit_files(shop, {"b.txt": "b\n"})
    git(shop, "switch", "--quiet", "main")
    git(shop, "merge", "--quiet", "--no-ff", "-m", "Merge", "work")
    monkeypatch.chdir(clone(shop, home / "ci", "--depth=2"))
    assert "whose messages must be checked" in run("check", "--diff", "HEAD^").err


def test_submodules(shop, upstream, home, store, open_store):
    library = make_repository(home / "library")
    git(upstream, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "db/lib")
    merge(upstream, {".memkit/rule/x.md": rule("No X", {"forbid": "X", "in": "/db/lib/**"})})
    git(shop, "pull", "--quiet", "origin", "main")
    git(shop, "submodule", "--quiet", "update", "--init")
    join_team(open_store())
    stage({"a.txt": "X\n"}, shop / "db/lib")
    assert found(check_staged(open_store(folder=shop / "db/lib"))) == [
        ("error", "No X", "a.txt", 1)
    ]
    git(shop / "db/lib", "commit", "-m", "Move on")
    stage({})
    assert found(check_staged()) == [("error", "Migrations are final", "db/lib/", None)]


def test_annotations_keep_users_text_as_text(shop, run):
    stage({"a,b:%0A\n::x::.py": "print('%0A::stop-commands::x\\n##[error]')\n"})
    git(shop, "commit", "-m", "WIP\r::error::x")
    done = run("check", "--diff", "origin/main", "--annotate")
    *commands, summary = done.out.splitlines()
    assert commands[0] == (
        "::error file=a%2Cb%3A%250A%0A%3A%3Ax%3A%3A.py,line=1,"
        "title=Log%2C don't print (rule quiet)"
        "::a,b:%250A ::x::.py:1: print('%250A::stop-commands::x\\n##[error]')%0AUse logging."
    )
    assert [one[:14] for one in commands[1:]] == ["::error title=", "::notice::if a"]
    assert (summary, done.err, done.status) == ("Checked 1 file against 4 rules: 2 errors", "", 2)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--diff", ""], "give only the branch"),
        (["--diff", "origin/main...HEAD"], "give only the branch"),
        (["--diff", "--output=x"], "is no commit"),
        (["--diff", "main", "--staged"], "give one of"),
        (["--staged", "--fix"], "give one of"),
        (["--annotate"], "goes with"),
        (["--message-file", "missing"], "No such file"),
    ],
)
def test_bad_options(shop, run, args, cause):
    done = run("check", *args)
    assert (done.status, cause in done.err) == (1, True)
