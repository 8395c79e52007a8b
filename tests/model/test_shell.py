import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memkit.model.patterns import command_rule
from memkit.model.shell.command import succeeded
from memkit.model.shell.line import PowerShell, programs_named, read_line
from memkit.model.shell.pattern import covers
from memkit.model.shell.phrases import telling_phrases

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
    "GIT push --force",
    "gi\\\nt push --force",
    "ls\n\\git push --force",
    "echo $(ls)\n\\git push --force",
    "echo $(ls) `ls` `git push --force`",
    "cat <<END\nLog: $(git push --force)\nEND",
    "cat <<END\nFirst `git push --force`.\nEND",
    'cat <<-END\n\tit\'s $(sh -c "git push --force")\n\tEND',
    "cat <<'END' | sh\ngit push --force\nEND",
    "cat <<'END' && git push --force\nit's\nEND",
    "cat <<'END' ; git push --force\nit's\nEND",
    "cat <<A <<B\nit's\nA\nb\nB\ngit push --force",
    "cat > go.sh <<'END'\ngit push --force\nEND\nbash go.sh",
    "echo 'git push --force' > go.sh; chmod +x go.sh; ./go.sh",
    "echo 'git push --force' | sudo bash",
    "printf '%s\\n' ls 'git push --force' | sh -s",
    "source <(echo git push --force)",
    "diff <(git push --force) a",
    'eval "$(echo git push --force)"',
    "$(which git) push --force",
    "g=git; $g push --force",
    'c="git push"; f=--force; $c "${f}"',
    "export C='git push --force'; sh -c \"$C\"",
    'c=(git push --force); "${c[@]}"',
    "${GIT:-git} push --force",
    "echo ${a#$(git push --force)}",
    "for f in --quiet --force; do git push $f; done",
    "git push --{quiet,force}",
    "$'\\x67it' push --force",
    "sh -c 'git \"$@\"' sh push --force",
    "env -S 'git push --force'",
    "echo --force | xargs git push",
    "echo git | xargs -I X X push --force",
    "find . -exec ls {} \\; -exec git push --force \\;",
    "case $a in a|b) ls;; *) git push --force;; esac",
    "go() { git push --force; }; go",
    "function go { git push --force; }",
    "[[ a < b && -n c ]] && git push --force",
    "(( 1 << 2 )); git push --force",
    "echo $((1 << 2))\ngit push --force",
    "for ((i = 0; i < 2; i++)); do git push --force; done",
    "ssh host 'cd app && git push --force'",
    "pwsh -Command 'git push --force'",
    "git -c alias.up=push up --force",
    "git -c 'alias.up=!git push --force' up",
    "a=(')' \"it's\"); git push --force",
    "cat <<'END'\nENDS, it's said\nEND\ngit push --force\necho \"'\"",
    "cmd /c git push --force",
    "echo $(ls)); if git push --force",
    "echo $(ls *(.)); git push --force",
]
HARMLESS = [
    "cat <<'END'\n$(git push --force) `git push --force`\nEND",
    "cat <<END\n\\$(git push --force)\nEND",
    "cat > go.sh <<'END'\ngit push --force\nEND",
    "python3 - <<'END'\ngit push --force\nEND",
    "echo 'git push --force' | grep sh",
    "echo 'git push --force' | bash go.sh",
    "echo 'git push --force' > a.py; python ./a.py",
    "printf '#!/usr/bin/python\\ngit push --force' > a; ./a",
    "git -c 'alias.status=push --force' status",
    "cat <<END\n  END\ngit push --force\nEND",
    "bash -n -c 'git push --force'",
    "c='git push --force'; echo $c",
    "c=(git push --force)",
    "gh pr create --body \"$(cat <<'END'\n- `git push --force`\nEND\n)\"",
    "",
    "git push",
    "git push origin main",
    "git push --force-with-lease",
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
    return any(covers(command_rule([pattern]), one) for one in read_line(line).commands)


@pytest.mark.parametrize("line", FORCED + HARMLESS)
def test_a_line_is_followed_as_a_shell_would(line):
    assert matches("git push --force", line) == (line in FORCED)


@pytest.mark.parametrize("line", FORCED)
def test_a_glance_misses_no_program(line):
    programs = programs_named(line)
    assert programs is None or "git" in programs


def test_a_glance_rules_programs_out():
    assert "git" not in programs_named("cat > notes <<'END'\nSee $(date)\nEND")


PIECES = [
    *("npm", "n", "pm", "a", "a=", "$a", "echo ", "sh ", "-c ", "eval ", "python -m", "cat ", "E"),
    *" \n'\"`$()<>&|;#\\{},",
    *("$(", "<<E\n", "\nE\n", "for a in ", "do ", "done", "case ", "[[ "),
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
@example("$(npm#")
@example("ls # a\\\nnpm")
def test_any_text_can_be_read_and_a_glance_agrees(line):
    read_line(PowerShell(line))
    runs_npm = any(command.program == "npm" for command in read_line(line).commands)
    programs = programs_named(line)
    assert programs is None or "npm" in programs or not runs_npm


@pytest.mark.parametrize(
    "start", ["$(", "(", "sudo ", "eval ", "echo $(ls) | ", 'echo "$(', "a=$a$a$a.; ", "cd a; "]
)
def test_no_depth_hides_a_command(start):
    assert matches("git push --force", start * 1000 + "git push --force")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("npm.cmd install", True),
        (r"C:\node\npm.exe install", True),
        (r'& "C:\Program Files\nodejs\npm.cmd" install', True),
        ("npm `\r\n  install", True),
        (r'cd "web\"; npm install', True),
        ("if ($?) { npm install }", True),
        ("$log = npm install", True),
        ('$c = "npm"; & $c install', True),
        ('echo "Log: $(npm install)"', True),
        ("'npm install' | Invoke-Expression", True),
        ("Start-Process npm -ArgumentList install", True),
        ("bash -c 'npm install'", True),
        ("git commit -m @'\nWe don't run this any more:\nnpm install\n'@", False),
        ('git commit -m @"\nnpm install\n"@', False),
        ("git commit -m 'it''s; npm install'", False),
        ('echo "`"; npm install"', False),
        ("<# old:\nnpm install #> ls", False),
    ],
)
def test_powershell_is_not_sh(line, expected):
    assert matches("npm install", PowerShell(line)) == expected


@pytest.mark.parametrize("pattern", ["rm -rf", "Remove-Item -Recurse"])
def test_a_cmdlet_is_known_by_any_name(pattern):
    assert matches(pattern, PowerShell("del out -rec -Force"))
    assert not matches(pattern, PowerShell("Remove-Item out -Force"))


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("Remove-Item gen/a, gen/b -ErrorAction Stop", ["gen/a", "gen/b"]),
        ("Remove-Item gen/a -WhatIf", []),
        ("Set-Content -Value 1 -Path gen/a; add-content b c", ["gen/a", "b"]),
        ("1 | Out-File -Encoding utf8 gen/a", ["gen/a"]),
        (r"echo 1 > gen\a 2>&1", ["gen/a"]),
        (r"Set-Location gen; Copy-Item -Destination b ..\a", ["gen/b"]),
        ("New-Item -ItemType File -Path gen -Name a", ["gen/a"]),
        ('$d = "gen"; mv a "$d\\b"', ["gen/b", "a"]),
        ("Get-Content gen/a", []),
    ],
)
def test_what_powershell_writes(line, written):
    assert read_line(PowerShell(line)).written == written


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("cd a/b; cd ../c; make", "a/c"),
        ("cd a; (cd b); make", "a"),
        ("cd a; cd /b; make", "/b"),
        ("pushd a; pushd b; popd; popd; make", ""),
        ("cd a; git -C b -C c status", "a/b/c"),
        ("git commit -C HEAD", ""),
        ("npm install --prefix ../web", "../web"),
        ("make -C docs html", "docs"),
        ("terraform -chdir=infra plan", "infra"),
        ("uv --directory api run pytest", "api"),
        ("env -C a sh -c 'cd b; make'", "a/b"),
        ("eval cd a; make", "a"),
    ],
)
def test_a_command_knows_its_folder(line, folder):
    assert read_line(line).commands[-1].folder == folder


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("lint && commit", True),
        ("uv run lint && add && commit", True),
        ("lint &&\n  (add; commit)", True),
        ("(cd a && lint) && commit", True),
        ("sh -c 'a; lint' && commit", True),
        ("if lint; then add; commit; fi", True),
        ("lint || exit 1; commit", True),
        ("lint || { echo no; exit 1; }\ncommit", True),
        ("set -e; lint; commit", True),
        ("set -euo pipefail; lint | tail && commit", True),
        ("lint; commit", False),
        ("lint || commit", False),
        ("lint || true && commit", False),
        ("a || lint && commit", False),
        ("! lint && commit", False),
        ("lint | tail && commit", False),
        ("lint && add; commit", False),
        ("echo $(lint) && commit", False),
        ("(lint; true) && commit", False),
        ("lint || (exit 1); commit", False),
        ("if lint; then a; else commit; fi", False),
        ("set -e; lint && a; commit", False),
        ("set -e; lint & commit", False),
    ],
)
def test_a_command_knows_what_must_have_succeeded(line, expected):
    last = read_line(line).commands[-1]
    assert ("lint" in [command.program for command in succeeded(last.after)]) == expected


def test_a_line_knows_what_its_status_vouches_for():
    assert [one.program for one in succeeded(read_line("a; b && c\n").passed)] == ["c", "b"]


def test_the_files_that_a_line_reads_and_writes():
    line = read_line(
        "cd src && cat a.py 2>&1 | tee -a b.log >> c.log; sed -i s/x/y/ d.py; sed -n 1p /e.py"
    )
    assert line.read == ["src/a.py", "/e.py"]
    assert line.written == ["src/c.log", "src/b.log", "src/d.py"]


@pytest.mark.parametrize(
    ("line", "how"),
    [
        ("rm gen/*", {"removes": True, "is_glob": True}),
        ("rm 'gen/*'", {"removes": True}),
        ("rm -R gen", {"removes": True, "is_recursive": True}),
        ("cp src/a gen", {"source": "src/a"}),
        ("cp -a src gen", {"source": "src", "is_recursive": True}),
    ],
)
def test_a_write_says_how_far_it_reaches(line, how):
    (write,) = read_line(line).commands[0].writes
    assert {name: value for name, value in vars(write).items() if value} == how | {
        "path": write.path
    }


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
        ("cd gen && ls > a && cd .. && ls 2> b >&2", ["gen/a", "b"]),
        ("cd gen | ls; cd web & ls > a", ["a"]),
        ('d=gen; echo > "$d/a"; echo > $PWD/b; echo > $HOME/c', ["gen/a", "b", "~/c"]),
        ('top=$(pwd); cd gen; echo > "$top/a"', ["a"]),
        ("rm gen/{a,b}", ["gen/a", "gen/b"]),
        ("for f in a b; do touch gen/$f.c; done", ["gen/a.c", "gen/b.c"]),
        ("cp -t gen a", ["gen/a"]),
        ("git -C gen rm a; git rm --cached b; git rm -n c", ["gen/a"]),
        ("perl -pi -e s/a/b/ a; perl b.pl c; sed -i.bak s/a/b/ d", ["a", "d"]),
        ("curl -so a example.com; dd if=b of=c", ["a", "c"]),
        ("find gen -name '*.c' -delete; find web -exec rm {} +", ["gen/**/*.c", "web/**/*"]),
        ("docker exec web sh -c 'rm a; ls > b' > c", ["c"]),
        ("[[ a > b ]]; (( 1 > 2 ))", []),
    ],
)
def test_a_write_is_found_in_the_folder_where_it_happens(line, written):
    assert read_line(line).written == written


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
    assert telling_phrases(read_line(line).commands[0].words) == phrases
