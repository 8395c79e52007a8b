import pytest

from tests.support.agent_client import Sitting, context_of
from tests.support.room import commit_files, write_files


@pytest.fixture
def known(shop):
    entries = {
        "Webhook retries need an idempotency key": "Else the customer is charged twice.",
        "Thumbnails are made by the worker": "The web process times out on large images.",
        "Staging mail goes to a sink": "Look at the sink to read it. Run the tests first.",
    }
    files = {
        f"memory/shop/lesson/{n}.md": f"# {t}\n\n{b}\n" for n, (t, b) in enumerate(entries.items())
    }
    commit_files(shop.path, files)


@pytest.mark.parametrize(
    "prompt",
    [
        "why is the customer charged twice?",
        "Yesterday support escalated something odd. Could you look into our webhook retry code, "
        "and see whether every call sends its idempotency key? Afterwards draft a postmortem.",
    ],
)
def test_a_prompt_brings_up_what_fits_once(known, claude, prompt):
    context = claude.prompt(prompt)
    assert context.count("\n- ") == 1
    assert "Else the customer is charged twice" in context
    claude.send("stop")
    assert claude.prompt(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "go on",
        "ok, now the other one",
        "Add a dark theme to the customer page",
        "update the changelog",
    ],
)
def test_nothing_is_said_when_nothing_fits(known, claude, prompt):
    assert claude.send("prompt", prompt=prompt) == {}


def test_a_near_miss_is_named_once_and_may_still_be_told(known, claude):
    assert "Thumbnails are made by the worker\n" in claude.prompt("worker")
    claude.send("stop")
    assert claude.prompt("worker") == ""
    assert "times out" in claude.prompt("the worker makes no thumbnails")


def test_three_at_most_and_the_others_next_time(shop, claude):
    for word in ("euro", "yen", "peso", "rand"):
        shop.add(f"Currency rounding in {word}", "")
    first, second = (claude.prompt("check currency rounding") for _ in range(2))
    assert (first.count("\n- "), second.count("\n- ")) == (4, 1)
    assert "Perhaps also" in first.splitlines()[-3]
    assert "Perhaps" not in second


def test_what_the_briefing_showed_is_not_repeated_but_another_session_gets_it(
    run, known, project, claude
):
    claude.start()
    assert claude.prompt("webhook retries") == ""
    assert "idempotency" in Sitting(run, project, "s2").prompt("webhook retries")


def test_after_compaction_an_entry_can_come_again(known, claude):
    assert claude.prompt("webhook retries")
    claude.send("pre-compact")
    assert claude.prompt("webhook retries")


def test_other_projects_and_waiting_rules_stay_out(shop, claude, open_store):
    shop.add("Webhook retries in the blog", "", project="blog")
    assert open_store(actor="agent:scout").add("Webhook retries are off", kind="rule").proposal
    assert claude.prompt("webhook retries") == ""


def test_editing_a_file_brings_up_its_lessons_once(shop, project, claude):
    write_files(project, {"tax/rates.py": "old\n"})
    shop.add("Rates are per mille", "Not per cent.", kind="lesson", files=["tax/rates.py"])

    def edit(path):
        return claude.send("before-tool", tool_name="Edit", tool_input={"file_path": path})

    assert edit("tax/other.py") == {}
    context = context_of(edit("tax/rates.py"))
    assert "about tax/rates.py" in context
    assert "[lesson] Rates are per mille: Not per cent." in context
    assert edit("tax/rates.py") == {}


def test_what_a_subagent_was_shown_is_still_new_to_its_parent(known, claude):
    assert claude.send("prompt", prompt="webhook retries", agent_id="a1")
    assert claude.prompt("webhook retries")
