"""Projects, agent clients and their transcripts, for tests of sessions, jobs and costs."""

import json

from memkit.memory.settings import set_setting
from memkit.model.times import stamp
from memkit.view import View
from memkit.work.session_tracker import touch
from memkit.work.sessions import find_session
from tests.support.room import git

SONNET = "claude-sonnet-4-5"


def subjects(store):
    """The subjects of the commits after the store's first, oldest first."""
    return git(store.path, "log", "--reverse", "--format=%s").split("\n")[1:]


def session_trailer(store):
    return git(store.path, "log", "-1", "--format=%(trailers:key=Memkit-Session,valueonly)")


def session(store, ref):
    return find_session(View(store), ref)


def turn(store, prompt=None, file=None):
    """What a hook does on a prompt or after an edit."""
    return touch(View(store), prompt=prompt, file=file)


def configure(store, **settings):
    for key, value in settings.items():
        set_setting(store, key.replace("__", "."), value)


def claude_line(id_="m1", *, input=0, output=0, model=SONNET, usage=None, **outer):
    counts = {"input_tokens": input, "output_tokens": output, **(usage or {})}
    message = {"id": id_, "model": model, "content": "words of the reply", "usage": counts}
    line = {"type": "assistant", "sessionId": "s1", "requestId": "r1", "timestamp": stamp()}
    return {k: v for k, v in (line | {"message": message} | outer).items() if v is not None}


def codex_header(id_, time=None, **payload):
    time = time or stamp()
    return [
        {"timestamp": time, "type": "session_meta", "payload": {"id": id_, **payload}},
        {"timestamp": time, "type": "turn_context", "payload": {"model": "gpt-5-codex"}},
    ]


def codex_total(input=0, output=0, cached=0, reasoning=0, *, time=None, last=None):
    counts = {
        "input_tokens": input,
        "cached_input_tokens": cached,
        "output_tokens": output,
        "reasoning_output_tokens": reasoning,
    }
    info = {"total_token_usage": counts, "last_token_usage": last and {"input_tokens": last}}
    payload = {"type": "token_count", "info": info}
    return {"timestamp": time or stamp(), "type": "event_msg", "payload": payload}


def append_lines(path, *lines):
    """Add records, or raw text, to a transcript."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(
            line if isinstance(line, str) else json.dumps(line) + "\n" for line in lines
        )
    return path
