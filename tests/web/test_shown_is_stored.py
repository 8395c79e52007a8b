"""Whatever is ticked, chosen and typed, memory then holds what the page showed, and no more."""

import re
from html import unescape
from itertools import count

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memkit.model.entry_text import parse_entry
from memkit.proposals.decide import reject
from memkit.proposals.find import list_proposals
from tests.support.room import assert_sound

BODY = "First.\n\nSecond.\n\nThird."
CLASHES = ("both edit", "edit against removal", "removal against edit")
SORTS = ("add", "edit", "remove", "edit apart", *CLASHES)
PARTS = st.lists(
    st.tuples(
        st.sampled_from(SORTS), st.booleans(), st.sampled_from(["ours", "theirs"]), st.booleans()
    ),
    min_size=2,
    max_size=4,
)
NUMBERS = count()


def prepare(store, agent, sorts):
    """A proposal with a part of each sort. The result is the titles of their rules."""
    titles = [f"Rule {next(NUMBERS)}" for _ in sorts]
    with store.transaction("add", "Add rules") as tx:
        old = {
            title: tx.create({"title": title, "kind": "rule"}, BODY)
            for title, sort in zip(titles, sorts, strict=True)
            if sort != "add"
        }
    with agent.transaction("edit", "Change rules") as tx:
        for title, sort in zip(titles, sorts, strict=True):
            if sort == "add":
                tx.create({"title": title, "kind": "rule"}, f"New in {title}.")
            elif sort in ("remove", "removal against edit"):
                tx.remove(old[title])
            else:
                body = BODY.replace("First", title).replace("Third", "Proposed")
                tx.update(old[title], {"pinned": True}, body=body)
    for title, sort in zip(titles, sorts, strict=True):
        if sort == "edit against removal":
            store.forget(title)
        elif sort in CLASHES or sort == "edit apart":
            store.edit(title, body=BODY.replace("Third" if sort in CLASHES else "Second", "Own"))
    return titles


def read_off(html):
    """The text and the pin that a card or a column promises; None for no entry."""
    if 'class="gone"' in html or 'class="text removed"' in html:
        return None
    text = re.search(r'<div class="text[^"]*">(.*?)</div>', html, re.S)[1]
    is_pinned = bool(re.search(r"<dt>pinned</dt>\s*<dd><\w+>true", html))
    return unescape(re.sub(r"<del.*?</del>|<.*?>", "", text, flags=re.S)), is_pinned


def rules(store):
    return {entry.title: (entry.body, entry.pinned) for entry in store.list(kind="rule")}


def decide_and_compare(client, store, agent, parts, edits_first):
    titles = prepare(store, agent, [sort for sort, *_ in parts])
    expected, page = rules(store), client.get("/")
    form, paths, waiting = {"only": []}, {}, set()
    for title, (sort, is_ticked, side, _) in zip(titles, parts, strict=True):
        (card,) = (c for c in page.html.split("<article")[1:] if f'Include {title}"' in c)
        paths[title] = re.search(r'name="only" value="(.*?)"', card)[1]
        if sort in CLASHES:
            form[f"side:{paths[title]}"] = side
            card = card.split('type="radio"')[1 if side == "ours" else 2]
        if is_ticked:
            form["only"].append(paths[title])
            expected[title] = read_off(card)
        else:
            waiting.add(title)
    if edits_first:
        page = client.submit(page, "/approve", form | {"edit": "1"}, to="/ticks")
    if edits_first and form["only"]:
        form = page.form("/edit")[1]
        for title, (*_, is_edited) in zip(titles, parts, strict=True):
            if (name := f"file:{paths[title]}") in form:
                form[name] = form[name][0] + "Typed.\r\n" * is_edited
                typed = parse_entry(paths[title], form[name].replace("\r\n", "\n"))
                # An untouched text is what the card or column before it showed.
                assert is_edited or expected[title] == (typed.body, typed.pinned)
                expected[title] = (typed.body, typed.pinned)
        client.submit(page, "/edit", form)
    else:
        client.submit(page, "/approve", form)

    assert rules(store) == {title: rule for title, rule in expected.items() if rule}
    left = list_proposals(store)
    assert {r.entry.title for proposal in left for r in proposal.revisions} == waiting
    for proposal in left:
        reject(store, proposal.id, "To start afresh")


@settings(max_examples=6)
@given(PARTS, st.booleans())
@example(
    [
        ("both edit", True, "ours", False),
        ("edit", True, "ours", True),
        ("remove", False, "ours", False),
    ],
    True,
)
def test_memory_holds_what_was_shown(client, store, agent, parts, edits_first):
    decide_and_compare(client, store, agent, parts, edits_first)


@pytest.mark.long
def test_memory_holds_what_was_shown_in_many_more_cases(client, store, agent):
    @settings(max_examples=80)
    @given(PARTS, st.booleans())
    def check(parts, edits_first):
        decide_and_compare(client, store, agent, parts, edits_first)

    check()
    assert_sound(store.path)
