import pytest

from memkit.memory.hand_edits import save
from memkit.model.errors import Refused, SecretFound
from memkit.proposals.create import amend, propose
from memkit.proposals.decide import approve, reject
from tests.support.room import commit_files, git, write_files
from tests.support.secrets import fake_token

TOKEN = fake_token()
WAYS = {
    "body": lambda store, **how: store.add("T", f"one\ntwo {TOKEN}", **how),
    "title": lambda store, **how: store.add(f"Use {TOKEN}", "", **how),
    "field": lambda store, **how: store.add("T", "", fields={"key": TOKEN}, **how),
    "reason": lambda store, **how: store.add("T", "", reason=TOKEN, **how),
    "edit": lambda store, **how: store.edit(store.add("T", "").id, title=TOKEN, kind="rule", **how),
    "proposed": lambda store, **how: store.add(TOKEN, TOKEN, propose=True, **how),
    "rationale": lambda store, **how: propose(store, "T", TOKEN, **how),
    "proposal's title": lambda store, **how: propose(store, TOKEN, "", **how),
    "amendment": lambda store, **how: amend(store, propose(store, "T").id, title=TOKEN, **how),
}


def leaked(store):
    return TOKEN[8:].lower()[:20] in git(store.path, "log", "--all", "--patch").lower()


@pytest.mark.parametrize("write", WAYS.values(), ids=WAYS)
def test_a_secret_is_refused_without_an_echo(store, write):
    with pytest.raises(SecretFound, match="GitHub token in") as error:
        write(store)
    assert TOKEN not in str(error.value)
    assert not leaked(store)


@pytest.mark.parametrize("write", WAYS.values(), ids=WAYS)
def test_redaction_stores_the_rest(store, write):
    assert write(store, redact=True).commit
    assert "redacted: GitHub token" in store.take_notes()
    assert not leaked(store)


def test_the_refusal_gives_the_line(store):
    with pytest.raises(SecretFound, match="line 2 of the body"):
        WAYS["body"](store)


def test_only_a_person_can_allow_a_secret_and_only_once(store, agent):
    with pytest.raises(Refused, match="only a person"):
        WAYS["body"](agent, allow_secret=True)
    WAYS["body"](store, allow_secret=True)
    assert "Memkit-Allow-Secret: human:ada" in git(store.path, "log", "-1")
    assert store.edit("T", append="More").commit


def test_a_decision_lets_no_secret_in(store):
    git(store.path, "switch", "-c", "proposal/mine")
    commit_files(store.path, {"memory/x.md": TOKEN})
    git(store.path, "switch", "main")
    with pytest.raises(SecretFound):
        approve(store, "mine")
    with pytest.raises(SecretFound):
        reject(store, "mine", f"it holds {TOKEN}")


def test_a_secret_in_a_files_name_is_refused(store):
    path = f"memory/global/note/{fake_token()}.md"
    write_files(store.path, {path: "# Deploy\n\nAsk Sam.\n"})
    with pytest.raises(SecretFound, match="GitHub token in the name of a file") as refused:
        save(store)
    assert fake_token() not in refused.value.message
    save(store, allow_secret=True)
    store.edit("Deploy", body="Ask Kim.")
