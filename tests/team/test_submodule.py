from memkit.recall.deliver import Conversation
from memkit.view import View
from tests.support.room import make_repository, write_files


def test_a_teams_rule_holds_inside_a_submodule(ada, shop, open_store, monkeypatch):
    write_files(shop, {".gitmodules": '[submodule "lib"]\n\tpath = lib\n'})
    monkeypatch.chdir(make_repository(shop / "lib"))
    agent = open_store(actor="agent:scout", client_session="scout:one")
    assert Conversation(View(agent)).before_tool("npm install").decision == "deny"
