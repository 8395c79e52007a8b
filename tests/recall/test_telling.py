"""Saying less, and never only what is outdated."""

import pytest

from memkit import briefing, import_path, recall_for, start_job, why
from memkit.work.session_changes import end_session, start_session
from tests.support.room import write_files

PORTS = ("Staging listens on 8443", "Staging moved to 9443", "Staging is 7443 now")


@pytest.fixture
def ports(shop, clock):
    ids = []
    for title in PORTS:
        clock.advance(days=1)
        ids.append(shop.add(title, "").id)
    return ids


def test_the_newest_on_a_subject_comes_first_and_all_have_dates(shop, ports):
    told = recall_for(shop, prompt="which port does staging listen on?")
    assert [entry.title for entry in told.entries] == list(PORTS[::-1])
    assert all(entry.created[:10] in told.text for entry in told.entries)


def test_only_a_change_of_its_text_makes_a_fact_newer(shop, ports, clock):
    def first():
        return recall_for(shop, prompt="which port does staging listen on?").entries[0].id

    for tag in ("infra", "ops"):
        clock.advance(days=1)
        shop.edit(ports[0], tags=[tag])
    assert first() == ports[2]
    shop.edit(ports[0], body="It went back.")
    clock.advance(days=1)
    shop.edit(ports[2], tags=["ops"])
    assert first() == ports[0]


def test_a_briefing_that_held_them_does_not_keep_their_dates_back(shop, ports, talk):
    talk().start()
    assert "7443" in talk().on_prompt("which port does staging listen on?")


def test_whoever_saves_is_shown_the_same_subject_and_can_replace_it(shop, clock):
    old = shop.add(PORTS[0], "").id
    new = shop.add(PORTS[1], "").id
    [note] = [note for note in shop.take_notes() if old in note]
    assert f"memkit edit {new} --set supersedes={old}" in note
    shop.edit(new, fields={"supersedes": [old]})
    assert [entry.id for entry in shop.list()] == [new]


def test_entries_of_a_series_are_not_on_one_subject(shop):
    for title in ("ADR-007: Use queues", "ADR-008: Use caches", "Staging needs the VPN", PORTS[0]):
        shop.add(title, "")
    assert [note for note in shop.take_notes() if "subject" in note] == []


def test_a_trigger_fires_though_the_briefing_held_the_lesson(shop, talk):
    shop.add("Seed last", "Tables first.", commands=["make seed"])
    assert "Tables first." in talk().start().text
    assert "Tables first." in talk().before_tool("make seed").context
    assert talk().before_tool("make seed").context == ""
    talk("other").start()
    assert "Tables first." in talk("other").on_failure("no such table", "make seed")


@pytest.mark.parametrize(
    ("prompt", "titles"),
    [
        ("Hay que cambiar el color, pero solo cuando no hay foco", []),
        ("ボタンの色を変更してください", []),
        ("Das muss nur noch vor dem Test in die Liste", []),
        ("respaldo del servicio", ["Respaldos"]),
    ],
)
def test_filler_of_other_languages_brings_nothing(shop, prompt, titles):
    shop.add("Respaldos", "Hay que parar el servicio antes del respaldo, pero solo cuando no hay.")
    shop.add("バックアップ", "コピーの前に、サービスを停止してください。")
    shop.add("Sicherung", "Das muss nur noch vor dem Kopieren in die Wolke.")
    told = recall_for(shop, prompt=prompt)
    assert [entry.title for entry in (*told.entries, *told.named)] == titles


@pytest.mark.parametrize(
    "body",
    [
        "Date: 2025-03-01\nOriginal Prompt: fix it\n\nTables first.",
        "# Seed last\n\n## Status\n\nAccepted\n\n## Lesson\n\nTables first.",
        "Seed last. Tables first.",
    ],
)
def test_a_line_of_the_briefing_says_the_lesson(shop, body):
    shop.add("Seed last", body)
    assert briefing(shop).text.splitlines()[-2].endswith(" Seed last: Tables first.")


def test_an_imported_index_is_no_note(shop, home):
    names = ("alpha", "beta", "gamma")
    files = {f"{name}.md": f"# About {name}\n\nText.\n" for name in names}
    files["contents.md"] = "# Contents\n\n" + "".join(f"- [{n}]({n}.md)\n" for n in names)
    write_files(home / "notes", files)
    import_path(shop, home / "notes")
    result = briefing(shop)
    assert (len(result.entries), result.left_out) == (3, 0)
    assert "Contents" not in result.text + recall_for(shop, prompt="contents alpha beta").text


@pytest.mark.parametrize("steps", [[], ["Add the index"]])
def test_a_finished_session_is_handed_over_only_with_next_steps(shop, open_store, steps):
    start_session(shop, "Tidy the report")
    end_session(shop, next_steps=steps)
    assert ("Tidy the report" in briefing(open_store()).text) == bool(steps)


def test_why_gives_what_the_hook_does(shop, talk):
    start_job(shop, "billing rewrite", goal="Move to the new API")
    shop.add("Thumbnails are made by the worker", "The web process times out.")
    prompt = "back to the billing rewrite, worker"
    explained = why(shop, prompt=prompt)
    assert explained.text == talk().on_prompt(prompt)
    assert explained.findings[0][1:] == ("told", "the prompt names this job")
    [finding] = why(shop, "Thumbnails are made by the worker", prompt="ok, the other one").findings
    assert "names no subject" in finding.reason
