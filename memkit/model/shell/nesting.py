"""The parts of a line of sh that nest, found by tree-sitter-bash and set aside.

What is left is flat, and `memkit.model.shell.tokens` splits it. The grammar is trusted no further:
it hangs a redirection on the whole of `a && b > c`, and takes `` `a` `b` `` for one substitution.
"""

import re
from time import thread_time

import tree_sitter_bash
from tree_sitter import Language, Node, Parser, Point

from memkit.model.shell.words import Nested

_BASH = Language(tree_sitter_bash.language())
_CHUNK = 256
_MOST_DELIMITERS = 20
# A pipeline that ends in an error costs the square of its length, after the last chunk is read.
_MOST_PIPES = 300
# In these, `<` and `&&` compare and do not redirect or join.
_EXPRESSIONS = ("arithmetic_expansion", "expansion", "c_style_for_statement")


def flattened(text: str, nested: Nested, deadline: float) -> tuple[str, bool]:
    """The line with a mark for each part now in `nested`, and whether it was all understood.

    Some malformed lines take the parser minutes, so it reads no more after the `deadline`, which
    is in this thread's CPU time.
    """
    source = text.encode(errors="replace")
    given = _disguised(source)
    end = len(given)

    def read(at: int, _: Point) -> bytes:
        nonlocal end
        if thread_time() > deadline:
            end = 0
        return given[at : min(at + _CHUNK, end)]

    root = Parser(_BASH).parse(read).root_node
    if not end:
        return text, False
    parts, at = [], 0
    edits, is_understood = _edits(root, source, nested)
    for start, stop, new in sorted(edits):
        if start >= at:
            parts += [source[at:start], new.encode()]
            at = stop
    return b"".join([*parts, source[at:]]).decode(errors="replace"), is_understood


def _disguised(source: bytes) -> bytes:
    """The same length, without what the grammar is known to get wrong."""
    # It joins a line that starts with a backslash to the one before it.
    given = re.sub(rb"\n\\[^\r\n']", b"\n__", source)
    # It ends a here-document at a line that is indented, or that only starts with the delimiter.
    delimiters = dict.fromkeys(re.findall(rb"""<<-? *['"\\]?([A-Za-z]\w{0,40})""", given))
    if any_of := b"|".join(list(delimiters)[:_MOST_DELIMITERS]):
        false_end = rb"(?m)^(?!\t*+(?:%s)(?:\r?$|\)))([ \t]*+)(?=%s)." % (any_of, any_of)
        given = re.sub(false_end, rb"\1_", given)
    return given.replace(b"|", b" ") if given.count(b"|") > _MOST_PIPES else given


def _edits(root: Node, source: bytes, nested: Nested) -> tuple[list[tuple[int, int, str]], bool]:
    """What to put in place of which bytes. An error in a part that is set aside is no matter."""

    def between(start: int, stop: int) -> str:
        return source[start:stop].decode(errors="replace")

    edits, is_understood = [], True
    pending = [(root, False)]
    while pending:
        node, is_expression = pending.pop()
        kind, children = node.type, node.children
        start, stop = node.byte_range
        is_understood &= not (node.is_error or node.is_missing)
        if not children:
            if is_expression and kind not in ("string_content", "raw_string", "ansi_c_string"):
                text = nested.marked(between(start, stop))
                edits.append((start, stop, re.sub(r"[;&|()<>]", "_", text)))
            continue
        opening = children[0].type
        if opening in ("$(", "<(", ">(") and kind != "ERROR":
            mark = nested.script(between(start + 2, children[-1].start_byte), opening != "$(")
            edits.append((start, stop, mark))
            is_understood &= children[-1].type == ")" and not children[-1].is_missing
            continue
        if kind == "heredoc_redirect":
            found = {child.type: child for child in children}
            word, body = found.get("heredoc_start"), found.get("heredoc_body")
            if word and body:
                is_quoted = any(char in between(*word.byte_range) for char in "'\"\\")
                mark = nested.document(between(*body.byte_range), is_quoted)
                edits += [(start, word.end_byte, f" <<<{mark} "), (body.start_byte, stop, "\n")]
                children = [child for child in children if child != body]
        elif kind == "case_item":
            closing = next((child for child in children if child.type == ")"), children[0])
            edits.append((start, closing.end_byte, ";"))
        elif is_expression and kind in ("do_group", "compound_statement"):
            edits.append((start, start, ";"))
            is_expression = False
        is_expression |= kind in _EXPRESSIONS or opening in ("[[", "((")
        pending += [(child, is_expression) for child in children]
    return edits, is_understood
