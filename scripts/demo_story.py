"""A fortnight with memkit, on two machines. Wren and the shop are invented."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from scripts.demo_machine import Agent, Calendar, Machine

SHOP = {
    "prices.py": "VAT_PERCENT = 20\n",
    "AGENTS.md": "# Kite shop\n\nRun `make check` before a commit.\n",
}
HANDBOOK = {".memkit/rule/releases.md": "# No releases on Fridays\n\nNobody is on call.\n"}
NOTES = {
    "notes/lessons/cents.md": "# Keep prices in whole cents\n\nFloats lose a cent on big orders.\n",
    "notes/shipping.md": "# Shipping days\n\nParcels leave on Mondays.\n",
    "notes/fax.md": "---\ndate: 2019-04-01\n---\n# The string supplier takes orders by fax\n",
}
CORRECTION = "Never run `npm install`, use pnpm"
CUSTOMER = "Gusty Gifts"
LESSON = "Freeze the clock in tests"
RULE = "Never edit the generated catalogue"
SHORTCUT = "Skip slow tests"
LOGGER = "Log with the shop's logger"
PRINTS = {"forbid_code": "print($$$)", "in": ["*.py"], "bad": ["print(x)"], "good": ["log.info(x)"]}


class Story:
    """`seen` keeps what each named turn showed, and `narrate` is given the story as it goes."""

    def __init__(self, folder: Path, end: datetime, narrate: Callable[[str], None]) -> None:
        self.seen: dict[str, str] = {}
        self._narrate = narrate
        self._calendar = Calendar(end)
        self.laptop = Machine(folder / "laptop", self._calendar, "kite-shop")
        self.desktop = Machine(folder / "desktop", self._calendar, "kite-shop")
        self.remote = folder / "remote.git"

    def play(self) -> None:
        for machine in (self.laptop, self.desktop):
            machine.check_out(SHOP)
            # The address is never used, but it tells memkit that two checkouts are one project.
            machine.git("remote", "add", "origin", "https://example.com/wren/kite-shop.git")
        for day, chapter in (
            (1, self._move_in),
            (2, self._learn),
            (3, self._work_with_an_agent),
            (4, self._review),
            (5, self._correct_once),
            (8, self._park),
            (9, self._resume),
            (10, self._disagree),
            (11, self._join_a_team),
            (12, self._tidy_up),
            (13, self._purge),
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

    def _learn(self) -> None:
        """An old transcript holds a mistake that Wren corrected. It becomes a rule that blocks."""
        prompt = f"{CORRECTION}. Put the lock file back."
        Agent(self.laptop, "old").was_corrected("npm install flatpickr", prompt)
        self._type("learn", self.laptop, "learn")
        self._type("approve learned", self.laptop, f"approve '{CORRECTION}' --i-approve")
        self._type("enforce", self.laptop, f"edit '{CORRECTION}' --enforce block")
        self._type("try", self.laptop, 'why --command "cd site && npm install confetti"')

    def _work_with_an_agent(self) -> None:
        """The agent is briefed, is stopped from repeating the mistake, and asks for two rules."""
        self.laptop.memkit('job start spring-sale --goal "Take 15% off every kite"')
        agent = Agent(self.laptop, "first")
        self._show("briefing", "The agent is told:", agent.hook("SessionStart", source="startup"))
        agent.hook("UserPromptSubmit", prompt="Add the spring discount")
        marked = agent.hook("UserPromptSubmit", prompt="##decision: Discounts apply before tax")
        self._show("marked", "Wren's next prompt starts with ##decision:", marked)
        self._show("stopped", "It tries npm install confetti:", agent.run("npm install confetti"))
        self.seen["let through"] = agent.run("pnpm add confetti")
        with agent.tools() as call:
            why = "The sale's tests failed after midnight."
            call("memory_add", kind="lesson", title=LESSON, body=why, files=["prices.py"])
            call("memory_add", kind="rule", title=RULE, body="Change its template instead.")
            call("memory_add", kind="rule", title=SHORTCUT, body="They take a minute.")
            call("memory_session", action="update", next_steps="Discount the box kites")
        agent.edit("prices.py", "VAT_PERCENT = 20\nDISCOUNT_PERCENT = 15\n")
        agent.leave(input_tokens=100_000, output_tokens=20_000)

    def _review(self) -> None:
        """Wren sees what the agent was told, then takes one of its rules and turns one down."""
        self._type("told", self.laptop, "session show --told")
        self.seen["before review"] = self.laptop.memkit("context")
        self._type("proposals", self.laptop, "proposals")
        no = f'reject "{SHORTCUT}" --reason "they find real bugs"'
        self._type("reject", self.laptop, no)
        self._type("approve", self.laptop, f'approve "{RULE}" "{LESSON}" --i-approve')
        self._type("publish", self.laptop, "publish")

    def _correct_once(self) -> None:
        """Wren asks "can we use our logger here?" That becomes a check on edits and commits."""
        agent = Agent(self.laptop, "corrected")
        agent.hook("UserPromptSubmit", prompt="can we use our logger here?")
        with agent.tools() as call:
            rule = {"kind": "rule", "title": LOGGER, "body": "Use log.info.", "enforce": "block"}
            call("memory_add", **rule, checks=[PRINTS], cues=["add some debug output"])
        self._type("trial", self.laptop, f'diff "{LOGGER}"')
        self._type("approve check", self.laptop, f'approve "{LOGGER}" --i-approve')
        edit = {"file_path": str(self.laptop.folder / "cart.py"), "content": "print(total)\n"}
        denial = agent.hook("PreToolUse", tool_name="Write", tool_input=edit)
        self._show("edit stopped", "The agent tries to write print(total):", denial)
        agent.hook("SessionEnd")
        self.laptop.write({"cart.py": "print(total)\n"})
        self.laptop.git("add", "cart.py")
        shown = self.laptop.memkit("check --staged", status=2)
        self._show("commit stopped", "Wren stages it, and runs memkit check --staged:", shown)
        self.laptop.git("rm", "--force", "cart.py")
        self.laptop.memkit("publish")
        cue = '--cue "the kite tore on its first flight"'
        self.laptop.memkit(f'add "Refund damaged goods without a return" {cue}')
        self._type("cue", self.laptop, 'why --prompt "a customer says their kite tore in flight"')

    def _park(self) -> None:
        """The sale has to wait, so Wren parks it and sends the store to a remote."""
        self.laptop.git("init", "--bare", str(self.remote))
        self._type("park", self.laptop, 'job park spring-sale --reason "no box kites in stock"')
        self._type("first sync", self.laptop, "sync --remote ../../remote.git")

    def _resume(self) -> None:
        """On the desktop, the job goes on where it stopped."""
        self._type("clone", self.desktop, "clone ../../remote.git")
        self.desktop.memkit("setup claude-code --yes")
        self._type("resume", self.desktop, "resume spring-sale")
        self.desktop.memkit("cost add --model claude-haiku-4-5 --input 50000 --output 10000")
        self.desktop.memkit('session end --outcome pass --completed "Box kites are discounted"')
        self.desktop.memkit("job complete spring-sale")
        self._sync(self.desktop, self.laptop)
        self._type("cost", self.laptop, "cost spring-sale")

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

    def _join_a_team(self) -> None:
        """The team keeps its rules in a repository. Wren reads them beside the private ones."""
        self.laptop.at("handbook").check_out(HANDBOOK)
        self._type("join", self.laptop, "team join ../handbook")
        self._type("team search", self.laptop, 'search "when can we release?"')

    def _tidy_up(self) -> None:
        """Two lessons on one subject are shown together, and an unused note is archived."""
        twin = '"Keep all prices in whole cents" --body "Floats lose a cent on a big order."'
        self.laptop.memkit(f"add {twin} --kind lesson")
        self._type("consolidate", self.laptop, "consolidate")
        self._type("prune", self.laptop, "prune")

    def _purge(self) -> None:
        """A customer's name should never have been stored. It leaves both machines' history."""
        self.desktop.memkit(f'add "{CUSTOMER} pays late" --body "Ask for a deposit."')
        self._sync(self.desktop, self.laptop)
        self._type("purge", self.laptop, f'purge "{CUSTOMER}" --yes')
        self._type("follow", self.desktop, "sync --yes")

    def _look_back(self) -> None:
        """A new session knows all this, and leaves more to review. Wren looks at the week."""
        agent = Agent(self.laptop, "second")
        self._show("last briefing", "The agent is told:", agent.hook("SessionStart"))
        agent.hook("UserPromptSubmit", prompt="Plan the summer range")
        agent.run("npm install")
        with agent.tools() as call:
            why = "Two customers ordered a kite and had nothing to fly it with."
            call("memory_add", kind="rule", title="List the string with every kite", body=why)
            call("memory_add", title="Red kites sell first", body="They sold out in two days.")
            call("memory_session", action="update", next_steps="Choose the summer colours")
        agent.leave(input_tokens=40_000, output_tokens=2_000)
        self._sync(self.laptop, self.desktop)
        self._type("why", self.laptop, f"why '{CORRECTION}'")
        self._type("week", self.laptop, "status --since 7d")
