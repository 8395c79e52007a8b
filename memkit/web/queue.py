"""All that waits for a person, as one list: unsigned changes, proposals, unreviewed entries."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memkit.branches.proposals import branch_tips
from memkit.model.entry import Entry
from memkit.proposals.find import list_proposals
from memkit.proposals.unsigned import list_unsigned
from memkit.queries.entries import filter_for
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.web.paging import SIZE, Page, fetch_page

UNSIGNED, PROPOSALS, UNREVIEWED = "Unsigned", "Proposals", "Unreviewed"


class Item(NamedTuple):
    group: str
    id: str
    title: str
    author: str | None
    project: str | None


class Kept:
    """The unsigned changes and proposals, read again only when the store's refs have moved."""

    def __init__(self) -> None:
        self._last: tuple[object, list[Item]] = (None, [])

    def items(self, view: View) -> list[Item]:
        state = (view.commit, branch_tips(view), view.unsigned)
        last = self._last
        if last[0] != state:
            last = self._last = (state, _changes(view.store))
        return last[1]


class Queue:
    """Unreviewed entries may be thousands, so they are read a page at a time."""

    def __init__(self, store: Store, kept: Kept) -> None:
        self._view = View(store)
        self._where = filter_for(self._view, {"all_projects": True, "unreviewed": True})
        self._first = kept.items(self._view)
        self.totals = Counter(item.group for item in self._first)
        self.totals[UNREVIEWED] = self._view.count(self._where)
        self.size = self.totals.total()

    def group_of(self, id_: str) -> str:
        """What is neither an unsigned change nor a proposal can only be an entry."""
        return next((item.group for item in self._first if item.id == id_), UNREVIEWED)

    def position_of(self, id_: str, guess: int) -> int:
        """Counted from 0. An entry is looked for only on the page where the guess lies."""
        guess = min(guess, self.size - 1)
        page = self.around(guess)
        known = [*enumerate(self._first), *enumerate(page.rows, page.offset)]
        return next((position for position, item in known if item.id == id_), guess)

    def around(self, position: int) -> Page[Item]:
        """The page that holds a position."""
        return fetch_page(position // SIZE + 1, self._items, self.size)

    def entries(self, offset: int, limit: int) -> Sequence[Entry]:
        return self._view.select(self._where, limit=limit, offset=offset)

    def _items(self, offset: int, limit: int) -> Sequence[Item]:
        first = self._first[offset : offset + limit]
        entries = self.entries(max(0, offset - len(self._first)), limit - len(first))
        return [*first, *(_item(UNREVIEWED, entry) for entry in entries)]


def _changes(store: StoreHandle) -> list[Item]:
    commits = ((change.id, change.commit) for change in list_unsigned(store))
    unsigned = [Item(UNSIGNED, id_, c.message.subject, c.actor, None) for id_, c in commits]
    return unsigned + [_item(PROPOSALS, proposal.record) for proposal in list_proposals(store)]


def _item(group: str, entry: Entry) -> Item:
    return Item(group, entry.id, entry.title, entry.author, entry.project)
