"""The hooks' former way in, until they call `Conversation`."""

from collections.abc import Iterable, Sequence

from memkit.read.snapshot import Snapshot
from memkit.recall.deliver import Conversation
from memkit.store import Store


class Recall(Conversation):
    def __init__(self, store: Store, conversation: str | None) -> None:
        super().__init__(store, conversation)

    def for_prompt(self, snapshot: Snapshot, prompt: str) -> str:
        return self.on_prompt(prompt)

    def for_files(self, snapshot: Snapshot, files: Sequence[str]) -> str:
        return self.recall_tool(written=files)

    def start_from(self, ids: Iterable[str]) -> None:
        if list(ids):
            self.start()
        else:
            self.forget_context()
