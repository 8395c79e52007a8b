"""All that waits for a person, as one list: unsigned changes, proposals, this week's entries."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memkit.branches.proposals import branch_tips
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.times import stamp
from memkit.proposals.find import list_proposals
from memkit.proposals.unsigned import list_unsigned
from memkit.queries.entries import filter_for
from memkit.store import Store
from memkit.upkeep.week import Concern, Week, this_week
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.opt_out import hidden_projects
from memkit.web.paging import SIZE, Page, page_of

UNSIGNED, PROPOSALS, UNREVIEWED = "Unsigned", "Proposals", "Unreviewed"


class Item(NamedTuple):
    group: str
    id: str
    title: str
    author: str | None
    project: str | None
    reason: str = ""


class Kept:
    """What waits, read again only when the store's refs have moved or a minute has passed."""

    def __init__(self) -> None:
        self._last: tuple[object, list[Item], Week] = (None, [], Week([], 0))

    def items(self, view: View) -> tuple[list[Item], Week]:
        state = (view.commit, branch_tips(view), view.unsigned, stamp()[:16])
        last = self._last
        if last[0] != state:
            week = this_week(view, Filter(excluded_projects=hidden_projects(view)))
            entries = [_item(UNREVIEWED, one.entry, one.reason) for one in week.concerns]
            last = self._last = (state, [*_changes(view.store), *entries], week)
        return last[1:]


class Queue:
    def __init__(self, store: Store, kept: Kept) -> None:
        self._view = View(store)
        self._where = filter_for(self._view, {"all_projects": True, "unreviewed": True})
        self._items, self.week = kept.items(self._view)
        self.totals = Counter(item.group for item in self._items)
        self.size = len(self._items)
        self.unreviewed = len(self.week.concerns) + self.week.others

    def group_of(self, id_: str) -> str:
        """What is neither an unsigned change nor a proposal can only be an entry."""
        return next((item.group for item in self._items if item.id == id_), UNREVIEWED)

    def concern(self, id_: str) -> Concern | None:
        return next((one for one in self.week.concerns if one.entry.id == id_), None)

    def position_of(self, id_: str) -> int | None:
        """Counted from 0; None for an entry that is not among this week's."""
        return next((at for at, item in enumerate(self._items) if item.id == id_), None)

    def around(self, position: int) -> Page[Item]:
        """The page that holds a position."""
        return page_of(self._items, position // SIZE + 1)

    def entries(self, offset: int, limit: int) -> Sequence[Entry]:
        """Of all that are unreviewed."""
        return self._view.select(self._where, limit=limit, offset=offset)


def _changes(store: StoreHandle) -> list[Item]:
    commits = ((change.id, change.commit) for change in list_unsigned(store))
    unsigned = [Item(UNSIGNED, id_, c.message.subject, c.actor, None) for id_, c in commits]
    return unsigned + [_item(PROPOSALS, proposal.record) for proposal in list_proposals(store)]


def _item(group: str, entry: Entry, reason: str = "") -> Item:
    return Item(group, entry.id, entry.title, entry.author, entry.project, reason)
