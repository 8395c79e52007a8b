"""What happens in the example store. The projects, their troubles and their costs are invented."""

from memkit.memory.settings import set_setting
from memkit.proposals.decide import approve, reject
from memkit.proposals.unreviewed import mark_reviewed
from memkit.work.costs.add import add_cost
from memkit.work.job_changes import complete_job, park_job, start_job
from memkit.work.session_changes import end_session, start_session

BAKERY, POST, TIDES = "moon-bakery", "owl-post", "tide-clock"
CLAUDE, CODEX = "claude-code", "codex"

PROJECT_FILES = {
    BAKERY: {"ovens/schedule.py": "SLOT_MINUTES = 20\nOVENS = 3\n"},
    POST: {"flights/retry.py": "ATTEMPTS = 3\n"},
    TIDES: {"tables/load.py": "STATIONS = 12\n"},
}

_RETRIES = """\
Retry a failed delivery three times, one minute apart.
Give each letter an idempotency key, so that none arrives twice.

After the last try, return the letter to its sender."""

_MIGRATIONS = """\
Run `make migrate` against an empty copy of the database before you merge.

- Add a column in one release, and drop the old one in the next.
- Build indexes inside the migration that needs them.
- Never edit a migration that has shipped."""

_MIGRATIONS_WHY = """\
## Problem
Building an index inside a migration locks the orders table, and the shop cannot take orders.

## Evidence
Migration `0042` held its lock for 94 seconds on the staging copy. Built concurrently, \
the same index blocked no write."""

_DOUBLE_BOOKING = """\
## Symptom

Two trays were booked into oven 2 for the same slot, about once in 500 orders.

## Root cause

`reserve_slot` read the free slots and wrote its booking in separate transactions.

## Resolution

Take the row lock first:

```sql
SELECT id FROM slots WHERE oven = $1 AND starts = $2 FOR UPDATE;
```

## Prevention

A unique index on `(oven, starts)` now turns any such race into an error."""

# Days ago, project, agent (or the person), kind, title, text, tags.
_LEARNED = [
    (13, BAKERY, None, "decision", "Keep orders in SQLite", "One shop, one file.", "db"),
    (13, POST, None, "architecture", "Letters pass through one queue for each roost",
     "The sorter writes to a roost's queue, and owls only read from their own.", "queues"),
    (12, TIDES, CODEX, "lesson", "Station tables are in local time",
     "The harbour files have no zone. Convert with the station's own, then store.", "time"),
    (11, BAKERY, CLAUDE, "pattern", "Prices are whole crumbs, never floats",
     "Keep money as integers, and round once, on the receipt.", "money"),
    (10, POST, CODEX, "failure", "The flight tests hang when the fake clock is left running",
     "Stop the clock in teardown, or the next test waits for dawn.", "testing, time"),
    (8, TIDES, CLAUDE, "decision", "Draw the tide curve as SVG on the server",
     "The harbour kiosks run no JavaScript, and a day has only 144 points.", "charts"),
    (7, BAKERY, CODEX, "note", "Staging restarts every night at 02:00",
     "Long load tests must end before then, or start after 02:10.", "staging"),
    (5, POST, CLAUDE, "lesson", "Weigh a parcel before choosing its owl",
     "Routing assumes 300 g unless it is told, and the small owls turn back.", "routing"),
    (2, TIDES, CODEX, "failure", "Spring tides overflow the chart's axis",
     "The axis was fixed at 5 m. Take its top from the month's highest tide.", "charts"),
    (1, POST, CLAUDE, "lesson", "Addresses may hold emoji",
     "Count a label's width in cells, not characters: `wcswidth`, not `len`.", "labels"),
    (0, BAKERY, CODEX, "note", "The flour supplier's API allows 60 calls a minute",
     "Beyond that it answers 200 with an empty list, not 429.", "suppliers"),
]  # fmt: skip

_MODELS = {CLAUDE: "example-large", CODEX: "example-small"}
_GOALS = {
    "oven-booking": "No two trays in one slot.",
    "move-to-postgres": "Orders, ovens and the till on one database.",
    "storm-delivery": "Letters get through in bad weather.",
    "parcel-labels": "Labels that fit any address.",
    "kiosk-chart": "A day's tides on the harbour kiosks.",
    "moon-phases": "Show the moon beside the curve.",
}
_INDEXES_LEFT = {
    "completed": ["Copied the orders table", "Timed migration `0042` on staging"],
    "in_progress": ["Splitting `0042` in two"],
    "next_steps": ["Build the index concurrently", "Point the till at the new database"],
}
# Days ago, project, agent, job, title, dollars, and the hand-off if it was interrupted.
_SESSIONS = [
    (12, TIDES, CODEX, "kiosk-chart", "Load the station tables", 2.14),
    (11, BAKERY, CLAUDE, "oven-booking", "Write a load test for the ovens", 4.87),
    (10, POST, CODEX, "storm-delivery", "Find out why the flight tests hang", 1.62),
    (10, BAKERY, CLAUDE, "oven-booking", "Reproduce the double booking", 3.95),
    (9, BAKERY, CLAUDE, "oven-booking", "Lock the slot before booking it", 6.41),
    (8, TIDES, CLAUDE, "kiosk-chart", "Draw the tide curve", 5.28),
    (8, BAKERY, CODEX, "move-to-postgres", "Port the schema", 3.73),
    (7, BAKERY, CODEX, "move-to-postgres", "Run the load test on staging", 2.56),
    (6, TIDES, CODEX, "moon-phases", "Compare three almanacs", 1.09),
    (5, POST, CLAUDE, "storm-delivery", "Route parcels by weight", 4.32),
    (3, BAKERY, CLAUDE, "move-to-postgres", "Copy the customers across", 5.66),
    (2, TIDES, CODEX, "kiosk-chart", "Scale the axis to the month", 1.48),
    (2, POST, CODEX, "storm-delivery", "Replay the storm's logs", 2.91),
    (1, POST, CLAUDE, "parcel-labels", "Measure labels in cells", 3.37),
    (0, BAKERY, CLAUDE, "move-to-postgres", "Move the orders table", 4.18, _INDEXES_LEFT),
]
_STOPS = [
    (9, BAKERY, complete_job, "oven-booking", None),
    (6, TIDES, park_job, "moon-phases", "Waiting for next year's almanac"),
    (2, TIDES, complete_job, "kiosk-chart", None),
]


def tell(stage):
    scenes = {
        13: _ground_rules,
        9: _double_booking,
        6: _first_decisions,
        3: _weekly_review,
        1: _conflict,
        0: _todays_proposals,
    }
    for day in range(13, -1, -1):
        stage.begin_day(day)
        sessions = [session[1:] for session in _SESSIONS if session[0] == day]
        for project, agent, job, title, *_ in sessions:
            with stage.acting(project, agent) as store:
                start_job(store, job, goal=_GOALS[job])
                start_session(store, title, job=job)
        for _, project, agent, kind, title, text, tags in (e for e in _LEARNED if e[0] == day):
            with stage.acting(project, agent) as store:
                store.add(title, text, kind=kind, tags=tags.split(", "))
        if day in scenes:
            scenes[day](stage)
        for project, agent, _, title, *ending in sessions:
            _end_session(stage, project, agent, title, *ending)
        for _, project, change, name, reason in (stop for stop in _STOPS if stop[0] == day):
            with stage.acting(project) as store:
                change(store, name, reason=reason)


def _end_session(stage, project, agent, title, usd, left=None):
    with stage.acting(project, agent) as store:
        tokens = {"input": round(usd * 90_000), "output": round(usd * 21_000)}
        add_cost(store, **tokens, model=_MODELS[agent], usd=usd)
        notes = left or {"outcome": "pass", "completed": [title, "Ran the tests"]}
        end_session(store, interrupted=bool(left), **notes)


def _ground_rules(stage):
    with stage.acting(BAKERY) as store:
        set_setting(store, "budgets.day", 8)
        set_setting(store, "budgets.month", 120)
        store.add("Change the schema safely", _MIGRATIONS, kind="rule", tags=["db"])
        store.add(
            "Say what you did not test",
            "End each piece of work with what was checked, and what was not.",
            kind="preference",
            project="global",
            fields={"pinned": True},
        )
    with stage.acting(POST) as store:
        store.add("Retry failed deliveries", _RETRIES, kind="pattern", files=["flights/retry.py"])


def _double_booking(stage):
    with stage.acting(BAKERY, CLAUDE) as store:
        failure = store.add(
            "Two orders can book the same oven slot",
            _DOUBLE_BOOKING,
            kind="failure",
            severity="critical",
            tags=["db", "ovens"],
            files=["ovens/schedule.py"],
            fields={"applies_when": "code reads a slot and then writes to it"},
            reason="Found by the load test",
        )
    with stage.acting(BAKERY) as store:
        store.add(
            "Move orders to Postgres",
            "The ovens and the till now write at once, and that needs row locks.",
            kind="decision",
            tags=["db"],
            fields={"supersedes": "Keep orders in SQLite", "related": failure.id},
        )


def _first_decisions(stage):
    with stage.acting(TIDES, CODEX) as store:
        good = store.add("Store every time in UTC", "Convert at the edges.", kind="rule")
    with stage.acting(POST, CLAUDE) as store:
        poor = store.add("Rerun a red test once", "Most failures are the weather.", kind="rule")
    with stage.acting(BAKERY) as store:
        approve(store, good.proposal)
        reject(store, poor.proposal, "A flaky test is a bug: mend it, or report it")
    with stage.acting(BAKERY, CODEX) as store:
        store.seen("Two orders can book the same oven slot")


def _weekly_review(stage):
    with stage.acting(BAKERY) as store:
        mark_reviewed(store, [entry.id for entry in store.list(all_projects=True, unreviewed=True)])
    stage.commit(BAKERY, {"ovens/schedule.py": "SLOT_MINUTES = 15\nOVENS = 4\nPREHEAT = 10\n"})


def _conflict(stage):
    title = "Retry failed deliveries"
    with stage.acting(POST, CODEX) as store:
        store.edit(
            title,
            body=_RETRIES.replace("three times, one minute apart", "five times, doubling the wait"),
            reason="In the storm all three tries fell in one gust, and 41 letters came back.",
        )
    with stage.acting(POST) as store:
        body = _RETRIES.replace("three times, one minute", "twice, ten minutes")
        store.edit(title, body=body, reason="The owls need the rest")


def _todays_proposals(stage):
    with stage.acting(BAKERY, CLAUDE) as store:
        body = _MIGRATIONS.replace("an empty", "last night's")
        body = body.replace("inside", "concurrently, before")
        store.edit("Change the schema safely", body=body, tags=["locks"], reason=_MIGRATIONS_WHY)
    with stage.acting(TIDES, CLAUDE) as store, store.transaction("add", propose=True) as tx:
        tx.subject = "Write down how a new station is added"
        tx.reason = "I worked this out twice this week, and got the datum wrong the first time."
        tx.create(
            {"title": "Add a tide station", "kind": "skill"},
            "1. Put its table in `tables/`.\n2. Set its zone and datum.\n3. Run `make check`.",
        )
        tx.create(
            {"title": "Heights are above chart datum", "kind": "rule"},
            "Never mix them with heights above mean sea level.",
        )
