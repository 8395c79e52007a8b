"""However a check comes in, it is read and proved the same way."""

import pytest

from memkit.api import check
from memkit.checks.examples import prove
from memkit.checks.findings import Edit, Work, findings
from memkit.memory.hand_edits import save
from memkit.model.check_text import given_checks
from memkit.model.checks import read_check
from memkit.model.errors import InvalidInput
from memkit.model.patterns import mode_of, what_it_stops
from memkit.team.checking import check_folder
from tests.support.agent_client import server_within
from tests.support.room import commit_files, make_repository, write_files
from tests.support.web import Client, serving

NO_TODO = {"forbid": r"\bTODO\b", "in": ["src/**"], "bad": ["# TODO"], "good": ["# TODOS"]}
LINT = {"passed": "make lint", "before": "git commit"}
ON_MAIN = {"command": "git push", "branch": "main"}
FAILING = "{forbid: TODO, bad: [FIXME]}"


def rule_file(checks, kind="rule", more=""):
    return f"---\ntitle: Tidy\nkind: {kind}\n{more}checks: {checks}\n---\n"


@pytest.mark.parametrize(
    "typed",
    [
        "{forbid: 404, in: [src/**]}",
        '{"forbid": "404", "in": ["src/**"], "branch": null, "bad": []}',
        "forbid: 404\nin:\n- src/**",
        "  - In: [src/**]\r\n    Forbid: '404'\r\n",
        "\ufeff[{forbid: 404, in: [src/**]}]",
        "{forbid: 404, in: [src/**]}\n\n{in: [src/**], forbid: 404}\n",
    ],
)
def test_a_check_is_read_as_people_type_it(typed):
    assert given_checks(typed) == [{"forbid": "404", "in": ["src/**"]}]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("{forbid: [a}", "not valid YAML"),
        ("TODO", "must be a mapping"),
        ("{forbidd: x}", "did you mean forbid"),
        (r'{forbid: "\bTODO"}', "backspace"),
        ("{forbid: 'x*'}", "every text"),
        ("{message: '.*'}", "every text"),
        ("{forbid: x, in: [../src]}", "project's root"),
        ("{frozen: ['**']}", "every file"),
        ("{in: [a], also: ['b[']}", "bracket"),
        ("{forbid_code: 'print('}", "one piece of code"),
        ("{passed: 'make lint && make test', before: stop}", "one command"),
        ("{passed: make, before: commit}", "is no command"),
        ("{passed: '!make', before: stop}", "only an exception"),
        ("{command: 'never push', branch: main}", "not a sentence"),
        ("{command: git push, branch: 'main|master'}", "one name"),
    ],
)
def test_a_dead_check_is_refused_with_its_cause(store, typed, cause):
    with pytest.raises(InvalidInput, match=cause):
        store.add("Tidy", kind="rule", checks=[typed])


@pytest.mark.parametrize(
    ("given", "bad", "good"),
    [
        (LINT, "git commit -m x", "make lint && git commit -m x"),
        (LINT, "make lint; git commit", "git status"),
        (LINT | {"before": "stop"}, "make test", "make lint"),
        (ON_MAIN, "git -C . push origin", "git stash push"),
    ],
)
def test_an_example_of_a_check_on_commands_is_a_command_line(given, bad, good):
    prove(read_check(given | {"bad": bad, "good": good}))
    with pytest.raises(InvalidInput, match="lets through"):
        prove(read_check(given | {"bad": good}))
    with pytest.raises(InvalidInput, match="stops its good"):
        prove(read_check(given | {"good": bad}))


@pytest.mark.parametrize("within", ["src/*.{ts,tsx}", "./src/**", "lib/**, src/**", "**/*"])
def test_in_takes_what_paths_takes(within):
    prove(one := read_check({"forbid_code": "alert($$$)", "in": within}))
    assert findings([one], Work([Edit("src/a.tsx", None, b"alert(1)")]))


def test_a_bad_pattern_from_elsewhere_costs_only_its_check():
    given = [{"forbid": "("}, {"forbid": "x", "in": "../a"}, LINT, {"forbid": "x"}]
    [found] = findings(map(read_check, given), Work([Edit("a", None, b"x(")]))
    assert found.check == read_check(given[-1])


def test_the_command_line_adds_replaces_and_removes_checks(store, run):
    said = run.ok("add", "Tidy", "--kind=rule", "--check={forbid: TODO}", f"--check={LINT}")
    assert "to remind it, when a new line matches `TODO`; or when `git commit` is run" in said
    entry = store.get("Tidy")
    assert mode_of(entry) == "remind"
    assert (
        "checks:\n  - {forbid: TODO}\n  - {passed: make lint, before: git commit}\n" in entry.text
    )
    assert "check {forbid: TODO} check {passed: " in " ".join(run.ok("show", "Tidy").split())
    assert "whenever `git push` is run on the branch main" in run.ok(
        "edit", "Tidy", "--check", str(ON_MAIN), "--enforce=block"
    )
    assert store.get("Tidy").checks == [ON_MAIN]
    assert "stops nothing" in run.ok("edit", "Tidy", "--set=checks=", "--set=enforce=")


def test_without_enforce_the_commands_of_a_rule_with_checks_are_only_told(store):
    [entry] = store.add("Tidy", kind="rule", commands=["make"], checks=[NO_TODO]).entries
    assert "make" not in what_it_stops(entry)


def test_only_a_rule_has_checks(store):
    with pytest.raises(InvalidInput, match="only a rule has checks, and this is a note"):
        store.add("Tidy", checks=[NO_TODO])
    store.add("Tidy", kind="rule", checks=[NO_TODO])
    with pytest.raises(InvalidInput, match="only a rule"):
        store.edit("Tidy", kind="lesson")


def test_an_agent_needs_examples_only_for_the_checks_that_it_writes(store, agent):
    store.add("Tidy", kind="rule", checks=[{"forbid": "XXX"}])
    with pytest.raises(InvalidInput, match="check 2: a forbid check needs examples"):
        agent.edit("Tidy", checks=[{"forbid": "XXX"}, {"forbid": "TODO"}])
    assert agent.edit("Tidy", checks=[{"forbid": "XXX"}, NO_TODO]).proposal


def test_over_mcp_the_reply_says_what_a_rule_will_stop(store):
    with server_within() as tools:
        for n, checks in enumerate(([NO_TODO], NO_TODO, str(LINT), [str(LINT)])):
            reply = tools("add", title=f"Tidy {n}", kind="rule", checks=checks)
            assert "Once approved: Stops the agent once in a conversation" in reply["summary"]
        reply = tools("add", title="Leave it", kind="rule", paths=["CHANGELOG.md"])
        assert reply["summary"].endswith("stops nothing: that takes enforce.")
        assert "needs examples" in tools.error("add", title="X", kind="rule", check={"forbid": "x"})


def test_a_hand_edit_is_proved_when_it_is_saved(store):
    write_files(store.path, {"memory/global/rule/tidy.md": rule_file(f"[{FAILING}]")})
    with pytest.raises(InvalidInput, match="lets through its bad example: FIXME"):
        save(store)


def test_a_misspelled_kind_is_named_in_a_rule_that_is_enforced(store):
    text = rule_file("[{forbidd: x}]", more="enforce: block\n")
    write_files(store.path, {"memory/global/rule/tidy.md": text})
    with pytest.raises(InvalidInput, match="did you mean forbid"):
        save(store)


def test_check_finds_what_plain_git_committed(store, home):
    commit_files(store.path, {"memory/global/rule/tidy.md": rule_file(FAILING)})
    team = make_repository(home / "shop")
    write_files(team, {".memkit/rule/tidy.md": rule_file(FAILING)})
    said = [one.message for one in check(store).problems]
    said += [message for *_, message in check_folder(team).problems]
    assert [one.partition(": ")[2] for one in said] == [
        "the forbid check lets through its bad example: FIXME"
    ] * 2


@pytest.mark.parametrize(
    "own",
    ["[lint, test]", "3", "[{name: lint, command: make}]", "[{command: make}]", "{passed: true}"],
)
@pytest.mark.parametrize("kind", ["note", "rule"])
def test_a_field_of_another_shape_stays_the_users(store, own, kind):
    write_files(store.path, {f"memory/global/{kind}/tidy.md": rule_file(own, kind)})
    save(store)
    [entry] = store.edit("Tidy", body="More").entries
    assert (entry.checks, mode_of(entry), check(store).problems) == ([], None, [])
    assert f"checks: {own}\n" in entry.text


def test_the_page_edits_checks_and_keeps_what_was_typed_after_an_error(store):
    id_ = store.add("Tidy", kind="rule", checks=[NO_TODO]).id
    address = f"/entry/{id_}/edit"
    with serving(store.path) as server:
        page = Client(server.address).enter()
        [shown] = page.get(address).form(address)[1]["checks"]
        refused = page.submit(page.get(address), address, {"checks": FAILING})
        assert "lets through" in refused.text
        assert refused.form(address)[1]["checks"] == [FAILING]
        page.submit(page.get(address), address, {"checks": f"{shown}\r\n{LINT}"})
    assert store.get(id_).checks == [NO_TODO, LINT]
