from memkit.model.change import FileChange
from memkit.view import View
from memkit.write.transaction import Draft


def test_changes_drafted_before_main_moved_are_laid_over_what_it_has_now(store):
    base = View(store)
    with store.transaction("save", "Add a file") as tx:
        tx.put("plain.txt", "meanwhile")
    draft = Draft(View(store))
    draft.take([FileChange("plain.txt", None, b"drafted")], base)
    assert draft.changes == [FileChange("plain.txt", b"meanwhile", b"drafted")]
