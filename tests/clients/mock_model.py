"""A model that plays a script and keeps every request, in the four protocols of the clients."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from uuid import uuid4

INPUT, CACHED, OUTPUT = 1000, 200, 50  # The tokens of each request; INPUT leaves CACHED out.
ANSWER = "All done here."
GIST = "Some work was done"
SUMMARY = f"<summary><state_snapshot>{GIST}.</state_snapshot></summary>"


class Call(NamedTuple):
    """A tool call. `arguments` is text for a tool that takes no JSON."""

    tool: str
    arguments: Any
    namespace: str | None = None


class Request(NamedTuple):
    """`after` names the step that came before it in its script, or else the script's prompt."""

    after: str | None
    text: str


class MockModel:
    def __init__(self, listener):
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.requests = []
        self.input_tokens = INPUT  # Raised to make a client find its context full.
        self._scripts = {}
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("", 0), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.model = listener, self
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()

    def play(self, scripts):
        """For each prompt, its steps by name: a `Call`, or a function that gives one.

        A request belongs to the first prompt that it holds, so a subagent's comes last.
        """
        self._scripts = {
            prompt: iter(zip([prompt, *steps], [*steps.values(), ANSWER], strict=True))
            for prompt, steps in scripts.items()
        }

    def after(self, name):
        """The request that followed a step or a prompt."""
        found = [request.text for request in self.requests if request.after == name]
        assert found, f"no request came after {name!r}"
        return found[-1]

    def has_answered(self, name):
        return any(request.after == name for request in self.requests)

    def reply_to(self, body):
        text = json.dumps(body, ensure_ascii=False)
        with self._lock:
            script = next((s for prompt, s in self._scripts.items() if prompt in text), None)
            # A request for a title or a summary offers no tools.
            has_tools = body.get("tools") or '"additional_tools"' in text
            after, step = next(script if script and has_tools else iter(()), (None, SUMMARY))
            self.requests.append(Request(after, text))
        if step == SUMMARY and "## Objective" in text:  # OpenCode 2 insists on its template.
            return f"## Objective\n- {GIST}."
        return step() if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        protocol = next((one for end, one in _PROTOCOLS.items() if path.endswith(end)), None)
        if not protocol:
            self.send_error(404)
            return
        mock = self.server.model
        reply = mock.reply_to(body)
        events = list(protocol(reply, body.get("model"), uuid4().hex, mock.input_tokens))
        is_whole = path.endswith(":generateContent")
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if is_whole else "text/event-stream")
        self.end_headers()
        self.wfile.write((json.dumps(events[0]) if is_whole else _stream(events)).encode())

    def log_message(self, *_):
        pass


def _stream(events):
    return "".join(
        f"data: {event}\n\n"
        if isinstance(event, str)
        else (f"event: {event['type']}\n" if "type" in event else "")
        + f"data: {json.dumps(event)}\n\n"
        for event in events
    )


def _messages(reply, model, id_, tokens):
    usage = {"input_tokens": tokens, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
    message = {"id": f"msg_{id_}", "type": "message", "role": "assistant", "model": model}
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"toolu_{id_}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    stop = "tool_use" if isinstance(reply, Call) else "end_turn"
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(reply, _, id_, tokens):
    if not isinstance(reply, Call):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{id_}", "content": content}
    else:
        item = {"call_id": f"call_{id_}", "name": reply.tool, "namespace": reply.namespace}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    usage = {
        "input_tokens": tokens + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "total_tokens": tokens + CACHED + OUTPUT,
    }
    yield {"type": "response.created", "response": {"id": f"resp_{id_}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{id_}", "usage": usage}}


def _generated(reply, _, id_, tokens):
    is_call = isinstance(reply, Call)
    part = {"functionCall": {"name": reply.tool, "args": reply.arguments}} if is_call else None
    content = {"role": "model", "parts": [part or {"text": reply}]}
    yield {
        "responseId": id_,
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": tokens + CACHED,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT,
            "totalTokenCount": tokens + CACHED + OUTPUT,
        },
    }


def _completions(reply, model, id_, tokens):
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"call_{id_}", "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, finish = {"content": reply}, "stop"
    chunk = {"id": id_, "object": "chat.completion.chunk", "created": 1, "model": model}
    usage = {
        "prompt_tokens": tokens + CACHED,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": OUTPUT,
        "total_tokens": tokens + CACHED + OUTPUT,
    }
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}
    yield "[DONE]"


_PROTOCOLS = {
    "/messages": _messages,
    "/responses": _responses,
    ":streamGenerateContent": _generated,
    ":generateContent": _generated,
    "/chat/completions": _completions,
}
