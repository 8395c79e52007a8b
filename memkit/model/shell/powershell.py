"""A line of PowerShell, as the tokens of a line of sh that does the same."""

import re
from collections.abc import Iterator

from memkit.model.shell.command import names_by_spelling
from memkit.model.shell.tokens import Token
from memkit.model.shell.words import Nested

_VARIABLE = r"\$(?:env:)?(?P<name>\w+)|\$\{(?P<braced>[^{}]*+)\}"
_TOKEN = rf"""(?six)
    (?P<space>(?:[ \t\r,]|`\r?\n)+)
    |(?P<comment><\#.*?(?:\#>|\Z)|(?<![^\s;|])\#[^\n]*)
    |@'[ \t]*\r?\n(?P<verbatim>.*?)(?:\r?\n'@|\Z)
    |@"[ \t]*\r?\n(?P<template>.*?)(?:\r?\n"@|\Z)
    |'(?P<single>(?:[^']|'')*)'?
    |"(?P<double>(?:[^"`]|`.|"")*)"?
    |(?P<redirect>[\d*]?>(?:&\d|>)?)
    |(?P<operator>&&|\|\|?|[$@]?\(|@?\{{|[;&)}}\n])
    |{_VARIABLE}
    |`(?P<escaped>.)
    |(?P<plain>[^\s,;&|(){{}}>'"`$=]+|.)"""
_IN_STRING = rf"(?si)`(?P<escaped>.)|{_VARIABLE}|\$\((?P<script>(?:[^()]|\([^()]*+\))*)\)?"
_CMDLETS = """ri|rm|del|erase|rd|rmdir|remove-item cpi|cp|copy|copy-item mi|mv|move|move-item
    rni|ren|rename-item ni|new-item set-content ac|add-content clc|clear-content out-file
    tee|tee-object epcsv|export-csv gc|cat|type|get-content sl|cd|chdir|set-location
    pushd|push-location popd|pop-location iex|invoke-expression write|echo|write-output
    saps|start|start-process iwr|irm|invoke-restmethod|invoke-webrequest"""
# The program that does the same, and the parameters that become its operands. Those before a `/`
# can be given by position.
_EQUIVALENTS = {
    "remove-item": ("rm", "path"),
    "copy-item": ("cp", "path destination"),
    "move-item": ("mv", "path destination"),
    "rename-item": ("mv", "path newname"),
    "new-item": ("touch", "path / name"),
    **dict.fromkeys(
        ("set-content", "add-content", "clear-content", "out-file", "tee-object", "export-csv"),
        ("tee", "path"),
    ),
    "invoke-webrequest": ("tee", "/ outfile"),
    "get-content": ("cat", "path"),
    "set-location": ("cd", "path"),
    "push-location": ("pushd", "path"),
    "pop-location": ("popd", ""),
    "invoke-expression": ("eval", "command"),
    "write-output": ("echo", "inputobject"),
    "start-process": ("eval", "path argumentlist"),
}
_PARAMETERS = """recurse force whatif literalpath|filepath|pspath|path destination newname name
    value itemtype encoding outfile uri command args|argumentlist inputobject erroraction|ea
    include exclude filter workingdirectory totalcount tail"""
_SWITCHES = {"recurse": "-r", "force": "-f", "whatif": ""}


def tokens(line: str, nested: Nested) -> Iterator[Token]:
    """A block or a bracket is read as if it ran there and then."""
    words: list[list[str]] = []  # Each is what stood between commas.
    redirects: list[Token] = []
    word, redirect, is_listed = "", "", False
    for found in re.finditer(_TOKEN, f"{line}\n"):
        kind = found.lastgroup or ""
        if kind not in ("space", "comment", "redirect", "operator"):
            word += _part(kind, found[kind], nested)
            continue
        if word and redirect:
            redirects += [("redirect", redirect), ("word", word)]
            redirect = ""
        elif word and is_listed and words:
            words[-1].append(word)
        elif word:
            words.append([word])
        word, is_listed = "", "," in found[0]
        if kind == "redirect" and "&" not in found[0]:
            redirect = ">"
        elif kind == "operator" and (words or found[0] != "&"):  # `& npm` calls it.
            yield from _command(words, redirects)
            yield "operator", found[0] if found[0] in ("&&", "||", "|") else ";"
            words, redirects, redirect = [], [], ""
    yield from _command([*words, [word]] if word else words, redirects)


def usual_words(words: list[str]) -> list[str]:
    """A cmdlet's parameters in full and in lower case, since PowerShell takes them in any form."""
    if words[0].lower() not in _EQUIVALENTS:
        return words
    return [
        f"-{_parameter(one[1:]) or one[1:].lower()}" if one[:1] == "-" else one for one in words
    ]


def _parameter(typed: str) -> str:
    names = names_by_spelling(_PARAMETERS)
    return next((names[one] for one in names if typed and one.startswith(typed.lower())), "")


def _part(kind: str, text: str, nested: Nested) -> str:
    """A part of a word, as sh would spell it."""
    if kind in ("name", "braced"):
        return f'"${{{text.upper()}}}"'
    if kind == "script":
        return f'"{nested.script(text)}"'
    if kind in ("double", "template"):
        parts, at = ["''"], 0
        for found in re.finditer(_IN_STRING, text):
            inner = found.lastgroup or ""
            parts += [_quoted(text[at : found.start()]), _part(inner, found[inner], nested)]
            at = found.end()
        return "".join([*parts, _quoted(text[at:])])
    if kind == "plain":
        return text.replace("\\", "/")
    return _quoted(text.replace("''", "'") if kind == "single" else text)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", r"'\''") + "'" if text else ""


def _command(words: list[list[str]], redirects: list[Token]) -> Iterator[Token]:
    flat = [one for word in words for one in word]
    assigned = re.match(r'"\$\{(\w+)\}" ?\+?= ?', " ".join(flat[:2]))
    if assigned:
        taken = 2 if " " in assigned[0].rstrip() else 1
        start = " ".join(flat[:taken])[assigned.end() :]
        words = [[start], *words[taken:]] if start else words[taken:]
        flat = [one for word in words for one in word]
        if len(flat) == 1 and flat[0][0] in "'\"":
            flat = [f"{assigned[1]}={flat[0]}"]
    elif len(flat) == 1 and flat[0][0] == "'":
        words, flat = [["echo"], flat], ["echo", *flat]  # A string by itself is output.
    cmdlet = names_by_spelling(_CMDLETS).get(flat[0].lower()) if flat else None
    same = _equivalent(cmdlet, words[1:]) if cmdlet else flat
    if cmdlet and same[:1] not in (["echo"], ["eval"]):
        # A pattern may name either.
        yield from (("word", word) for word in usual_words([cmdlet, *flat[1:]]))
        yield "operator", "|"
    yield from (("word", word) for word in same)
    yield from redirects


def _equivalent(cmdlet: str, arguments: list[list[str]]) -> list[str]:
    program, wanted = _EQUIVALENTS[cmdlet]
    given: dict[str, list[str]] = {}
    unnamed = []
    remaining = iter(arguments)
    for word in remaining:
        if not word[0].startswith("-") or len(word[0]) == 1:
            unnamed.append(word)
            continue
        typed, _, value = word[0][1:].partition(":")
        if typed in ("rf", "fr"):  # Meant for the `rm` of Linux or macOS.
            given |= {"recurse": [], "force": []}
        elif name := _parameter(typed):
            given[name] = [] if name in _SWITCHES else [value] if value else next(remaining, [])
    if "whatif" in given:
        return []
    free = [name for name in wanted.partition("/")[0].split() if name not in given]
    given |= zip(free, unnamed, strict=False)
    if program in ("rm", "echo"):
        given[wanted] = given.get(wanted, []) + [one for word in unnamed[1:] for one in word]
    if cmdlet == "new-item" and given.get("name"):
        given = {"path": ["/".join([*given.get("path", [])[:1], given["name"][0]])]}
    if cmdlet == "rename-item" and given.get("path") and given.get("newname"):
        given["newname"] = [f"{given['path'][0]}/../{given['newname'][0]}"]
    switches = [_SWITCHES[name] for name in given if name in _SWITCHES and program in ("rm", "cp")]
    return [program, *switches, *(one for name in wanted.split() for one in given.get(name, ()))]
