"""`sync --redact`: taking secrets out of the unsent commits, and out of the clone."""

import re
from collections.abc import Sequence

from memkit.git.commits import is_signed
from memkit.git.objects import list_tree
from memkit.git.refs import commits_in
from memkit.model.guards.phrases import Phrase, stands_apart
from memkit.model.guards.secrets import find_secrets
from memkit.model.layout import MAIN
from memkit.model.text import counted
from memkit.repo.local_state import PURGE
from memkit.rewrite.history import CommitGraph, rewrite
from memkit.rewrite.machine import scrub_local_state
from memkit.rewrite.scrub import Scrubber
from memkit.rewrite.switch import commit_refs, finish, refuse_unready, switch_refs
from memkit.store import Store
from memkit.sync.remote import Tips
from memkit.sync.secrets import Leak


def redact_unsent(store: Store, there: Tips, leaks: Sequence[Leak]) -> list[str]:
    """Make it as if each secret had been redacted at once. The result is notices for the person."""
    git = store.git
    files = list_tree(git, there.main) if there.main else {}
    scrubber = _Secrets(leaks, [*files, *(f"refs/heads/{name}" for name in there.branches)])
    with store.writing():
        refuse_unready(store)
        refs = commit_refs(git)
        sent = {id_: id_ for id_ in commits_in(git, *there.commits)} if there.commits else {}
        copies = rewrite(CommitGraph(git, set(refs.values())), scrubber, sent, private=True)
        changed = {id_: copy for id_, copy in copies.items() if copy != id_}
        signed = sum(is_signed(git, id_) for id_ in changed)
        store.local.write(PURGE, store.local.read(PURGE) | {"main": copies[refs[MAIN]]})
        scrub_local_state(store, scrubber, changed)
        scrubber.keep_apart(refs)
        switch_refs(store, scrubber, {scrubber.name(ref): copies[tip] for ref, tip in refs.items()})
        finish(store, ())
    kinds = ", ".join(sorted({leak.kind for leak in leaks}))
    notices = [f"redacted in {counted(len(changed), 'commit')}: {kinds}"]
    if signed:
        notices.append(f"{counted(signed, 'commit')} lost a signature; see: memkit check")
    return notices


class _Secrets(Scrubber):
    """Each secret as it is written, symbols and all, and a key also in the slug of a title."""

    def __init__(self, leaks: Sequence[Leak], sent_names: Sequence[str]) -> None:
        super().__init__([])
        self._renamed = {name: name for name in sent_names}
        self._secrets = {
            leak.value: (Phrase.of(leak.value), "REDACTED-" + leak.kind.lower().replace(" ", "-"))
            for leak in sorted(leaks, key=lambda leak: -len(leak.value))
        }

    def finds(self, text: str) -> bool:
        return self.text(text) != text

    def text(self, text: str) -> str:
        for value, (phrase, word) in self._secrets.items():
            if value in text:
                guarded = {secret.start for secret in find_secrets(text)}
                for match in reversed(list(re.finditer(re.escape(value), text))):
                    start, end = match.span()
                    # A weak password may be a piece of a word.
                    if phrase.anywhere or start in guarded or stands_apart(text, (start, end)):
                        text = text[:start] + word + text[end:]
            if phrase.anywhere:
                text = phrase.removed_from(text).replace(phrase.placeholder, word.lower())
        return text
