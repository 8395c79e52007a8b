"""Wrong documentation fails the build."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memkit.cli.main import SECTIONS
from scripts import reference
from tests.support.room import CHECKOUT

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name
    )


@pages_with("console")
def test_the_examples_print_what_they_show(page, monkeypatch):
    shutil.copytree(CHECKOUT / "docs", "docs")  # The README's example reads a transcript there.
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    steps = re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE
    )
    script = "".join(f"{command}\necho '<end>'\n" for command, _ in steps)
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    for (command, shown), printed in zip(steps, done.stdout.split("<end>\n")[:-1], strict=True):
        pattern = ".*?".join(re.escape(part) for part in " ".join(shown.split()).split("…"))
        assert re.fullmatch(pattern, " ".join(printed.split())), (
            f"{command}\n{printed}{done.stderr}"
        )


@pages_with("python")
def test_the_programs_run(page, unnamed):
    unnamed()
    done = subprocess.run(
        [sys.executable, "-c", "".join(blocks(page, "python"))], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_options_that_a_page_names_exist(page):
    known = {c.command_path: c for c in reference.walk(" ".join(SECTIONS.values()).split())}
    lines = re.findall(r"(?:`|^(?:\$ )?)(memkit [a-z][^`\n#|>&]*)", page.read_text(), re.MULTILINE)
    for line in lines if page != reference.PAGE else ():
        words = (
            shlex.split(line.rstrip("\\ "))
            if line.count('"') % 2 == 0 and "'" not in line
            else line.split()
        )
        context = known.get(" ".join(words[:3])) or known.get(" ".join(words[:2]))
        if context is None:
            assert f"`{line}" not in page.read_text() or words[1] == "git-hook", line
            continue
        options = {
            flag for p in context.command.get_params(context) for flag in p.opts + p.secondary_opts
        }
        assert {word.split("=")[0] for word in words if re.match(r"--\w", word)} <= options, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.render(), "run: make reference"
