import pytest

from memkit.web.app import ACTIONS, PAGES
from tests.support.web import Client


@pytest.fixture
def proposal(agent):
    return agent.add("Squash before merging", "One commit a change.", kind="rule").proposal


def test_no_page_is_served_without_the_token(server, proposal):
    stranger = Client(server.address)
    for path in [*PAGES, "/?token=", "/?token=guess", "/?token=%C3%A9"]:
        reply = stranger.get(path.format(id=proposal))
        assert (reply.status, "Squash" in reply.html) == (403, False), path
        assert "set-cookie" not in reply.headers
    assert "Squash" in stranger.enter().get("/").html


def test_the_token_works_once(server):
    first, second = Client(server.address), Client(server.address)
    cookie = first.request("GET", first.opening).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert first.opening.partition("=")[2] not in cookie
    reply = second.get(second.opening)
    assert (reply.status, "used already" in reply.html) == (403, True)


def test_no_answer_gives_a_stranger_the_secret_path(server, client):
    stranger = Client(server.address)
    for path in ("/", "/memory", "/nowhere", "/static", "/static/none", client.opening):
        assert client.root[1:] not in str(stranger.request("GET", path)), path


def test_neither_the_path_nor_the_cookie_is_enough_alone(client):
    assert client.request("GET", "/", Cookie=None).status == 403
    client.root = ""
    assert client.request("GET", "/").status == 403


def test_another_servers_cookie_is_worth_nothing(client, serve):
    other = Client(serve().address).enter()
    other.cookie = client.cookie.replace(client.root[1:], other.root[1:])
    assert other.get("/").status == 403


def test_another_host_name_is_refused_and_does_not_spend_the_token(server):
    client = Client(server.address)
    foreign = f"rebound.invalid:{client.port}"
    assert client.request("GET", client.opening, Host=foreign).status == 403
    assert client.enter().request("GET", "/memory", Host=foreign).status == 403
    assert client.request("GET", "/memory", Host=f"localhost:{client.port}").status == 200


def test_a_change_needs_the_cookie_the_origin_and_the_forms_token(client, store, proposal):
    path, fields = client.get("/").form("/approve")
    before = store.repository.main()
    attempts = [
        (fields, {"Cookie": None}),
        (fields, {"Origin": None}),
        (fields, {"Origin": "null"}),
        (fields, {"Origin": "https://elsewhere.invalid"}),
        (fields, {"Origin": f"{client.origin}0"}),
        (fields, {"Sec_Fetch_Site": "same-site"}),
        (fields | {"csrf": "guess"}, {}),
        (fields | {"csrf": []}, {}),
    ]
    for form, headers in attempts:
        assert client.request("POST", path, form, **headers).status == 403, headers
    assert store.repository.main() == before
    assert client.request("POST", path, fields).status == 303
    assert store.repository.main() != before


def test_every_action_checks_the_forms_token_and_none_answers_a_get(client, store, proposal):
    entry = store.add("Tea at four", "Oolong.")
    for action in ACTIONS:
        for id_ in (proposal, entry.id, entry.commit):
            path = action.format(id=id_)
            assert client.request("POST", path, {"reason": "no"}).status == 403, path
            assert client.request("GET", path).status == 405 or action in PAGES, path
    assert store.repository.main() == entry.commit


def test_started_by_an_agent_it_is_read_only(serve, store, proposal):
    entry = store.add("Tea at four", "Oolong.")
    client = Client(serve(actor="agent:scout").address).enter()
    for path in ("/", f"/entry/{entry.id}", f"/commit/{entry.commit}"):
        page = client.get(path)
        assert "Read-only" in page.html
        assert not any(f'data-key="{key}"' in page.html for key in "aerxz")
    _, fields = client.get("/").form("/approve")
    for action in ACTIONS:
        reply = client.request("POST", action.format(id=entry.id), fields)
        assert (reply.status, "Only a person" in reply.html) == (403, True), action
    assert store.repository.main() == entry.commit


@pytest.mark.parametrize("path", ["/", "/nowhere", "/entry/nothing", "/static/keys.js"])
def test_every_answer_forbids_foreign_content_and_framing(client, path):
    policy = client.get(path).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
