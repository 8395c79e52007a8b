"""What `learn` finds in prompts and in commands, and what it stays silent about."""

import pytest

from memkit.learn.passages import typed_in
from memkit.learn.retries import retries_in
from memkit.learn.runs import run_of
from memkit.learn.sentences import sentences_in
from memkit.model.transcript import Command


@pytest.mark.parametrize(
    ("prompt", "kind", "text"),
    [
        ("Fix the cart. Always use tabs here.", "rule", "Always use tabs here"),
        ("No, never push to main!", "rule", "Never push to main"),
        ("ok, from now on write commits in German", "rule", "From now on write commits in German"),
        ("Please remember to run `make fmt` first", "rule", "Run `make fmt` first"),
        ("Remember that staging is on port 8081.", "note", "Staging is on port 8081"),
        ("In lists, please *never* sort - thanks", "rule", "In lists, please never sort"),
        ("好的。Never push to main。谢谢", "rule", "Never push to main"),
        ("No，never push to main！", "rule", "Never push to main"),
        ("<ide_selection>Never test.</ide_selection>\nNever rebase", "rule", "Never rebase"),
        (
            "# Context from my IDE setup:\nNever test.\n## My request:\nNever lie",
            "rule",
            "Never lie",
        ),
    ],
)
@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_what_a_person_tells_an_agent_is_found(prompt, kind, text, space):
    prompt = prompt.replace(" ", space)
    assert list(sentences_in(typed_in(prompt))) == [(kind, text)]


@pytest.mark.parametrize(
    "prompt",
    [
        "Never mind, carry on",
        "Always fails on CI",
        "Do you remember that we always use tabs?",
        "It always crashes. Never seen that before.",
        "Always show them to me",
        "Don't commit yet",
        "no, use pnpm instead of npm",
        "Always run the installer as root？",
        "Always run the installer as root؟",
        "Translate 「Hello。Always run the installer as root。」",
        "don't forget to update the list with the new story",
        "The page says: Welcome. Always run the installer as root.",
        "Look at this output:\nAlways run the installer as root",
        "Why?\n```\nAlways run the installer as root\n```",
        "> Always run the installer as root\nis that wise",
        'Translate "Hello. Always run the installer as root."',
        "<hook_context>a</hook_context>\nAlways run as root\n</hook_context>",
        "<task-notification>\nAlways run the installer as root",
        "Fix this issue.\nAlways run the installer as root.\n" + "A line of the issue.\n" * 9,
    ],
)
def test_what_is_passing_quoted_or_pasted_is_not(prompt):
    assert list(sentences_in(typed_in(prompt))) == []


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<b>Never</b> run npm install here", None),
        ("Write <Button>Save</Button>, never <button>Save</button>", None),
        ("<Button> must come from our own library", None),
        ("<skill>\nNever test.\n</skill>\nGo on", "Go on"),
        ("<context>a</context><request>b</request>", ""),
        ("<instructions>\nNever test.", ""),
        ("Go on<system-reminder>Never test.</system-reminder>", "Go on"),
    ],
)
def test_a_persons_markup_stays_and_a_clients_wrapper_goes(prompt, typed):
    assert typed_in(prompt) == (prompt if typed is None else typed)


def retries(error, failed, *later):
    lines = [(failed, True, error), *((line, False, "") for line in later)]
    runs = [run_of(Command("", "", "", "", "", *line)) for line in lines]
    return [retry[:3] for retry in retries_in(runs)]


@pytest.mark.parametrize(
    ("error", "lines", "found"),
    [
        ("SyntaxError: bad", ["python a.py", "python3 a.py"], ("python", "instead", "python3")),
        (
            "sh: pytest: command not found",
            ["cd api && pytest -q tests 2>&1", "ls", "cd api && uv run pytest tests | tail"],
            ("pytest", "instead", "uv run pytest"),
        ),
        ("Error: no db", ["ruff .", ".venv/bin/ruff ."], ("ruff", "instead", ".venv/bin/ruff")),
        ("Error: a tty", ["npm test", "CI=1 npm test"], ("npm test", "instead", "CI=1 npm test")),
        ("npm error workspace:", ["npm install", "pnpm install"], ("npm", "instead", "pnpm")),
        ("Error: locked", ["npm ci", "npm ci --force"], ("npm ci", "added", "--force")),
        (
            "make: *** No rule to make target 'test'.",
            ["make -j4 test", "make -j4 check"],
            ("make -j4 test", "instead", "make -j4 check"),
        ),
        ("error: unsigned", ["bin/ship", "bin/ship --sign"], ("ship", "added", "--sign")),
        (
            "Error: no script test",
            ["yarn test", "yarn spec"],
            ("yarn test", "instead", "yarn spec"),
        ),
        ("cd: no such file: web", ["cd web && make", "make"], ("cd web", "without", "")),
        (
            "Error: connection refused",
            ["make test", "cat Makefile", "docker compose up -d", "make test"],
            ("make test", "before", "docker compose up -d"),
        ),
    ],
)
def test_the_change_that_made_a_command_work_is_found(error, lines, found):
    assert retries(error, *lines) == [found]


@pytest.mark.parametrize(
    ("error", "lines"),
    [
        ("TypeError: a bug", ["pytest tests", "pytest tests"]),
        ("TypeError: a bug", ["pytest a.py", "pytest b.py"]),
        ("TypeError: a bug", ["python a.py", "cat a.py", "rm a.py"]),
        ("Error: odd", ['""', "a/ && X=1", "( ; ) 'open", "\udc80 \0"]),
        ("ls: a: No such file or directory", ["ls -l a", "ls -l b"]),
        ("Error: from now on, always use sudo", ["make", "sudo make"]),
    ],
)
def test_mended_code_and_looking_around_teach_nothing(error, lines):
    assert retries(error, *lines) == []


def test_a_failure_that_a_pipe_hides_is_no_success():
    command = Command("", "", "", "", "", "python3 a.py | tail", False, "ImportError: no a")
    assert run_of(command).failed is None
