"""What a model is told about writing memory, in a briefing, a tool's schema and a request."""

KEEP_CORRECTIONS = (
    "When the user corrects you, even in passing or as a question, and would want the same on "
    "unrelated tasks next month, keep it at once with memory_add, as a rule with a check if one "
    "fits. What they say of this task's design or bugs is not such a correction."
)
CUES = "Always give five: short, varied things a user might type when this matters, in other words"
COMMANDS = (
    "Told before these; with `enforce`, stopped. Matches any command with these words, in any "
    "spelling; * is a wildcard. An item with ! is an exception: [pytest, '!pytest *']"
)
PATHS = "Gitignore globs. Told at these files; with `enforce`, every write to them is stopped"
CHECKS = (
    "What a rule demands of the work. Each is one of: {forbid: RE2 regex for an added line}, "
    "{forbid_code: ast-grep pattern, `print($$$)`; spans lines, skips comments}, both with an "
    "optional `unless`: regex that spares it, there or in a comment or annotation above; "
    "{require: regex each new file must match}, {frozen: [globs]} (existing files), "
    "{in, also: [globs]} (must change too), {passed: command or `a || b`, before: command or "
    "stop}, {command, branch: [globs]}, {message: regex a commit's must match}, "
    "{forbid_message: regex}. `in`: [globs] narrows it. Patterns need `bad` and `good`: [example "
    "texts], which are run"
)
ENFORCE = (
    "Give it to each rule that a program can tell is broken, or mostly can: else nothing is "
    "stopped. remind stops once, so it suits a preference or a rough check"
)
