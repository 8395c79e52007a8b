import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from mcp import MCPError

from memkit.agents.mcp.opening import tool_list
from memkit.agents.mcp.toolbox import described_tools
from memkit.conversations.told import told_in
from memkit.memory.opt_out import opt_out
from memkit.work.mcp_calls import McpCaller, announce
from memkit.work.sessions import list_sessions
from tests.support.agent_client import commits, server_process, server_within
from tests.support.commands import MEMKIT
from tests.support.room import assert_sound, commit_files, wait_for_packing, write_files
from tests.support.secrets import fake_token

READS = {"memory_search", "memory_get", "memory_context"}


@pytest.fixture
def tools(shop):
    with server_within(actor="agent:scout") as tools:
        yield tools


def titles(found):
    return [hit["title"] for hit in found["hits"]]


def test_the_real_server_is_an_agent_in_the_clients_project(shop, project, home, monkeypatch):
    monkeypatch.chdir(home)
    environment = {"CLAUDE_PROJECT_DIR": str(project), "MEMKIT_ACTOR": "human:ada"}
    with server_process("--actor", "human:ada", **environment) as tools:
        added = tools("add", title="Carts expire after a day", body="See cart.py", kind="lesson")
        entry = tools("get", ref=added["id"])["entry"]
        assert (entry["project"], entry["unreviewed"]) == ("shop", True)
        assert entry["author"].startswith("agent:")
        shop.add("Carts are kept in Redis", "")
        assert len(tools("search", query="carts")["hits"]) == 2
        assert "Carts are kept in Redis" in tools("context")["text"]


def test_two_servers_take_twelve_adds_at_once(shop):
    with server_process() as one, server_process() as two:
        calls = [(one, two)[n % 2].begin("add", title=f"Shelf {n} is full") for n in range(12)]
        assert not any(call.result().is_error for call in calls)
        assert len(one("search", limit=20)["hits"]) == len(two("search", limit=20)["hits"]) == 12
    assert len(commits(shop)) == 12
    assert_sound(shop.path)


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="it reads /proc")
def test_queued_calls_get_only_json_rpc_and_the_server_does_not_grow(shop):
    commit_files(shop.path, {"memory/shop/note/bad.md": "---\ntitle: [unclosed\n---\n"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MEMKIT, "mcp"], **pipes) as server:

        def exchange(*requests):
            for number, (method, params) in enumerate(requests):
                message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
                server.stdin.write(json.dumps(message) + "\n")
            server.stdin.flush()
            answers = [json.loads(server.stdout.readline()) for _ in requests]
            assert {answer["jsonrpc"] for answer in answers} == {"2.0"}
            return [answer["result"] for answer in sorted(answers, key=lambda a: a["id"])]

        def work(rounds):
            for number in rounds:
                add = {"name": "memory_add", "arguments": {"title": f"Bin {number}"}}
                search = {"name": "memory_search", "arguments": {"query": "bin"}}
                added, found = exchange(("tools/call", add), ("tools/call", search))
                assert added["structuredContent"]["commit"]
                assert "bad.md" in str(found["structuredContent"]["notes"])
            wait_for_packing(shop.path)
            exchange(("ping", {}))
            return len(os.listdir(f"/proc/{server.pid}/fd"))

        client = {"name": "codex-mcp-client", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        exchange(("initialize", hello))
        server.stdin.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        assert work(range(3)) >= work(range(3, 20)) - 2
        threads = Path(f"/proc/{server.pid}/task").glob("*/children")
        assert "".join(file.read_text() for file in threads) == ""
        server.stdin.close()
        assert server.stdout.read() == ""
    assert shop.list()[0].author == "agent:codex"


def test_tools_are_described_annotated_and_cannot_approve(tools):
    listed = tools.listed()
    assert {name for name, tool in listed.items() if tool.annotations.read_only_hint} == READS
    assert listed["memory_forget"].annotations.destructive_hint
    schemas = []
    for tool in listed.values():
        assert 80 < len(tool.description) < 2000
        assert not {"actor", "author", "allow_secret"} & tool.input_schema["properties"].keys()
        schemas += [tool.input_schema, tool.output_schema]
    assert "approve" not in str([*listed, *(list(s["properties"]) for s in schemas)])
    for schema in schemas:
        assert schema.get("type") != "array" or "items" in schema
        inner = (
            v for value in schema.values() for v in (value if type(value) is list else [value])
        )
        schemas += [value for value in inner if isinstance(value, dict)]


def test_read_only_offers_no_write(shop):
    with server_within(read_only=True) as tools:
        assert tools.listed().keys() == READS
        with pytest.raises(MCPError, match="Unknown tool: memory_add") as raised:
            tools("add", title="x")
        assert raised.value.code == -32602


def test_null_means_the_default_and_an_unknown_argument_is_named(tools):
    tools("add", title="Aisle x", body=None, tags=None)
    assert titles(tools("search", query="x", limit=None)) == ["Aisle x"]
    assert "no argument 'actor'" in tools.error("add", title="y", actor="human:ada")


@pytest.mark.parametrize(
    "given", [{"tags": '["db","ci"]'}, {"tags": "db, ci"}, {"tag": ["db", "ci"]}]
)
def test_tags_are_taken_in_any_form(shop, tools, given):
    assert shop.get(tools("add", title="Tagged", **given)["id"]).tags == ["db", "ci"]


def test_text_that_looks_like_json_stays_text(shop, tools):
    id_ = tools("add", title="null", body='{"a": 1}')["id"]
    tools("update", ref=id_, title="[1]", append="null")
    assert (shop.get(id_).title, shop.get(id_).body.split()[-1]) == ("[1]", "null")


def test_an_agent_keeps_its_own_entry_up_to_date(shop, project, tools):
    write_files(project, {"cart.py": "a\n"})
    id_ = tools("add", title="Carts hold 50 lines", files=["cart.py"])["id"]
    version = tools("get", ref=id_)["entry"]["version"]
    write_files(project, {"cart.py": "b\n"})
    assert "cart.py has changed" in tools("search", query="carts")["hits"][0]["stale"][0]
    tools("seen", ref=id_)
    [hit] = tools("search", query="carts")["hits"]
    assert (hit["stale"], hit["frequency"]) == ([], 2)
    assert "has changed since" in tools.error("update", ref=id_, body="x", if_version=version)
    assert tools("forget", ref=id_)["proposal"] is None
    assert shop.list() == []


def test_writes_gather_on_one_proposal_that_can_be_found_revised_and_withdrawn(shop, tools):
    theirs = shop.add("Refunds take a week", "").id
    rule = tools("add", title="Never refund twice", kind="rule")
    assert "Not in memory yet" in rule["summary"]
    assert tools("forget", ref=theirs)["proposal"] == rule["proposal"]
    assert titles(tools("search", query="twice")) == []
    assert "pending" in tools.error("get", ref=rule["id"])

    [hit] = tools("search", query="twice", pending=True)["hits"]
    assert hit["pending"] == tools("search", pending=True)["hits"][0]["id"] == rule["proposal"]
    assert tools("update", ref=hit["id"], body="Check the ledger.")["proposal"] == hit["pending"]
    assert tools("get", ref=hit["id"], pending=True)["entry"]["body"] == "Check the ledger."
    tools("propose", amend=hit["pending"], body="Order 77 was refunded twice.")
    assert "Order 77" in tools("get", ref=hit["pending"], pending=True)["entry"]["body"]
    tools("propose", withdraw=hit["pending"])
    assert titles(tools("search", pending=True)) == ["Refunds take a week"]


def test_a_near_duplicate_is_pointed_out(shop, tools):
    body = (
        "The carrier rejects parcels over thirty kilograms, so split heavy orders before booking."
    )
    first = shop.add("Split heavy orders before booking", body).id
    added = tools("add", title="Split heavy orders before the booking", body=body + " Always.")
    assert first in str(added["notes"])


def test_a_secret_is_refused_in_the_tools_own_terms(shop, tools):
    key = "gh" + "p_" + "Zr8Kq2Lm7Xw4Tn9Bv3Cy6Hd1Fj5Gs0Pa8UeQ"
    assert "with `redact`" in tools.error("add", title="Token", body=key)
    assert key not in shop.get(tools("add", title="Token", body=key, redact=True)["id"]).text


def test_a_long_body_comes_in_pages(shop, tools):
    id_ = shop.add("Long", "0123456789" * 2500).id
    first, second = tools("get", ref=id_), tools("get", ref=id_, offset=20_000)
    assert "offset 20000" in first["notes"][0]
    assert first["entry"]["body"] + second["entry"]["body"] == shop.get(id_).body


def test_with_no_store_reads_are_kind_and_the_first_write_creates_it(home):
    with server_within() as tools:
        assert tools("search", query="x")["hits"] == tools("job")["jobs"] == []
        assert "Nothing is remembered" in tools("context")["text"]
        assert "nothing is remembered" in tools.error("forget", ref="x")
        assert list(home.iterdir()) == []
        assert "created a store" in tools("add", title="First")["notes"][0]


def test_a_hand_off_left_through_the_tools_reaches_the_next_agent(shop, tools):
    tools("job", action="start", name="new-checkout", goal="One page")
    first = tools("session", task="Merge the address step", next_steps="Drop, then test, the old")
    tools("session", completed=["Form moved"])
    tools("session", action="end", interrupted=True)
    tools("job", action="park", name="new-checkout", reason="Design is late")
    with server_within(actor="agent:other") as later:
        assert "Next steps: Drop, then test, the old" in later("context")["text"]
        assert later("session", action="list")["sessions"][0]["id"] == first["id"]
        resumed = later("session", action="resume", ref=first["id"])
        assert "Form moved" in resumed["sessions"][0]["completed"]
        assert later("job", action="show", name="new-checkout")["jobs"][0]["status"] == "in_flight"
        later("job", action="complete", name="new-checkout")
        assert "needs a name" in later.error("job", action="park")


def test_a_hand_off_joins_the_hooks_session_but_not_another_agents(shop, claude, tools):
    claude.prompt("Add parcel tracking")
    with server_within(actor="agent:claude-code") as own:
        kept = own("session", next_steps=["Poll the carrier"])
        assert (kept["summary"], kept["commit"]) == ("Kept the hand-off", None)
    assert "you have no open session" in tools.error("session", action="end")
    assert tools("session", task="Something else", next_steps=["Unrelated"])["commit"]
    assert "Next steps: Poll the carrier" in claude.start("compact")


@pytest.mark.parametrize("gone", [".git/memkit", "."])
def test_the_index_or_the_whole_store_can_be_replaced_under_the_server(run, shop, tools, gone):
    shop.close()
    tools("add", title="Crates are blue")
    for _ in range(2):
        assert titles(tools("search", query="crates")) == ["Crates are blue"]
    shutil.rmtree(shop.path / gone)
    run.ok("add", "Crates stack five high")
    expected = {"Crates stack five high", *(["Crates are blue"] if gone != "." else [])}
    assert set(titles(tools("search", query="crates"))) == expected
    tools("add", title="Lids are red")
    assert "Lids are red" in run.ok("search", "lids")


def test_a_job_takes_the_remedy_that_its_refusal_names(tools):
    job = {"action": "start", "name": "keys", "goal": f"Rotate {fake_token()}", "branch": "ops"}
    assert "`redact`" in tools.error("job", **job)
    tools("job", **job, redact=True)
    [started] = tools("job")["jobs"]
    assert (started["branch"], fake_token() in started["goal"]) == ("ops", False)


def test_the_proposals_of_a_project_that_opted_out_are_not_listed(tools, open_store):
    for project in ("blog", "diary"):
        open_store(project=project).add(f"A rule of the {project}", kind="rule", propose=True)
    opt_out(open_store(project="diary"))
    found = tools("search", pending=True, all_projects=True)["hits"]
    assert [hit["project"] for hit in found] == ["blog"]


def test_an_update_cannot_replace_text_that_came_after_the_agent_read(tools, open_store):
    tools("add", title="Ports", body="Staging: 8443")
    tools("update", ref="Ports", body="Staging: 8444")
    other = open_store(actor="agent:other")
    other.seen("Ports")
    tools("update", ref="Ports", body="Staging: 8445")
    other.edit("Ports", append="Live: 443")
    tools("update", ref="Ports", append="Test: 80")
    for tool, change in (("update", {"body": "Staging: 9443"}), ("forget", {})):
        assert "has changed since you read it" in tools.error(tool, ref="Ports", **change)
    assert "Live: 443" in tools("get", ref="Ports")["entry"]["body"]
    assert tools("update", ref="Ports", body="Staging: 9443, live: 443")["commit"]


TELLS_OF_THE_LOCK = """
import os, sys
from memkit.__main__ import main

def tell(event, details):
    if event == "open" and str(details[0]).endswith("write.lock"):
        os.write(2, b"trying the lock\\n")

sys.addaudithook(tell)
main()
"""


def test_a_call_that_is_cancelled_while_it_waits_for_the_lock_writes_nothing(shop, tmp_path):
    told = tmp_path / "told"
    with told.open("wb") as errors:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        server = subprocess.Popen([sys.executable, "-c", TELLS_OF_THE_LOCK, "mcp"], **pipes)

    def send(method, id_=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        server.stdin.write(json.dumps(message | ({"id": id_} if id_ else {})).encode() + b"\n")
        server.stdin.flush()

    def wait_for(id_):
        while json.loads(server.stdout.readline()).get("id") != id_:
            pass

    with server:
        client = {"name": "test", "version": "1"}
        send("initialize", 1, protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        wait_for(1)
        send("notifications/initialized")
        with shop.writing():
            send("tools/call", 2, name="memory_add", arguments={"title": "Cancelled"})
            while "trying the lock" not in told.read_text():
                assert server.poll() is None
                time.sleep(0.01)
            send("notifications/cancelled", requestId=2)
            send("ping", 3)
            wait_for(3)
        send("tools/call", 4, name="memory_add", arguments={"title": "Wanted"})
        wait_for(4)
    assert commits(shop) == ["Add note: Wanted"]


def test_the_shipped_list_of_tools_is_current_and_small():
    assert tool_list(False) == described_tools(), "run: make reference"
    read = [{k: t[k] for k in ("name", "description", "inputSchema")} for t in described_tools()]
    assert len(json.dumps(read, separators=(",", ":"))) <= 8200


def test_the_schema_allows_one_string_for_the_next_steps(tools):
    steps = tools.listed()["memory_session"].input_schema["properties"]["next_steps"]
    assert {option["type"] for option in steps["anyOf"]} == {"array", "string"}


def test_a_wrong_argument_is_named(tools):
    assert tools.error("search", limit="many").startswith("`limit`: Input should be a valid int")
    assert tools.error("add", body="x") == "`title`: Field required"


def test_a_session_that_only_notes_steps_starts_and_ends_with_the_server(shop):
    with server_process() as tools:
        tools("session", next_steps="Poll the carrier")
    [session] = list_sessions(shop)
    assert (session.title, session.status) == ("Poll the carrier", "interrupted")


@pytest.mark.parametrize("told_by", ["request", "hook"])
def test_two_conversations_on_one_server_share_nothing(shop, tools, told_by):
    def call(chat, tool, **arguments):
        if told_by == "request":
            return tools(tool, _meta={"threadId": chat}, **arguments)
        name = f"memkit_memory_{tool}"
        announce(shop.event_log, name, arguments, McpCaller(*[f"opencode:{chat}"] * 2))
        return tools(tool, **arguments)

    first = call("a", "session", task="Tax", next_steps=["Round"])["id"]
    added = call("b", "add", title="Carts expire")["id"]
    second = call("b", "session", next_steps=["Expire the carts"])["id"]
    assert shop.get(added).session == second != first
    steps = [call(chat, "session", action="show")["sessions"][0]["next_steps"] for chat in "ab"]
    assert steps == ["- Round", "- Expire the carts"]
    rules = [call(chat, "add", title=f"Rule {chat}", kind="rule")["proposal"] for chat in "ab"]
    assert rules[0] != rules[1]


def test_an_agent_can_propose_an_enforced_rule_and_cannot_loosen_it(run, shop, tools):
    scope = {"commands": "git push --force", "paths": ["src/*,v"], "enforce": "block"}
    rule = tools("add", title="Never force a push", kind="rule", **scope)
    assert shop.list() == []
    run.ok("approve", rule["proposal"], "--i-approve")
    for looser in ({"enforce": "remind"}, {"commands": ["git push -f"]}, {"paths": []}):
        assert tools("update", ref=rule["id"], **looser)["proposal"]
    kept = shop.get(rule["id"])
    assert (kept.commands, kept.paths, kept.enforce) == (["git push --force"], ["src/*,v"], "block")


def test_what_the_tools_give_is_recorded_and_rides_in_the_sessions_commit(shop, claude):
    id_ = shop.add("Carts expire after a day", "See cart.py").id
    claude.prompt("Add parcel tracking")
    claude.write("parcel.py")
    with server_within(actor="agent:claude-code") as tools:
        tools("context")
        tools("search", query="carts")
        tools("get", ref=id_)
    [session] = list_sessions(shop)
    told = [(row.moment, row.how) for row in told_in(shop, session.id) if row.entry == id_]
    assert told[-2:] == [("search", "named"), ("get", "fetched")]
    assert told[0][0] == "briefing"
    assert len(commits(shop)) == 1
    claude.send("session-end")
    assert shop.get(session.id).fields["told"] == {"fetched": [id_]}


def test_with_team_the_projects_folder_is_served_without_a_store(project):
    commit_files(project, {".memkit/note/port.md": "---\ntitle: Staging is on 8443\n---\n"})
    with server_process("--team") as tools:
        [hit] = tools("search", query="staging")["hits"]
        assert hit["from_team"]
        assert tools("get", ref=hit["id"])["entry"]["title"] == "Staging is on 8443"
