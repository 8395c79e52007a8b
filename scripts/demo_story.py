"""A fortnight with memkit, on two machines. Wren and the three projects are invented."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from scripts.demo_machine import Agent, Calendar, Machine

PROJECTS = {
    "kite-shop": {
        "prices.py": "VAT_PERCENT = 20\n",
        "AGENTS.md": "# Kite shop\n\nRun `make check` before a commit.\n",
    },
    "snail-race": {"laps.py": "LAPS = 1\n"},
    "cloud-census": {"count.py": "CLOUDS = 0\n"},
}
NOTES = {
    "notes/lessons/cents.md": "# Keep prices in whole cents\n\nFloats lose a cent on big orders.\n",
    "notes/shipping.md": "# Shipping days\n\nParcels leave on Mondays.\n",
    "notes/fax.md": "---\ndate: 2019-04-01\n---\n# The string supplier takes orders by fax\n",
}
LESSON = "Freeze the clock in tests"
RULE = "Never edit the generated catalogue"
SHORTCUT = "Skip slow tests"


class Story:
    """`seen` keeps what each named turn showed, and `narrate` is given the story as it goes."""

    def __init__(self, folder: Path, end: datetime, narrate: Callable[[str], None]) -> None:
        self.seen: dict[str, str] = {}
        self._narrate = narrate
        self._calendar = Calendar(end)
        self.laptop = Machine(folder / "laptop", self._calendar, "kite-shop")
        self.desktop = Machine(folder / "desktop", self._calendar, "kite-shop")

    def play(self) -> None:
        for machine in (self.laptop, self.desktop):
            machine.at("").set_up(PROJECTS)
        for day, chapter in (
            (1, self._move_in),
            (2, self._work_with_an_agent),
            (3, self._review),
            (4, self._park),
            (6, self._resume),
            (8, self._disagree),
            (10, self._make_a_rule),
            (12, self._tidy_up),
            (13, self._count_the_cost),
            (14, self._look_back),
        ):
            self._calendar.turn_to(day)
            self._narrate(f"\nDay {day}. {chapter.__doc__}")
            chapter()

    def _show(self, turn: str, heading: str, shown: str) -> None:
        self.seen[turn] = shown
        self._narrate(f"\n  {heading}")
        for line in shown.splitlines():
            self._narrate(f"    {line}".rstrip())

    def _type(self, turn: str, machine: Machine, line: str) -> None:
        prompt = f"{machine.home.name}:{machine.project}$ memkit {line}"
        self._show(turn, prompt, machine.memkit(line))

    def _sync(self, *machines: Machine) -> None:
        for machine in machines:
            machine.memkit("sync")

    def _move_in(self) -> None:
        """Wren connects an agent, and brings some old notes."""
        self.laptop.at("").write(NOTES)
        self._type("setup", self.laptop, "setup claude-code --yes")
        self._type("import", self.laptop, "import ../notes")
        self.seen["doctor"] = self.laptop.memkit("doctor")

    def _work_with_an_agent(self) -> None:
        """The agent starts with a briefing, learns a lesson and asks for two rules."""
        self.laptop.memkit('job start spring-sale --goal "Take 15% off every kite"')
        agent = Agent(self.laptop, "first")
        self._show("briefing", "The agent is told:", agent.hook("SessionStart", source="startup"))
        prompt = "Add the spring discount\n##decision: Discounts apply before tax"
        marked = agent.hook("UserPromptSubmit", prompt=prompt)
        self._show("marked", "A line of Wren's prompt starts with ##decision:", marked)
        with agent.tools() as call:
            why = "The sale's tests failed after midnight."
            call("memory_add", kind="lesson", title=LESSON, body=why, files=["prices.py"])
            call("memory_add", kind="rule", title=RULE, body="Change its template instead.")
            call("memory_add", kind="rule", title=SHORTCUT, body="They take a minute.")
            call("memory_session", action="update", next_steps="Discount the box kites")
        agent.edit("prices.py", "VAT_PERCENT = 20\nDISCOUNT_PERCENT = 15\n")
        agent.leave(input_tokens=100_000, output_tokens=20_000)

    def _review(self) -> None:
        """The rules have waited for Wren, who takes one and turns one down."""
        self.seen["before review"] = self.laptop.memkit("context")
        self._type("proposals", self.laptop, "proposals")
        no = f'reject "{SHORTCUT}" --reason "they find real bugs"'
        self._type("reject", self.laptop, no)
        self._type("approve", self.laptop, f'approve "{RULE}" "{LESSON}" --i-approve')

    def _park(self) -> None:
        """The sale has to wait, so Wren parks it and sends the store to a remote."""
        remote = self.laptop.home.parent / "remote.git"
        self.laptop.git("init", "--bare", str(remote))
        self._type("park", self.laptop, 'job park spring-sale --reason "no box kites in stock"')
        self._type("first sync", self.laptop, "sync --remote ../../remote.git")

    def _resume(self) -> None:
        """On the desktop, the job goes on where it stopped."""
        self._type("clone", self.desktop, "clone ../../remote.git")
        self.desktop.memkit("setup claude-code --yes")
        self._type("resume", self.desktop, "resume spring-sale")
        self.desktop.memkit("cost add --model claude-haiku-4-5 --input 50000 --output 10000")
        self.desktop.memkit('session end --outcome pass --completed "Box kites are discounted"')
        self._type("complete", self.desktop, "job complete spring-sale")
        self._sync(self.desktop, self.laptop)

    def _disagree(self) -> None:
        """Both machines change one line. Sync finishes, and the clash becomes a proposal."""
        self.desktop.memkit('edit "Shipping days" --body "Parcels leave on Tuesdays."')
        self.laptop.memkit('edit "Shipping days" --body "Parcels leave on Fridays."')
        self._sync(self.desktop)
        self._type("conflict", self.laptop, "sync")
        self.seen["during conflict"] = self.laptop.memkit('show "Shipping days"')
        self._sync(self.desktop)
        other = '"Other version of: Shipping days"'
        self._type("other version", self.desktop, f"diff {other}")
        self._type("settle", self.desktop, f"approve {other} --i-approve")
        self._sync(self.desktop, self.laptop)
        self.seen["after conflict"] = self.laptop.memkit('show "Shipping days"')

    def _make_a_rule(self) -> None:
        """The same lesson has turned up in all three projects, and earns a rule."""
        for machine in (self.laptop.at("snail-race"), self.desktop.at("cloud-census")):
            machine.memkit(f'add "{LESSON}" --kind lesson --body "Tests failed after midnight."')
        self._sync(self.desktop, self.laptop)
        self._type("promote", self.laptop, "promote")
        self._type("approve rule", self.laptop, f'approve "{LESSON}" --i-approve')
        self._type("publish", self.laptop, "publish --with-global")

    def _tidy_up(self) -> None:
        """A duplicate is merged, and a note that nobody has needed is archived."""
        twin = '"Keep all prices in whole cents" --body "Floats lose a cent on a big order."'
        self._type("duplicate", self.laptop, f"add {twin} --kind lesson")
        self._type("consolidate", self.laptop, "consolidate")
        self._type("prune", self.laptop, "prune")

    def _count_the_cost(self) -> None:
        """What did the sale cost, on both machines?"""
        self._type("cost", self.laptop, "cost spring-sale")
        self.laptop.memkit("config budgets.session 0.5")

    def _look_back(self) -> None:
        """A new session knows all this, and leaves more to review. Plain git tells the story."""
        agent = Agent(self.laptop, "second")
        self._show("last briefing", "The agent is told:", agent.hook("SessionStart"))
        agent.hook("UserPromptSubmit", prompt="Plan the summer range")
        with agent.tools() as call:
            why = "Two customers ordered a kite and had nothing to fly it with."
            call("memory_add", kind="rule", title="List the string with every kite", body=why)
            call("memory_add", title="Red kites sell first", body="They sold out in two days.")
            call("memory_session", action="update", next_steps="Choose the summer colours")
        agent.leave(input_tokens=40_000, output_tokens=2_000)
        self._sync(self.laptop, self.desktop)
        log = self.laptop.at(".memkit").git("log", "--format=%as %s", "memory/")
        self._show("history", "laptop:.memkit$ git log --format='%as %s' memory/", log)
        self._type("status", self.laptop, "status")
