"""The block of rules in a project's AGENTS.md or CLAUDE.md."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent

from memkit.clients.config.file_edits import FileEdit, line_end, read_text
from memkit.clients.loaded import plain_lines
from memkit.model.checks import valid_checks
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.generated_text import BEGIN, END, Block, find_block, seal, without_evidence
from memkit.model.patterns import path_patterns
from memkit.model.text import one_line
from memkit.upkeep.markdown import embedded, without_empty_sections

_OPENING = f"{BEGIN} (written by `memkit publish`; change these rules in memkit, not here) -->"
# Only a block with this opening is emptied when its folder has no rules left.
FOLDER_OPENING = f"{BEGIN} (this folder's rules, written by `memkit publish`; edit in memkit) -->"


def rules_edit(file: Path, rules: Sequence[Entry], *, is_nested: bool = False) -> FileEdit:
    """The change that puts exactly these rules in a file. With none, no block is started."""
    old = read_text(file)
    block = _block_of(file, old or "")
    if block is None and not rules:
        return FileEdit(file, old, old)
    newline = line_end(block.text if block else old or "")
    text = _render(FOLDER_OPENING if is_nested else _OPENING, rules).replace("\n", newline)
    if block:
        warning = None if _is_intact(block.text) else "the block was edited by hand"
        if is_nested and FOLDER_OPENING not in block.text:
            warning = "its block was published with --file"
        if is_nested and not rules and not (block.before + block.after).strip():
            return FileEdit(file, old, None, warning)
        return FileEdit(file, old, block.before + text + block.after, warning)
    start = old or ""
    gap = 0 if not start or start.endswith(newline * 2) else 1 if start.endswith("\n") else 2
    new = start + newline * gap + text + newline
    if _block_of(file, new) is None:
        raise InvalidInput(f"{file} ends inside a code fence", hint="close the fence")
    return FileEdit(file, old, new)


def has_block(file: Path) -> bool:
    return _block_of(file, read_text(file) or "") is not None


def has_rule(file: Path, rule: Entry) -> bool:
    """Whether a file's block has a rule of this title."""
    block = _block_of(file, read_text(file) or "")
    return bool(block and plain_lines(one_line(rule.title)) <= plain_lines(block.text))


def conditions(rule: Entry) -> Iterator[str]:
    if patterns := path_patterns(rule):
        yield "Applies to: " + ", ".join(f"`{one_line(pattern)}`" for pattern in patterns)
    if rule.applies_when:
        yield f"Applies when: {one_line(rule.applies_when)}"
    for check in valid_checks(rule.checks):
        yield f"Broken when {one_line(check.in_words('`'))}."


def _block_of(file: Path, text: str) -> Block | None:
    try:
        return find_block(text)
    except BadFile as error:
        raise InvalidInput(
            f"{file}:{error.line}: {error.cause}", hint="mend or remove the markers by hand"
        ) from None


def _render(opening: str, rules: Sequence[Entry]) -> str:
    parts = ["## Rules", *map(_item, rules)] if rules else []
    content = "".join(f"{part}\n\n" for part in parts)
    return f"{opening}\n\n{content}{END} {seal(content)} -->"


def _item(rule: Entry) -> str:
    body = without_empty_sections(rule.kind, without_evidence(rule))
    parts = (f"**{one_line(rule.title)}**", *conditions(rule), body)
    return "- " + indent(embedded("\n\n".join(filter(None, parts))), "  ").lstrip()


def _is_intact(block: str) -> bool:
    content, _, closing = block.partition("-->")[2].rpartition(END)
    return not content.strip() or seal(content) in closing
