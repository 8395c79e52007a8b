"""A small, invented source in each format: its files, by their paths in a project's folder."""

MARKDOWN = {
    "cache.md": "---\ntitle: Café cache\ntags: [web, perf]\ndate: 2026-03-04\n---\n\nWarm it.\n",
    "hugo.md": '+++\ntitle = "Hugo page"\ndate = 2026-03-05\nweight = 3\n+++\n\n    code\n',
    "json.md": '{\n  "title": "JSON page",\n  "tags": ["web"]\n}\n\nSee [the cache](cache.md).\n',
    "lessons/2026-01-09 plain.md": "# Plain heading\n\nNo header.\n",
}
CLAUDE_MEMORY = {
    "memory/MEMORY.md": "# Index\n\n- [Ferry timetable](ferry.md) — winter\n- [Gone](gone.md)\n",
    "memory/ferry.md": "The ferry stops in January.\n",
    "memory/flat.md": (
        "---\nname: feedback_small_diffs\ndescription: Keep diffs small. Always.\n"
        "type: feedback\n---\n\nOne idea a commit.\n"
    ),
    "memory/nested.md": (
        "---\nname: Likes tables\ndescription: how to answer\nmetadata:\n  type: user\n"
        "  originSessionId: s-1\n  modified: 2026-02-01T10:00:00Z\n---\n\nUse tables.\n"
    ),
}
INSTRUCTIONS = {
    "CLAUDE.md": (
        "# Kiosk\n\n@AGENTS.md\n\n## Tests\n\nRun make.\n\n```sh\n# not a heading\n```\n\n"
        "### Slow ones\n\nOnly at night.\n\n## Style\n\nShort names.\n"
    ),
    "AGENTS.md": "Be brief.\n\n## Style\n\nShort names.\n",
}
ADR = {
    "doc/adr/0001-use-files.md": (
        "# 1. Use files\n\nDate: 2025-05-01\n\n## Status\n\n"
        "Superseded by [2. Use SQLite](0002-use-sqlite.md)\n\n## Context\n\nSmall data.\n"
    ),
    "doc/adr/0002-use-sqlite.md": (
        "---\nstatus: Accepted\ndate: 2025-09-01\ndeciders: [kim]\n---\n# Use SQLite\n\nIt grew.\n"
    ),
    "doc/adr/template.md": "---\ndate: {{today}}\n---\n# {title}\n",
}
BASIC_MEMORY = {
    "tea/Oolong.md": (
        "---\ntitle: Oolong\ntype: note\npermalink: tea/oolong\ntags: tea, drinks\n---\n\n"
        "- [method] Steep thrice #brewing (at home)\n- pairs_with [[tea/rice-cake]]\n"
        "- needs [[Kettle]]\n"
    ),
    "tea/Cake.md": "---\ntitle: Cake\ntype: food\npermalink: tea/rice-cake\n---\n\nSticky.\n",
}
CLINE = {
    "memory-bank/projectbrief.md": "```markdown\n# Brief\n\nA kiosk.\n```\n",
    "memory-bank/systemPatterns.md": "# systemPatterns.md\n\nOne queue.\n",
    "memory-bank/extra.md": "# Printer\n\nIt jams.\n",
}
SERENA = {
    ".serena/memories/build_steps.md": "Run make, then read `mem:ops/release`.\n",
    ".serena/memories/ops/release.md": "# Releasing\n\nTag first.\n",
}
MCP_MEMORY = {
    "memory.jsonl": (
        '{"type":"entity","name":"till","entityType":"device","observations":["beeps","is red"]}\n'
        '{"type":"relation","from":"till","to":"printer","relationType":"drives"}\n'
        '{"type":"entity","name":"printer","entityType":"device","observations":[]}\n'
        '{"type":"relation","from":"clerk","to":"till","relationType":"uses"}\n'
    )
}
MEOWKIT = {
    ".meowkit/memory/fixes.json": {
        "version": "2.0.0",
        "consumer": "mk:fix",
        "patterns": [
            {
                "id": "flush-first",
                "type": "failure",
                "severity": "high",
                "domain": ["printer"],
                "applicable_when": "printing",
                "context": "Receipts were cut off.",
                "pattern": "Flush before cutting.",
                "frequency": 4,
                "lastSeen": "2026-04-02",
                "promoted": True,
                "owner": "kim",
            },
            {"id": "seeded", "pattern": "Oil the drawer", "context": "It sticks."},
        ],
    },
    ".meowkit/memory/security-findings.json": {
        "findings": [{"id": "pin", "finding": "The PIN is logged.", "status": "open"}]
    },
    ".meowkit/memory/fixes.md": (
        "# Fixes\n\n> Read when fixing.\n\n<!-- migrated-id: seeded -->\n## Oil the drawer\n\n"
        "It sticks.\n\n<!-- migrated-id: L002 -->\n"
        "## L002 — 2026-03-01 — Paper audit (status: live) (2026-03-01, severity: critical)\n\n"
        "## 2026-03-01 — Paper audit\n\nThe roll is too wide.\n"
    ),
    ".meowkit/memory/quick-notes.md": (
        "# Notes\n\n- [2026-04-05] Order more paper\n\n## 2026-04-06T08:00:00.000Z\n\n"
        "Clean the scanner.\n\n## 2026-04-07 — builder — failure — stuck-key\n\n"
        "- **Symptom:** it repeats\n"
    ),
    ".meowkit/memory/security-log.md": (
        "# Log\n\n```\n[2026-01-01] [INFO] an example\n```\n\n[2026-04-08] [HIGH] Port left open\n"
    ),
    ".meowkit/memory/lessons.md": (
        "# Lessons\n\n---\nid: L001\nstatus: live\ndomain: [cash]\ndate: unknown\n---\n\n"
        "## Count twice\n\nCoins hide.\n"
    ),
    ".meowkit/memory/views/fixes.md": "## Flush before cutting\n",
    ".meowkit/telemetry/cost-log.json": [
        {"date": "2026-04-01 23:00", "session_id": "a", "cost_usd": 0.1, "tokens_in": 100},
        {"date": "2026-04-01 23:30", "session_id": "a", "cost_usd": 0.2, "tokens_in": 250},
        {"date": "2026-04-02 00:10", "session_id": "a", "cost_usd": "0.5", "tokens_in": "400"},
        {"date": "2026-04-03", "time": "09:00", "estimated_tokens": "1,500", "task": "Receipts"},
    ],
}
OPENCODE = {
    "memory/MEMORY.md": "# Index\n",
    "memory/decisions/d_queue.md": (
        "# ADR-0003: One queue\n\nDate: 2026-02-02\nStatus: ACCEPTED\n\n## Decision\nOne.\n"
    ),
    "memory/failures/2026-02-03_jam.md": (
        "# Failure: Paper jam\n\n- **Severity**: high\n- **Status**: closed 2026-02-04, for good\n"
        "Tags: paper, printer\n\n## Related\nmemory/decisions/d_queue.md\n"
    ),
    "memory/lessons/bare.md": "Just this.",
    "memory/sessions/refunds.md": (
        "# Session-0002: Refunds\n\nStarted: 2026-05-30 09:00\nLast updated: 2026-05-30 11:00\n"
        "Status: interrupted\n\n## Task\nAdd refunds.\n## Next Steps\nPrint a slip.\n"
    ),
    "improvements/pending/2026-05-01_a.md": "# IMPROVEMENT-0001: Pair on tills\n\nIt is quicker.\n",
    "improvements/applied/2026-04-01_b.md": "# IMPROVEMENT-0002: Label cables\nStatus: APPROVED\n",
}
MINDRIAN = {
    ".rooms/registry.json": {
        "rooms": [{"slug": "kiosk", "path": "C:\\Users\\kim\\stall", "stage": "seed"}]
    },
    ".memory/jtbd-history.json": {
        "rooms": {
            "kiosk": {
                "in_flight": [
                    {
                        "jtbd": "set-prices",
                        "first_seen": "2026-05-28T09:00:00.000Z",
                        "last_seen": "2026-06-01T09:00:00.000Z",
                        "turn_count": 7,
                    }
                ],
                "parked": [{"jtbd": "hire", "parked_at": "2026-05-03T08:00:00Z", "reason": "cost"}],
                "completed": [
                    {
                        "jtbd": "set-prices",
                        "first_seen": "2026-04-01T09:00:00.000Z",
                        "completed_at": "2026-04-02T09:00:00.000Z",
                    }
                ],
            }
        }
    },
    "stall/.mindrian/jtbd-state.json": {
        "current": {"jtbd": "find-site", "entered_at": "2026-06-01T10:00:00.000Z"},
        "history": [{"from": "explore", "to": "hire", "at": "2026-05-01T10:00:00.000Z"}],
        "goal": {"jtbd": "find-site", "parent_question": "Where do people wait?"},
    },
}
SPECSAFE = {
    ".pi/.honcho-state.json": {
        "currentSlice": {"id": "K-2", "beganAt": "2026-06-02T08:00:00.000Z", "costCounter": {}},
        "history": [
            {
                "sliceId": "K-1",
                "workspaceId": "kiosk",
                "beganAt": "2026-06-01T08:00:00.000Z",
                "endedAt": "2026-06-01T09:00:00.000Z",
                "outcome": "FAIL",
                "costSummary": {
                    "honchoCalls": 3,
                    "honchoCost": 0.01,
                    "subagentTokens": {"input": 900, "cacheRead": 50, "cost": 0.2, "turns": 4},
                },
            }
        ],
    }
}
FIXTURES = {
    "markdown": MARKDOWN,
    "claude-memory": CLAUDE_MEMORY,
    "instructions": INSTRUCTIONS,
    "adr": ADR,
    "basic-memory": BASIC_MEMORY,
    "cline": CLINE,
    "serena": SERENA,
    "mcp-memory": MCP_MEMORY,
    "meowkit": MEOWKIT,
    "opencode": OPENCODE,
    "mindrian": MINDRIAN,
    "specsafe": SPECSAFE,
}
