"""Two public data sets as entries and questions.

LoCoMo (Maharana et al., 2024; CC BY-NC 4.0) was labelled by its authors. DevMemBench
(prosperitypirate/codexfi; MIT) is synthetic. Neither is part of this repository.
"""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

# Neither data set has titles, so every entry gets one that says nothing.
TITLE = "Conversation"


class Item(NamedTuple):
    key: str
    project: str
    created: str
    body: str


class Question(NamedTuple):
    text: str
    project: str
    evidence: frozenset[str]


class Task(NamedTuple):
    items: list[Item]
    questions: list[Question]


def locomo(files: list[Path], *, turns: bool) -> Task:
    """One project a conversation, and one entry a session or a turn. Categories 1 to 4."""
    task = Task([], [])
    for sample in (one for file in files for one in json.loads(file.read_bytes())):
        project = sample["sample_id"]
        task.items.extend(_locomo_items(sample["conversation"], project, turns))
        for asked in sample["qa"]:
            places = re.findall(r"D:?(\d+):(\d+)", " ".join(asked["evidence"]))
            keys = frozenset(f"D{s}:{turn}" if turns else f"D{s}" for s, turn in places)
            if asked["category"] <= 4 and keys:
                task.questions.append(Question(asked["question"], project, keys))
    return task


def devmembench(folder: Path) -> Task:
    """All conversations in one project. Questions without an answer are left out."""
    task = Task([], [])
    for session in json.loads((folder / "sessions.json").read_bytes()):
        body = "\n".join(f"{said['role']}: {said['content']}" for said in session["messages"])
        created = session["metadata"]["date"] + "T00:00:00Z"
        task.items.append(Item(session["sessionId"], "dev", created, body))
    for asked in json.loads((folder / "questions.json").read_bytes()):
        if keys := frozenset(asked["haystackSessionIds"]):
            task.questions.append(Question(asked["question"], "dev", keys))
    return task


def _locomo_items(conversation: dict, project: str, turns: bool) -> list[Item]:
    items = []
    for name, said in conversation.items():
        if not re.fullmatch(r"session_\d+", name):
            continue
        time = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
        created = time.isoformat() + "Z"
        if turns:
            items += (Item(turn["dia_id"], project, created, _line(turn)) for turn in said)
        else:
            key = "D" + name.removeprefix("session_")
            items.append(Item(key, project, created, "\n".join(map(_line, said))))
    return items


def _line(turn: dict) -> str:
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return f"{turn['speaker']}: {turn['text']}{photo}"
