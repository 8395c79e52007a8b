import base64
import json
import random
import string
import textwrap

import pytest

from memkit.model import ids
from memkit.model.guards.secrets import Secret, find_secrets, redact
from tests.support.secrets import BASE62, fake_token, noise

HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"
UUID = "3f2b8c1e-9a4d-4e7b-b6c2-5d8f1a0e7c93"
KEY_LINES = textwrap.wrap(noise(200, BASE62 + "+/") + "==", 64)


def armour(edge, label="RSA"):
    return f"-----{edge} {label} PRIVATE " + "KEY-----"


def basic(login):
    return base64.b64encode(login.encode()).decode()


KEY_TEXT = "\n".join([armour("BEGIN"), *KEY_LINES, armour("END")])
TOKENS = [
    ("AWS access key", "AK" + "IA" + noise(16, UPPER)),
    ("GitHub token", fake_token()),
    ("GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "gl" + "pat-" + noise(20)),
    ("Slack token", "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24)),
    ("Stripe key", "sk" + "_live_" + noise(24)),
    ("Anthropic key", "sk" + "-ant-api03-" + noise(95)),
    ("OpenRouter key", "sk" + "-or-v1-" + noise(64, HEX)),
    ("OpenAI key", "sk" + "-" + noise(48)),
    ("OpenAI key", "sk" + "-proj-" + noise(60) + "_" + noise(40)),
    ("Google API key", "AI" + "za" + noise(35)),
    ("Google OAuth token", "GOC" + "SPX-" + noise(28)),
    ("npm token", "np" + "m_" + noise(36)),
    ("PyPI token", "py" + "pi-AgE" + noise(120)),
    ("Hugging Face token", "h" + "f_" + noise(34, string.ascii_letters)),
    ("SendGrid key", "S" + "G." + noise(22) + "." + noise(43)),
    ("Docker token", "dckr" + "_pat_" + noise(27)),
    ("DigitalOcean token", "do" + "p_v1_" + noise(64, HEX)),
    ("Shopify token", "shp" + "at_" + noise(32, HEX)),
    ("Groq key", "gs" + "k_" + noise(52)),
    ("Linear key", "lin" + "_api_" + noise(40)),
    ("Vault token", "hv" + "s." + noise(90)),
    ("age key", "AGE-SECRET" + "-KEY-1" + noise(58, UPPER)),
    ("JSON web token", "ey" + "J" + noise(30) + ".ey" + "J" + noise(50) + "." + noise(43)),
]
IN_CONTEXT = [
    ("Slack webhook", "https://hooks.slack.com/services/T01AB/B02CD/@@", noise(24)),
    ("Discord webhook", "https://discord.com/api/webhooks/4815162342/@@", noise(68)),
    ("Twilio key", "Twilio signs in with @@.", "S" + "K" + noise(32, HEX)),
    ("Azure key", "AccountName=shop;AccountKey=@@;EndpointSuffix=x", noise(86) + "=="),
    ("Azure signature", "https://files.test/a?sv=2024&sig=@@&sp=r", noise(43) + "%3D"),
    ("URL password", "postgres://shop:@@@db.test:5432/shop", "plum" + "tree7"),
    ("URL password", "redis://:@@@cache.test", noise(12)),
    ("URL password", "amqp://shop:@@@queue.test/jobs", "with" + "@sign"),
    ("GitHub token", "https://x-access-token:@@@git.test/a.git", fake_token()),
    ("GitHub token", "GITHUB_TOKEN=@@", fake_token()),
    ("authorization header", "curl -H 'Authorization: Bearer @@' api.test", noise(32)),
    ("authorization header", "authorization: token @@", noise(40, HEX)),
    ("authorization header", "Authorization: Basic @@", basic("shop:plumtree7")),
    ("password", "DB_PASSWORD=@@", noise(16)),
    ("password", "**Password:** `@@`", "Winter" + "2031!"),
    ("password", "The staging password is @@.", noise(14)),
    ("password", "Server=db;Uid=shop;Pwd=@@;", noise(18)),
    ("password", "login --password @@ --quiet", noise(16)),
    ("secret", "SECRET_KEY_BASE = @@", noise(40)),
    ("secret", '{"clientSecret": "@@"}', noise(32, HEX)),
    ("API key", "aws_secret_access_key = @@", noise(20) + "/+" + noise(18)),
    ("API key", 'title: "set api_key=\\"@@\\" first"', noise(24)),
    ("API key", "X-Api-Key: @@", UUID),
    ("API key", "https://api.test/v1?apikey=@@&page=2", noise(24)),
    ("token", "tags: [token=@@, b]", noise(32)),
    ("token", "İİİ token: @@", noise(32)),
    ("API key", "MAILGUN_KEY=@@", noise(32, HEX) + "-" + noise(8, HEX) + "-" + noise(8, HEX, 1)),
    ("API key", "APP_KEY=base64:@@", noise(43, BASE62 + "+/") + "="),
    ("token", "HEROKU_TOKEN=@@", UUID),
    ("secret", "client_secret: @@", noise(40, HEX)),
    ("password", "curl -sS -u admin:@@ https://ci.test/api", "plum" + "tree7"),
    ("password", "mysql -u root -p@@ shop", "plum" + "tree7"),
    ("password", "sshpass -p '@@' ssh deploy@host.test", noise(12)),
    ("password", "DB_PASSWORD=@@", "k}7;Xq(2,Rz" + "<9w#Tb"),
    ("password", "Log in as root with password @@ today.", "q7&Xz2" + "!Rw9#Tb"),
    ("URL password", "postgres://shop:@@@localhost/shop", noise(20)),
    ("private key", "client-key-data: @@", basic(KEY_TEXT)),
    ("API key", "The API key for staging is @@.", noise(32)),
    ("API key", "The API key for the weather service is `@@`", noise(32, HEX)),
    ("token", "Use @@ for the staging account.", "ne" + "wco_" + noise(40)),
    ("token", "Use @@ for the staging account.", "ne" + "wco_" + noise(40, HEX)),
    ("API key", "The API key:\n\n```text\n@@\n```", noise(32)),
    ("token", "## Access token\r\n\r\n    @@\r\n", noise(32, HEX)),
    ("password", "| user | password |\n|---|---|\n| qa | none |\n| admin | `@@` |", noise(14)),
    ("password", "user,password,role\nkim,@@,admin", noise(9)),
    ("API key", "env | API key (live)\n--- | ---\nprod | @@", noise(32, HEX)),
    ("password", "Log in with admin / @@", noise(14)),
    ("password", "The test account is qa1/@@.", noise(14)),
    ("password", "Sign in as admin / @@", "Winter" + "31!x42!"),
    ("password", "db.test:5432:shop:app:@@", "plum" + "tree7"),
    ("password", "echo '*:*:*:app:@@' >> .pg", noise(16)),
    ("password", "The prod password is @@.", "mango-ripple" + "-saddle-orbit"),
    ("password", "The password for the archive is @@", "mango-ripple" + "-saddle-42"),
    ("password", "BORG_PASSPHRASE='@@'", "mango ripple" + " saddle orbit"),
    ("Telegram token", "@@", "123456789:" + "AA" + noise(33)),
    ("Telegram token", "https://api.telegram.org/bot@@/getMe", "7204815162:" + "AA" + noise(33)),
    ("secret", "secret=@@&page=2", noise(5000)),
]
INNOCENT = [
    f"The commit that fixed the token:\n\n```\n{noise(40, HEX)}\n```",
    f"The public key:\n\n    {noise(44)}",
    "| Test | Pass |\n|---|---|\n| login | 2026-03-04T10:22:01Z |",
    f"| Object key | Password |\n|---|---|\n| {noise(32, HEX)} | ${{DB2_PASSWORD}} |",
    "Log in with Google / Auth0Provider, or sign in with SSO / OAuth2+PKCE.",
    "localhost:5432:shop:shop:shop_dev src/app.py:1204:17:error:unexpected-indent",
    "The password is auto-generated-on-first-boot. Passphrase: ask Sam or Kim",
    "existingPassword: shop-db-admin-password",
    "123456789:" + "AA" + "x" * 33,
    "",
    "token: <token>",
    "API_KEY=${API_KEY} PASSWORD=$DB2_PASSWORD",
    "password: '{{ vault_db2_password }}'",
    "api_key: your-key-here",
    "gh" + "p_" + "x" * 36,
    "sk" + "-ant-api03-your-key-goes-right-here-in-this-spot",
    "AK" + "IAIOSFODNN7EXAMPLE",
    "aws_secret_access_key = " + noise(30) + "EXAMPLEKEY",
    "postgres://user:password@db.test postgres://postgres:postgres@localhost",
    "https://shop:${DB_PASS}@db.test https://shop:****@db.test https://ci:$TOKEN@git.test",
    "mongodb://one.test:27017,user:password@two.test",
    "ssh://git@git.test:22/a.git https://site.test:8080/@sam",
    "Authorization: Bearer $TOKEN, or Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
    "Authorization: Basic " + basic("user:password"),
    "Authorization needs a basic understanding of bearer authentication.",
    f"The token bug was fixed in {noise(40, HEX)}; sha256: {noise(64, HEX)}",
    f"token: {UUID}",
    f"token: {ids.derived_id('a')}\nclaim_token: {ids.digest('a')}",
    f"next_page_token: {noise(32)}",
    "key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5" + noise(48),
    "password: $2b$12$" + noise(53),
    "token = get_token()",
    "secret = base64.b64decode(raw)",
    "api_key = settings.oauth2.s3ApiKey",
    "password = os.environ['DB2_PASSWORD']",
    "private_key: Ed25519PrivateKey",
    "secret: prod-eu1-db-credentials-v2",
    "private_key: ~/.ssh/id_ed25519",
    "The password is rotated monthly. Password: required. The secret is well-documented.",
    f"signing key: {noise(40, HEX).upper()}",
    f"secret: {noise(40, HEX)}",
    "postgres://shop:shop_dev@localhost:5432/shop redis://:letmein@127.0.0.1",
    'curl -u "$USER:$TOKEN" https://ci.test; mysql -u root -p shop; ssh -p2222 host',
    f"CACHE_KEY={noise(40, HEX)} PUBLIC_KEY={noise(44)}",
    f"The call toolu_01{noise(22)} failed with a bad token.",
    f"The key list is at https://docs.test/d/{noise(44)}/edit",
    "certificate-authority-data: " + basic("-----BEGIN CERTIFICATE-----\n" + noise(200)),
    "-----BEGIN CERTIFICATE-----\n" + "\n".join(textwrap.wrap(noise(256), 64)),
    "password: z.string().min(8).max(64),",
    "The token is made by getOAuth2AccessTokenForUser42.",
    "risk-" + noise(40, HEX),
    f"A key starts with {armour('BEGIN')} and ends with {armour('END')}.",
    f"{armour('BEGIN')}\n...\n{armour('END')}",
]
KEYS = [
    KEY_TEXT,
    "\r\n".join([armour("BEGIN", "OPENSSH"), *KEY_LINES, armour("END", "OPENSSH")]),
    "\\n".join([armour("BEGIN"), *KEY_LINES, armour("END")]),
    "\n> ".join([armour("BEGIN"), *KEY_LINES, armour("END")]),
    "\n  12\t".join([armour("BEGIN"), *KEY_LINES, armour("END")]),
    '\\n" +\n  "'.join([armour("BEGIN"), *KEY_LINES, armour("END")]),
    " ".join([armour("BEGIN"), *KEY_LINES, armour("END")]),
    "\n".join([armour("BEGIN"), "Proc-Type: 4,ENCRYPTED", "", *KEY_LINES, armour("END")]),
    "\n".join([armour("BEGIN"), *KEY_LINES]),
    "\\n".join([armour("BEGIN"), *KEY_LINES]),
    "\n".join([armour("BEGIN"), KEY_LINES[0][:24]]),
]


def found_in(text):
    return [(secret.kind, text[secret.start : secret.end]) for secret in find_secrets(text)]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_providers_token_is_found_wherever_it_stands(kind, token):
    for place in ["@@", "Use @@.", "[a, @@]", '"one\\n@@\\ntwo"', "https://a.test/?k=@@&b=1"]:
        assert found_in(place.replace("@@", token)) == [(kind, token)]


@pytest.mark.parametrize(("kind", "place", "value"), IN_CONTEXT, ids=[row[1] for row in IN_CONTEXT])
def test_only_the_value_is_found_and_redacted(kind, place, value):
    text = place.replace("@@", value)
    assert found_in(text) == [(kind, value)]
    assert redact(text) == place.replace("@@", "REDACTED-" + kind.lower().replace(" ", "-"))


@pytest.mark.parametrize("text", INNOCENT, ids=range(len(INNOCENT)))
def test_innocent_text_passes(text):
    assert found_in(text) == []
    assert redact(text) == text


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_a_private_key_goes_whole_and_takes_nothing_with_it(key):
    for place in ["Before\n@@\n\nAfter that.\n", 'title: "@@"\nkind: fact\n---\nBody\n']:
        assert redact(place.replace("@@", key)) == place.replace("@@", "REDACTED-private-key")


def test_secrets_come_in_order_with_their_lines():
    text = f"one\ntoken={noise(24)}\r\n\n{fake_token()}"
    assert find_secrets(text) == [Secret("token", 2, 10, 34), Secret("GitHub token", 4, 37, 77)]


def test_redaction_is_complete_and_keeps_json_valid():
    pieces = [token for _, token in TOKENS] + KEYS + INNOCENT
    pieces += [place.replace("@@", value) for _, place, value in IN_CONTEXT]
    chance = random.Random(1)
    for _ in range(300):
        parts = chance.sample(pieces, 4)
        clean = redact(json.dumps([chance.choice(["", " ", "\n", '"']).join(parts), *parts]))
        assert len(json.loads(clean)) == 5
        assert find_secrets(clean) == []


def test_a_list_of_keys_is_found_in_one_pass():
    keys = [noise(32, seed=seed) for seed in range(20)]
    assert found_in("Each is an API key: " + ", ".join(keys)) == [("API key", key) for key in keys]


def test_what_redaction_leaves_does_not_name_the_next_word_a_secret():
    text = f"{fake_token()} came with order {noise(22)}"
    assert redact(text) == f"REDACTED-github-token came with order {noise(22)}"


def test_nearly_every_random_value_is_taken_for_one():
    values = [noise(32, alphabet, seed) for alphabet in (BASE62, HEX) for seed in range(300)]
    assert sum(not find_secrets(f"api_key={value}") for value in values) <= 3
