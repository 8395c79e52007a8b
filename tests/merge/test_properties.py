"""Random histories on two sides of one store."""

import random
from itertools import count

import pytest

from memkit.merge.trees import merge_changes
from memkit.model.entry_text import revise
from memkit.model.files.validate import validate_file
from tests.support.merging import applied, changes, entry, merge

OPERATIONS = (
    *("insert", "insert", "append", "rewrite", "cut", "title", "tag", "untag", "see", "extra"),
    *("comment", "move", "forget", "add"),
)


class Machine:
    """Every word that it writes is new, so that a lost or doubled one shows."""

    def __init__(self, name, tree, rng):
        self.name, self.tree, self.rng = name, dict(tree), rng
        self.words = (f"{name}{n}" for n in count())

    def work(self):
        for _ in range(self.rng.randrange(1, 7)):
            if found := entries(self.tree):
                self.step(self.rng.choice(OPERATIONS), self.rng.choice(list(found.values())))
        return self.tree

    def step(self, operation, old):
        word, lines = next(self.words), old.body.split("\n")
        free = [
            p for p in ("memory/a.md", "memory/b.md", f"memory/{word}.md") if p not in self.tree
        ]
        if operation == "add":
            self.tree[free[0]] = entry(word, id=word)
            return
        del self.tree[old.path]
        if operation == "forget":
            self.tree[f"forgotten/{old.id}"] = b""
            return
        at = self.rng.randrange(len(lines))
        bodies = {
            "insert": [*lines[:at], word, *lines[at:]],
            "append": [*lines, "", word],
            "rewrite": [*lines[:at], word, *lines[at + 1 :]],
            "cut": [*lines[:at], *lines[at + 1 :]],
        }
        fields = {
            "title": {"title": word},
            "tag": {"tags": [*old.tags, word]},
            "untag": {"tags": old.tags[1:]},
            "see": {"sightings": old.sightings | {self.name: old.sightings.get(self.name, 0) + 1}},
            "extra": {self.rng.choice(["p", "q"]): word},
        }
        body = "\n".join(bodies.get(operation, lines))
        text = revise(old, fields.get(operation, {}), body=body).text
        if operation == "comment":
            text = text.replace("kind:", f"# {word}\nkind:")
        self.tree[free[0] if operation == "move" else old.path] = text.encode()


def entries(tree):
    found = [validate_file(path, data) for path, data in tree.items() if path.endswith(".md")]
    assert len({item.id for item in found}) == len(found)
    return {item.id: item for item in found}


def words(tree):
    text = b" ".join(tree.values()).decode().translate(dict.fromkeys(map(ord, "[],"), " "))
    return [word for word in text.split() if word[-1].isdigit() and word[0].isalpha()]


def history(seed):
    rng = random.Random(seed)
    base = {
        f"memory/e{n}.md": entry(
            f"a{n}\nb{n}\n\nc{n}\n\nd{n}", id=f"id{n}x", tags=[f"t{n}", f"u{n}"], title=f"v{n}"
        )
        for n in range(2)
    }
    return base, Machine("left", base, rng).work(), Machine("right", base, rng).work()


@pytest.fixture(scope="module")
def histories():
    return [history(seed) for seed in range(400)]


def test_every_change_is_kept_or_stands_in_a_conflict(histories):
    outcomes = set()
    for base, ours, theirs in histories:
        tree, conflicts = merge(base, ours, theirs)
        outcomes.add(bool(conflicts))
        kept = set(words(tree))
        waiting = {word for c in conflicts for word in words(applied(tree, c.loser))}
        old, mine, other = (set(words(side)) for side in (base, ours, theirs))
        assert (mine | other) - old <= kept | waiting
        assert mine & other <= kept
        assert all(words(tree).count(word) == 1 for word in old & kept)
        assert not any(b"<<<" in data for data in tree.values())
        if not conflicts:
            assert not (old - (mine & other)) & kept
        for id_, merged in entries(tree).items():
            sides = [entries(side).get(id_) for side in (ours, theirs)]
            assert merged.frequency == 1 + sum(side.frequency - 1 for side in sides if side)
            assert f"forgotten/{id_}" not in tree
    assert outcomes == {True, False}


def test_swapping_the_sides_changes_nothing(histories):
    for base, ours, theirs in histories:
        mine, other = changes(base, ours), changes(base, theirs)
        forth, back = merge_changes(mine, other), merge_changes(other, mine)
        assert [c[:3] for c in forth.conflicts] == [c[:3] for c in back.conflicts]
        assert applied(ours, forth.preferring("ours")) == applied(theirs, back.preferring("theirs"))


def test_merging_a_side_in_again_changes_nothing(histories):
    for base, ours, theirs in histories:
        assert merge(base, ours, ours) == merge(base, base, ours) == (ours, [])
        tree, conflicts = merge(base, ours, theirs)
        for side in () if conflicts else (ours, theirs):
            # It may report a conflict: a cut beside an addition now looks like a rewrite.
            again, _ = merge(base, tree, side)
            assert set(words(again)) == set(words(tree))
            assert again == tree
