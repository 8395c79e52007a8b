"""Markdown as HTML. The text is anybody's, so it can neither run, fetch nor hide anything.

An agent reads the source. So whatever Markdown would swallow, and a programmer may have meant,
stays as it was typed: underscores, single stars, backslashes, line ends and a list's numbers.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from memkit.index.words import fold, stem
from memkit.model.document import prose_of
from memkit.model.text import one_line, visible

# The address of the entry that a link names, if there is one.
Resolve = Callable[[str], str | None]

_LONGEST = 100_000
_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_WIKI_LINK = re.compile(r"\[\[([^\[\]|\n]{1,300})(?:\|([^\[\]\n]{1,300}))?\]\]")
_BADGE = re.compile(r"(?<=\[)!\[([^\[\]]*)\]\([^()\s]*\)(?=\]\()")
_NOTE = re.compile(r"[^:#]+\.md(#.*)?", re.IGNORECASE)
_DANGLING = {"class": "dangling", "title": "No entry goes by this name"}
_NEW_TAB = {"rel": "noopener noreferrer", "target": "_blank"}
_PART_OF_CODE = re.compile(r"[A-Za-z0-9/\\]")
_WIDTH = 220
# A link, a wiki link or bold words, with what they show as the last group.
_WRAPPED = (
    r"!?\[([^\[\]]+)\]\([^()\s]*\)"
    r"|\[\[(?:[^\[\]|]+\|)?(\w[^\[\]]*)\]\]"
    r"|(?<![\w/*])\*\*(?![\s/.*])([^\n]{1,300}?)\*\*(?![\w/])"
)
_SIGNS = r"(?<!\S)(?:#{1,6} |\[[ xX]\] |\|?(?: ?:?-{3,}:? ?\|?)+(?!\S))|```\w*|`"


def to_html(text: str, resolve: Resolve = lambda _: None, title: str = "") -> Markup:
    """A first heading that only repeats the `title` is left out."""
    if len(text) > _LONGEST:  # Parsing it would keep the reader waiting.
        return Markup('<div class="text">{}</div>').format(visible(text))
    markdown = _Markdown(resolve)
    tokens = markdown.parse(visible(text))
    if tokens and tokens[0].type == "heading_open" and tokens[1].content == title:
        del tokens[:3]
    _fit_headings(tokens)
    for token in tokens:
        _fit_block(token)
        if token.children:
            _keep_stars(token.children)
            token.children = list(markdown.with_links(token.children))
    return Markup(markdown.renderer.render(tokens, markdown.options, {}))


class _Markdown(MarkdownIt):
    """Only a link to the web, a note or a heading is parsed. Any other stays text."""

    def __init__(self, resolve: Resolve) -> None:
        options = {"html": False, "tasklists": True, "inline_definitions": True}
        super().__init__("commonmark", options)
        self._resolve = resolve
        # An entity renders as any character, and an image is a request.
        self.enable(["table", "strikethrough"]).disable(["entity", "image", "escape", "newline"])
        self.core.ruler.after("block", "source", _keep_source)
        self.inline.ruler.before("link", "wiki_link", self._wiki_link)
        self.inline.ruler.before("link", "badge", _badge)
        quoting = {"alt": ["paragraph", "reference", "blockquote", "list"]}
        self.block.ruler.at("blockquote", _quotation, quoting)  # type: ignore[arg-type]
        self.add_render_rule("text", _lines)

    def validateLink(self, url: str) -> bool:
        return self._address(url) is not None or bool(_NOTE.fullmatch(url))

    def with_links(self, tokens: Sequence[Token]) -> Iterator[Token]:
        """What a link would keep out of sight, its title or a dead target, follows it as text."""
        opening, unseen = Token("", "", 0), ""
        for at, token in enumerate(tokens):
            if token.type == "link_open":
                opening, url = token, str(token.attrs["href"])
                unseen = f' "{token.attrs["title"]}"' if "title" in token.attrs else ""
                if (address := self._address(url)) is None:
                    token.tag, token.attrs = "span", dict(_DANGLING)
                    name = visible(unquote(url))
                    unseen = unseen if tokens[at + 1].content == name else f" ({name}){unseen}"
                else:
                    token.attrs = {"href": address, **(_NEW_TAB if _OUTSIDE.match(url) else {})}
            yield token
            if token.type == "link_close":
                token.tag = opening.tag
                yield Token("text", "", 0, content=unseen)

    def _address(self, url: str) -> str | None:
        if _OUTSIDE.match(url):
            return url
        name, _, heading = unquote(url).partition("#")
        page = self._resolve(name) if name else "" if heading else None
        return None if page is None else page + (f"#{_anchor(heading)}" if heading else "")

    def _wiki_link(self, state: StateInline, silent: bool) -> bool:
        found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
        if not found or state.linkLevel or _OUTSIDE.match(found[1]):
            return False
        if self._address(found[1]) is None:
            return False
        if not silent:
            state.push("link_open", "a", 1).attrs = {"href": found[1]}
            state.push("text", "", 0).content = found[2] or found[1]
            state.push("link_close", "a", -1)
        state.pos = found.end()
        return True


def _quotation(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`>= 3.11` is a comparison."""
    is_comparison = state.src.startswith(">=", state.bMarks[start] + state.tShift[start])
    return not is_comparison and blockquote(state, start, end, silent)


def _badge(state: StateInline, silent: bool) -> bool:
    """An image that is a link's text stays as typed, within that link."""
    if not (found := _BADGE.match(state.src, state.pos)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _lines(_: object, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return str(escape(tokens[at].content)).replace("\n", "<br>")


def _keep_source(state: StateCore) -> None:
    """Show as typed a link's definition, and a table that would drop cells."""
    source = state.src.split("\n")
    tokens, kept = iter(state.tokens), []
    for token in tokens:
        lines = source[slice(*token.map)] if token.map else []
        block = [token]
        while token.type == "table_open" and block[-1].type != "table_close":
            block.append(next(tokens))
            # Only an escaped bar can be inside a cell.
            block[-1].content = block[-1].content.replace("|", "\\|")
        if token.type == "definition" or (token.type == "table_open" and _is_ragged(lines)):
            content = "\n".join(lines)
            block = [Token("code_block", "code", 0, {"class": token.type}, content=content)]
        kept += block
    state.tokens[:] = kept


def _is_ragged(rows: Sequence[str]) -> bool:
    widths = [
        len(escapedSplit(row.strip(" \t>").removeprefix("|").removesuffix("|"))) for row in rows
    ]
    return max(widths) > widths[1]


def _anchor(heading: str) -> str:
    """As GitHub names a heading, after a prefix that keeps it from the page's own ids."""
    return "at-" + re.sub(r"[^\w-]", "", heading.strip().lower().replace(" ", "-"))


def _fit_headings(tokens: Sequence[Token]) -> None:
    """The highest level becomes the second, under the page's own title."""
    opened = [at for at, token in enumerate(tokens) if token.type == "heading_open"]
    highest = min((int(tokens[at].tag[1]) for at in opened), default=0)
    seen: Counter[str] = Counter()
    for opening, inline, closing in (tokens[at : at + 3] for at in opened):
        opening.tag = closing.tag = f"h{min(int(opening.tag[1]) - highest + 2, 6)}"
        name = _anchor("".join(child.content for child in inline.children or ()))
        opening.attrs["id"] = f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def _fit_block(token: Token) -> None:
    if token.type in ("bullet_list_open", "ordered_list_open"):
        token.attrs["dir"] = "auto"  # Its markers go where its script starts.
    elif token.type == "list_item_open" and token.info:
        token.attrs["value"] = token.info
    elif token.type == "list_item_open" and token.markup == "+":  # It may be a line of a diff.
        token.attrJoin("class", "plus")
    elif token.type == "fence" and len(token.info.split()) > 1:  # It says more than a language.
        token.content = f"{token.markup}{token.info}\n{token.content}"
    elif style := token.attrs.pop("style", None):  # The page allows no inline styles.
        token.attrs["class"] = str(style).removeprefix("text-align:")


def _keep_stars(tokens: Sequence[Token]) -> None:
    """Only `**words**` become bold. `__init__`, `*.py` and `a/**/b` are what they say."""
    before = ["", *(token.content[-1:] for token in tokens)]
    after = [*(token.content[:1] for token in tokens[1:]), ""]
    opened = []
    for at, token in enumerate(tokens):
        if token.tag in ("em", "strong") and token.nesting > 0:
            opened.append(at)
        elif token.tag in ("em", "strong"):
            start = opened.pop()
            is_code = _PART_OF_CODE.search(before[start] + after[at]) or (
                tokens[start + 1].type == "text" and after[start] in ("/", ".")
            )
            for mark in (tokens[start], token) if token.markup != "**" or is_code else ():
                mark.type, mark.content = "text", mark.markup


def opening(body: str) -> str:
    lines = re.sub(r"(?m)^(?:[ \t]|>(?!=))*(?:[-*+] )?", "", prose_of(body[: 10 * _WIDTH]))
    return one_line(plain(lines), _WIDTH)


def plain(text: str) -> str:
    """Without Markdown's signs, which only clutter a single line. The text may be cut anywhere."""
    text = _BADGE.sub(r"\1", text)
    return re.sub(_SIGNS, "", re.sub(_WRAPPED, lambda found: found[found.lastindex or 0], text))


def highlighted(text: str, words: Collection[str]) -> Markup:
    forms = {stem(word) for word in words} | {*words}
    starts = tuple(form for form in forms if len(form) > 2)  # `PR` must not mark `prompt`.
    parts = re.split(r"([^\W_]+)", visible(text)) if forms else [visible(text)]
    return Markup().join(
        Markup("<mark>{}</mark>").format(part)
        if number % 2 and (fold(part).startswith(starts) or stem(fold(part)) in forms)
        else escape(part)
        for number, part in enumerate(parts)
    )


def with_entry_links(text: str, ids: Collection[str]) -> Markup:
    """A text for agents, in which these ids lead to their entries."""
    link = Markup('<a href="/entry/{0}">{0}</a>')
    words = re.split(r"([\w-]+)", visible(text))
    return Markup().join(link.format(word) if word in ids else word for word in words)
