import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit.model.errors import InvalidInput
from memkit.model.patterns import check_path_pattern, command_words, path_matches
from memkit.model.shell import command_matches, files_in, simple_commands, telling_phrases

FORCED = [
    "git push --force",
    "git push origin main --force",
    "git   push\t--force",
    "git -C ../shop push --force",
    "git -c user.name=x push --force origin",
    "/usr/bin/git push --force",
    "./tools/git push --force",
    "git.exe push --force",
    r"\git push --force",
    "'git' \"push\" '--force'",
    "git pu'sh' --for\"ce\"",
    "git push \\\n  --force",
    "git push \\\r\n  --force",
    "cd shop && git push --force",
    "make test || git push --force",
    "make test; git push --force",
    "make test\ngit push --force",
    "make test&&git push --force",
    "sleep 1 & git push --force",
    "yes | git push --force",
    "git push --force 2>&1 | tail -3",
    "git push --force>log",
    "git push >log --force",
    "git push --force # it is mine",
    "GIT_TRACE=1 git push --force",
    "A='b c' D=e git push --force",
    "sudo git push --force",
    "sudo -u deploy -E git push --force",
    "env git push --force",
    "env -i -u HOME A=b git push --force",
    "sudo env A=b /usr/bin/git push --force",
    "sudo -iu deploy git push --force",
    "sudo -uroot git push --force",
    "doas -n git push --force",
    "stdbuf -o L git push --force",
    "watch -n 5 git push --force",
    r"find . -name .git -execdir git push --force \;",
    "bash <<< 'git push --force'",
    r"echo $'it\'s'; git push --force",
    "time git push --force",
    "nohup git push --force &",
    "timeout -k 5 60 git push --force",
    "command git push --force",
    "echo main | xargs -n 1 git push --force origin",
    "sh -c 'git push --force'",
    'bash -lc "cd shop && git push --force"',
    "/bin/zsh -c \"sh -c 'git push --force'\"",
    "eval 'git push --force'",
    "bash <<EOF\ngit push --force\nEOF",
    "(git push --force)",
    "{ git push --force; }",
    "if make; then git push --force; fi",
    "for r in a b; do git push --force $r; done",
    "! git push --force",
    "echo $(git push --force)",
    'echo "done: $(git push --force)"',
    "echo `git push --force`",
    "cat <<EOF > notes\nit's text\nEOF\ngit push --force",
    "git commit -m \"$(cat <<'EOF'\nIt's done (mostly)\nEOF\n)\" && git push --force",
    'echo \'a\' "b\\"c" && git push --force',
]
HARMLESS = [
    "",
    "git push",
    "git push origin main",
    "git push --force-with-lease",
    "git --force push",
    "git fetch --force",
    "git push && make --force",
    "git push; echo --force",
    "git push\n--force",
    "git push | grep --force",
    "git push > --force",
    "git push # --force",
    "# git push --force",
    "legit push --force",
    "git-lfs push --force",
    "GIT push --force",
    "echo git push --force",
    "echo 'git push --force'",
    'echo "a && git push --force"',
    "echo '$(git push --force)'",
    r"echo \$\(git push --force\)",
    'git commit -m "never git push --force"',
    "grep -r 'git push --force' docs",
    "cat <<EOF\ngit push --force\nEOF",
    "cat <<-'END' > doc.md\n\tgit push --force\n\tEND",
    "git commit -m \"$(cat <<'EOF'\ngit push --force\nEOF\n)\"",
    "sh -c 'echo git push --force'",
    "sudo echo git push --force",
    "command -v git push --force",
    "X='git push --force'",
    "echo 'git push --force",
]


def matches(pattern, line):
    return any(command_matches(command_words(pattern), words) for words in simple_commands(line))


@pytest.mark.parametrize("line", FORCED + HARMLESS)
def test_a_line_is_split_as_a_shell_would(line):
    assert matches("git push --force", line) == (line in FORCED)


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("git push --force*", "git push --force-with-lease=main", True),
        ("rm -*r* *data*", "rm -rf old/testdata/a", True),
        ("rm -*r* *data*", "rm -f testdata", False),
        ("python* -m pip", "python3.12 -m pip list", True),
        ("a*a", "a", False),
        ("rm [ab]?", "rm a1", False),
        ("sudo", "sudo ls", True),
        ("./gradlew clean", "android/gradlew clean", True),
        ("psql '*DROP TABLE*'", 'psql -c "BEGIN; DROP TABLE a"', True),
        ("* --no-verify", "git commit --no-verify", True),
    ],
)
def test_a_star_globs_within_a_word(pattern, line, expected):
    assert matches(pattern, line) == expected


@given(st.text("ab \n'\"`$()<>&|;#\\=-", max_size=60))
def test_any_text_can_be_split(line):
    assert all(simple_commands(line))


def test_deep_nesting_ends():
    assert simple_commands("$(" * 5000 + "sudo " * 5000 + "ls")


def test_the_files_that_a_line_reads_and_writes():
    line = "cd src && cat a.py 2>&1 | tee -a b.log >> c.log; sed -i s/x/y/ d.py; sed -n 1p /e.py"
    assert files_in(line) == (["src/a.py", "/e.py"], ["src/c.log", "src/b.log", "src/d.py"])


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("(cd gen && ls); echo > a", ["a"]),
        ("(cd gen && echo > a) > b", ["gen/a", "b"]),
        ("echo $(cd gen; pwd) > a", ["a"]),
        ("sh -c 'cd gen; echo > a'; echo > b", ["gen/a", "b"]),
        ("cd gen; cd -; echo > a", ["a"]),
        ("pushd gen; echo > a; popd; echo > b", ["gen/a", "b"]),
        ("cd; echo > a", ["~/a"]),
        ("sed -Ei s/x/y/ a", ["a"]),
        ("sed -i '' s/x/y/ a", ["a"]),
        ("sed -i -e s/x/y/ -e s/gen/z/ a", ["a"]),
        ("sed --in-place --expression=s/x/y/ a", ["a"]),
        ("sed -n /i/p a", []),
        ("cp gen/a b", ["b"]),
        ("cp -r src/a gen/", ["gen/a"]),
        ("mv a b gen", ["gen/a", "gen/b", "a", "b"]),
        ("touch a && rm -f b", ["a", "b"]),
    ],
)
def test_a_write_is_found_in_the_folder_where_it_happens(line, written):
    assert files_in(line)[1] == written


@pytest.mark.parametrize(
    ("line", "phrases"),
    [
        ("git worktree add ../x", ["git worktree add", "git worktree"]),
        ("git status -sb", []),
        ("git --no-pager log", []),
        ("git -c a=b -C shop push", ["git push"]),
        ("ls -la", []),
        ("uv run python tools/seed.py", ["seed.py"]),
        ("npm run build:docs", ["npm run build:docs"]),
        ("rm -rf results", ["rm -rf results"]),
    ],
)
def test_what_sets_a_command_apart(line, phrases):
    assert telling_phrases(simple_commands(line)[0]) == phrases


@pytest.mark.parametrize(
    "pattern",
    [
        "*",
        "* *",
        ".*",
        "^git push",
        r"git\s+push",
        "a | b",
        "a && b",
        "git 'push",
        "--force",
        "A=1 b",
        "git push\xa0--force",
        "git push —force",
    ],
)
def test_a_bad_command_pattern_is_refused(pattern):
    with pytest.raises(InvalidInput, match="the command pattern"):
        command_words(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        *("*", "**", "**/*", "/", ".", "*.*", "../a", "~/a", "*.{a,b}", r"gen\api", "a[b"),
        *("*.[z-a]", r"gen\/api", pytest.param("{," * 5000, id="long")),
    ],
)
def test_a_bad_path_pattern_is_refused(pattern):
    with pytest.raises(InvalidInput, match="the path pattern"):
        check_path_pattern(pattern)


@pytest.mark.parametrize(
    ("patterns", "path", "expected"),
    [
        (["gen/**"], "gen/a/b.py", True),
        (["gen/**"], "src/gen/b.py", False),
        (["gen"], "src/gen/b.py", True),
        (["/gen/"], "gen/b.py", True),
        (["gen"], "general.py", False),
        (["*.sql"], "db/1.sql", True),
        (["gen/**", "!gen/README.md"], "gen/README.md", False),
        (["app/[user-id]/**"], "app/[user-id]/page.tsx", True),
        (["app/[user-id]/**"], "app/gen/page.tsx", False),
        (["app/[[...slug]]/*.[jt]s"], "app/[[...slug]]/route.ts", True),
        (["app/**", "![id].tsx"], "app/[id].tsx", False),
        (["[Mm]akefile"], "src/makefile", True),
        (["my café/*.md"], "my café/menu.md", True),
        (["*a" * 40 + "*b"], "a" * 200, False),
        (["**/a/" * 40 + "b"], "a/" * 200 + "c", False),
    ],
)
def test_paths_match_as_in_gitignore(patterns, path, expected):
    assert path_matches(patterns, path) == expected


@given(st.text("ab/*?[]!^-\\: .é\0", min_size=1, max_size=12))
def test_a_path_pattern_that_is_accepted_can_be_matched(pattern):
    try:
        check_path_pattern(pattern)
    except InvalidInput:
        return
    assert path_matches([pattern, "kept/file"], "kept/file")
