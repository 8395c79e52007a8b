"""What counts as the text, where it is found, and what is refused."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from memkit import Store, complete_job, list_jobs, start_job
from memkit.learn.run import learn
from memkit.model.errors import InvalidInput, Refused, SecretFound, StateError
from memkit.model.guards.phrases import Fingerprint, Phrase
from memkit.purge.run import purge_texts
from memkit.team.membership import join_team
from tests.support.purging import reachable_traces, traces
from tests.support.room import assert_sound, commit_files, git, make_repository, write_files
from tests.support.secrets import fake_token
from tests.support.sync import titles
from tests.support.teams import make_remote, merge
from tests.support.transcripts import write_transcript

NAME = "Acme Corp"
LONG = "a-title-that-goes-on-and-on-for-all-of"


@pytest.mark.parametrize(
    ("text", "written", "left"),
    [
        (NAME, "ACME CORP, acme-corp, AcmeCorpApi, acme_corp", "@, @, @Api, @"),
        (NAME, "?q=Acme%20Corp&n=1", "?q=@&n=1"),
        (NAME, "for Acme\n> Corp now", "for @\n> @ now"),
        (NAME, '["acme", "corp"]', '["@", "@"]'),
        (NAME, "Acme and Corp; Acme\n\nCorp", "Acme and Corp; Acme\n\nCorp"),
        ("Anna", "Joann and Anna's", "Joann and @'s"),
        ("Ross", "across, gross, Rossini, CROSS, Großes", "across, gross, Rossini, CROSS, Großes"),
        ("Ross", "ross-notes RossApi askRoss APIRoss ross2", "@-notes @Api ask@ API@ @2"),
        ("Ross", "a%20Ross, a\\nRoss, ac%72oss", "a%20@, a\\n@, ac%72oss"),
        ("Rene", "Rene\u0301e, Rene\u0301", "Rene\u0301e, @"),
        ("Anna", "AnnAnna", "Ann@"),
        ("Customer 001", "Customer 0012, customer-001", "Customer 0012, @"),
        ("Ross", "请问Ross先生, Rossさん, Ross는", "请问@先生, @さん, @는"),
        ("김민수", "김민수는", "@는"),
        ("สมชาย", "คุณสมชายครับ", "คุณ@ครับ"),
        ("Иван", "Иван, диван", "@, диван"),
        ("x7kp9mq2", "tokenx7kp9mq2end", "token@end"),
        ("swordfish", "mysql -pswordfish, swordfishes", "mysql -p@, swordfishes"),
        ("correct horse battery staple", "pwcorrecthorsebatterystaplex", "pw@x"),
        ("Müller", "MÜLLER, Mu\u0308ller, muller, M\\u00fcller, M%C3%BCller", "@, @, @, @, @"),
        ("O'Brien", "O’Brien in obrien-k3m4n5p6q7.md", "@ in @-k3m4n5p6q7.md"),
        ("Søren Holm", "call-s-ren-holm-k3m4n5p6q7.md", "call-@-k3m4n5p6q7.md"),
        ("newco", "C:\\newco", "C:\\@"),
        ("山田", "山田さん", "@さん"),
        ("Acme Corporation", "Add note: Ask Acme Corpo…", "Add note: Ask @…"),
        ("Acme Corporation", f"{LONG}-acme-k3m4n5p6q7.md", f"{LONG}-@-k3m4n5p6q7.md"),
    ],
)
def test_a_text_is_found_however_it_is_written(text, written, left):
    phrase = Phrase.of(text)
    assert phrase.removed_from(written) == left.replace("@", phrase.placeholder)


def test_a_fingerprint_finds_its_text_and_no_other():
    fingerprint = Fingerprint.parse(str(Phrase.of(NAME).fingerprint))
    assert fingerprint.phrase_in("Ask ACME-corp today").spans("acme corp") == [(0, 9)]
    assert fingerprint.phrase_in("Ask Acme Core today") is None


@pytest.mark.parametrize("text", ["", "IBM", "--!?", "with", "title", "Memory", "2026-06"])
def test_a_text_that_would_wreck_the_store_is_refused(store, text):
    commit = store.add("IBM", "A title with memory.").commit
    with pytest.raises(InvalidInput):
        purge_texts(store, [text])
    assert git(store.path, "rev-parse", "main") == commit


def test_longer_words_stay_and_the_preview_lists_both_kinds(store, run):
    kept = store.add("Runs across services", "The gross margin.")
    changed = store.add("RossApi is Ross's", "Ask ROSS about the gross margin.").id
    preview = run.ok("purge", "Ross", "--dry-run")
    assert "would change\n  ROSS, Ross's, RossApi, rossapi, rosss\n" in preview
    assert preview.endswith("name them too\n  across, gross\n")

    done = purge_texts(store, ["Ross"])

    [word] = done.placeholders
    assert (done.left, traces(store.path, "rossapi|rosss")) == ([], [])
    assert store.get(changed).body == f"Ask {word} about the gross margin."
    assert git(store.path, "cat-file", "-t", kept.commit) == "commit"
    assert not purge_texts(store, ["Ross"]).places


def test_a_refused_text_is_matched_as_a_purge_matches_it(store):
    [word] = purge_texts(store, ["Ross"], refuse=True).placeholders
    store.add("Runs across services", "The gross margin.")
    with pytest.raises(SecretFound):
        store.add("Call", "See RossApi.")
    added = store.get(store.add("RossApi", "Ross went across.", redact=True).id)
    assert (added.title, added.body) == (f"{word}Api", f"{word} went across.")
    assert traces(store.path, "rossapi") == []


def test_a_notice_says_nothing_of_the_text(store):
    store.add(NAME, "Call.")
    done = purge_texts(store, [NAME])
    [path] = git(store.path, "show", "--name-only", "--format=", done.commit).split()
    notice = (store.path / path).read_text()
    assert re.fullmatch(rf"words {done.placeholders[0]}\nreplaces \w{{16}}\n", notice)
    assert traces(store.path, r"-4\.4-[0-9a-f]{32}") == []


def test_the_command_previews_by_kind_and_asks(store, agent, run):
    store.add(f"Billing for {NAME}", "Net 30.", kind="lesson")
    agent.add(f"Thank {NAME}", "Always.", kind="rule")
    asked = run("purge", "-", input=NAME + "\r\n")
    assert asked.status == 3
    for kind in ("lesson", "old or proposed version", "file name", "commit message", "branch name"):
        assert f"  {kind} (" in asked.err
    assert run("purge", NAME, "--yes", "--actor", "agent:scout").status == 3
    assert len(run.json("purge", NAME, "--dry-run")["places"]) > 5
    assert traces(store.path)

    said = run.ok("purge", NAME, "--yes")
    assert "finds nothing" in said
    assert "backups" in said
    assert traces(store.path) == []
    assert run.ok("purge", NAME) == "Not found in this store\n"


def test_local_state_of_any_kind_is_cleaned_and_what_is_left_is_named(store):
    store.add("Müller", "Call.")
    folder = store.local.folder
    write_files(
        folder,
        {
            "new/müller.json": json.dumps({"Müller": ["told about Müller", "other"]}),
            "vectors-0a1b-1.sqlite": "embeddings, in which no search finds a word",
            "told.jsonl": '{"prompt": "mail\\nmuller"}\n',
            "set-aside/a.md": "Herr Müller\r\n".encode("utf-16"),
        },
    )
    with closing(sqlite3.connect(folder / "more.sqlite")) as db, db:
        db.execute("CREATE TABLE said (n, text)")
        db.execute("INSERT INTO said VALUES (1, 'ask Müller'), (2, 'other')")
    git(store.path, "config", "user.note", "muller")

    done = purge_texts(store, ["müller"])

    [word] = done.placeholders
    assert [place.name for place in done.left] == traces(store.path, "ller") == [".git/config"]
    assert not list(folder.glob("vectors-*"))
    state = json.loads((folder / f"new/{word}.json").read_text())
    assert state == {word: [f"told about {word}", "other"]}
    assert (folder / "set-aside/a.md").read_text() == f"Herr {word}\n"
    with closing(sqlite3.connect(folder / "more.sqlite")) as db:
        assert db.execute("SELECT text FROM said").fetchall() == [(f"ask {word}",), ("other",)]


@pytest.mark.parametrize("folder", ["shop", "acme-corp"])
def test_learn_does_not_read_the_text_again(store, home, open_store, folder):
    shop = open_store(folder=make_repository(home / folder))
    said = f"Never mail {NAME} on Fridays."
    start = "2026-06-01T09:00:00Z"
    write_transcript(home, "claude-code", "00000001-session", said, start=start, folder=shop.folder)
    assert learn(shop).proposal
    done = purge_texts(store, [NAME])
    assert (done.left, traces(store.path)) == ([], [])
    if folder == "shop":  # Otherwise the transcript's own path had to be forgotten.
        assert NAME not in repr(learn(shop).entries)
        assert traces(store.path) == []


def test_a_project_a_job_and_files_of_one_slug_come_through(store, open_store):
    project = open_store(project="acme-corp")
    project.add("Deploy", "On Fridays.")
    start_job(project, f"Move {NAME}")
    commit_files(store.path, {"memory/Acme Corp.md": "One.\n", "memory/acme-corp.md": "Two.\n"})
    git(store.path, "tag", "-a", "-m", f"For {NAME}", "acme-corp-1")
    before = {entry.id: entry.body for entry in store.list(all_projects=True)}

    [word] = purge_texts(store, [NAME]).placeholders

    assert {entry.id: entry.body for entry in store.list(all_projects=True)} == before
    project = open_store(project=word)
    complete_job(project, f"Move {word}")
    assert [job.status for job in list_jobs(project)] == ["completed"]
    assert (traces(store.path), git(store.path, "tag")) == ([], f"{word}-1")
    assert_sound(store.path)


def test_a_store_that_was_open_meanwhile_serves_the_new_history(store, agent):
    store.add(NAME, "Call.")
    assert titles(agent) == [NAME]
    [word] = purge_texts(store, [NAME]).placeholders
    agent.add("Tea", "Hot.")
    assert titles(agent) == titles(store) == ["Tea", word]
    assert traces(store.path) == []


def test_a_stash_stops_it_since_cleaning_would_destroy_that(store):
    store.add(NAME, "Call.")
    write_files(store.path, {"README.md": "Mine.\n"})
    git(store.path, "stash")
    with pytest.raises(StateError, match="stashed"):
        purge_texts(store, [NAME])


def test_a_sha256_store_is_purged(home):
    git(home, "init", "--quiet", "--object-format=sha256", ".memkit")
    with Store.init() as store:
        store.add("Tea", "Hot.")
        store.add(NAME, "Call.")
        purge_texts(store, [NAME])
        assert (len(titles(store)), traces(store.path)) == (2, [])


def test_a_refused_text_stays_out_and_the_store_does_not_hold_it(store, agent):
    store.add("Call", f"{NAME} and Zebulon.")
    purge_texts(store, ["Zebulon"])
    [word] = purge_texts(store, [NAME], refuse=True).placeholders
    for write in (
        lambda: agent.add("Mail", "Write to ACME-corp."),
        lambda: agent.add("AcmeCorp first", "", kind="rule"),
        lambda: store.add("Mail", "", reason=NAME, allow_secret=True),
    ):
        with pytest.raises(SecretFound, match="was purged") as refused:
            write()
        assert "acme" not in refused.value.message.lower()
    added = agent.add(f"Mail {NAME}", f"Write to {NAME}.", redact=True)
    assert store.get(added.id).body == f"Write to {word}."
    store.add("Others", "Zebulon, Acme and a corp.")
    assert traces(store.path, "acme.?corp") == []
    assert_sound(store.path)


def test_an_unsent_secret_is_not_sent_with_the_purge(laptop, remote):
    commit_files(laptop.path, {"memory/deploy.md": f"{NAME}: {fake_token()}\n"})
    with pytest.raises(Refused, match="GitHub token"):
        purge_texts(laptop, [NAME])
    purge_texts(laptop, [NAME, fake_token()])
    assert reachable_traces(remote, f"acme|{fake_token()[4:]}") == []


def test_a_team_source_is_named_and_left_as_it_is(store, home):
    files = {".memkit/note/billing.md": f"# Billing\n\n{NAME} pays late.\n"}
    url, upstream = make_remote(home, "team", files)
    merge(upstream, {".memkit/note/billing.md": "# Billing\n\nThey pay late.\n"})
    join_team(store, str(url))
    store.add("Call", NAME)
    done = purge_texts(store, [NAME])
    assert [place[:2] for place in done.elsewhere] == [("team source host-team", *files)]
    assert (done.left, titles(store)) == ([], ["Billing", "Call"])
    assert reachable_traces(url)


@pytest.mark.parametrize("at", [10, 999_996, 2_500_000])
def test_a_text_is_found_anywhere_in_a_large_binary_file(store, at):
    store.add("Call", NAME)
    (store.path / ".git/other.bin").write_bytes(bytes(at) + NAME.encode() + bytes(9))
    assert [place.name for place in purge_texts(store, [NAME]).left] == [".git/other.bin"]
