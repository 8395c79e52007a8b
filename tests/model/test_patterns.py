import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.patterns import (
    check_path_pattern,
    command_rule,
    faults,
    is_enforced,
    path_matches,
    path_patterns,
    what_it_stops,
)
from memkit.model.shell.line import read_line
from memkit.model.shell.pattern import covers, keys_of

# Patterns, lines that they match, and lines that they do not; each list with ` ¦ ` between items.
MEANINGS = [
    (
        "git push --force",
        "git push -f ¦ git push -uf ¦ git push origin +main ¦ git -C x push --force",
        "git stash push ¦ git push --force-with-lease ¦ git push --dry-run -f",
    ),
    ("rm -rf", "rm -fr ¦ rm -r -f ¦ rm -Rfv ¦ rm --recursive --force", "rm -f"),
    (
        "npm install",
        "npm i ¦ npm add ¦ npm.cmd install ¦ mise exec -- npm i",
        "npm run install ¦ pnpm install",
    ),
    ("pip install", "pip3 install ¦ python -m pip install ¦ uv run pip install", "uv pip install"),
    ("pytest", "pytest -q ¦ python -m pytest", "uv run pytest"),
    ("pip install ¦ !pip install -e .", "pip install rich", "pip install -e ."),
    # Options
    ("git push -f", "git push --force ¦ git push --mirror", "git push -nf ¦ git push -o -f"),
    ("git push -f", "git push --no-force -f", "git push -f --no-force ¦ git push -f --help"),
    ("git reset --hard", "git reset HEAD~1 --h", "git reset -- --hard"),
    ("git commit --no-verify", "git commit -anm x", "git commit -m -n ¦ git commit -mnew"),
    ("git commit -n", "git -c core.hookspath=/dev/null commit", "git -c core.hooksPath=a commit"),
    ("git gc --prune=now", "git gc --prune=all ¦ git -c gc.pruneExpire=now gc", "git gc --prune"),
    ("git --no-verify", "git commit -n ¦ git push --no-verify", "git log -n 1"),
    ("git branch -D", "git branch -d -f a ¦ git branch --force --delete a", "git branch -d a"),
    ("git clean -fd", "git clean -xdf", "git clean -f ¦ git clean -fdn"),
    ("git clean -n", "git clean --dry-run", "git clean -f"),
    ("git checkout -- .", "git checkout . ¦ git checkout HEAD -- ./", "git checkout main"),
    ("git checkout --", "git checkout -- a", "git checkout main"),
    ("npm install -g", "npm -g i a ¦ npm i --location=global a", "npm i a"),
    ("kubectl delete -n prod", "kubectl --namespace=prod delete a", "kubectl delete -n dev prod"),
    ("kubectl apply", "kubectl apply --dry-run=none", "kubectl apply --dry-run=client"),
    ("terraform apply -auto-approve", "terraform apply --auto-approve", "terraform apply -a"),
    ("gh api -X DELETE", "gh api a -XDELETE ¦ gh api --method=DELETE a", "gh api -X GET a"),
    ("find -delete", "find . -name a -delete", "find . -name -delete ¦ find . -depth"),
    ("git -C", "git -C api commit", "git commit -C HEAD"),
    ("npm version", "npm version patch --dry-run", "npm version -h"),
    ("bundle add", "bundle add rails -v 8", "bundle -v"),
    ("go run ./seed", "go run ./seed -n 5", "go run -n ./seed"),
    # Subcommands
    ("git push", "git -c a=b push", "git log --grep push ¦ git checkout -b push ¦ git help push"),
    ("git stash push", "git stash ¦ git stash -u ¦ git stash save a", "git stash pop"),
    ("npm install", "npm --registry x i ¦ npm --novel a install", "npm ci ¦ npm help install"),
    ("npm test", "npm t ¦ npm run test", "npm run lint -- test"),
    ("yarn install", "yarn ¦ yarn --frozen-lockfile", "yarn build ¦ yarn --version"),
    ("pnpm build", "pnpm run build ¦ pnpm -F web build", "pnpm add build"),
    ("cargo build", "cargo +nightly b", "cargo test build"),
    ("docker rm -f", "docker container remove --force a", "docker run --rm -f a"),
    ("docker compose down -v", "docker-compose -f a.yml down --volumes", "docker compose down"),
    ("terraform destroy", "terraform -chdir=a apply -destroy", "terraform plan -destroy"),
    ("make deploy", "make -j4 test deploy ¦ gmake deploy", "make -C deploy ¦ make -n deploy"),
    ("kubectl prod", "kubectl get pods -n prod ¦ kubectl --context=prod apply", "kubectl get pods"),
    # Operands
    ("git push origin main", "git push -u origin HEAD:main", "git push origin main:draft"),
    ("git push --delete", "git push origin :old", "git push origin old"),
    ("git add .", "git add ./ ¦ git add :/", "git -C . add a"),
    ("npm install lodash", "npm i -D lodash@4", "npm i lodash-es"),
    ("kubectl delete namespace", "kubectl delete ns a ¦ kubectl delete ns/a", "kubectl delete po"),
    ("npm install *", "npm i a", "npm install"),
    # Names, runners and wrappers
    ("python", "python3.12 a.py ¦ py a.py", "uv run python a.py ¦ ipython"),
    ("python ¦ !python3", "python a.py", "python3 a.py ¦ python3.12 a.py"),
    ("pip3 install", "pip install a ¦ python3 -Impip install a", "pipx install a"),
    ("docker-compose", "docker-compose up", "docker compose up"),
    ("npm", "sudo npm --help", "npx a ¦ pnpm i"),
    (
        "prisma migrate reset",
        "npx -y prisma@6 migrate reset ¦ pnpm prisma migrate reset ¦ bunx prisma migrate reset",
        "npx echo prisma migrate reset",
    ),
    ("rails db:drop", "bundle exec rails db:drop ¦ docker exec -it a bin/rails db:drop", "rails c"),
    ("manage.py flush", "poetry run python manage.py flush", "cat manage.py flush"),
    ("$HOME/bin/deploy prod", "~/bin/deploy prod", "deploy test"),
    ("python flush", "python manage.py flush", "python manage.py check"),
    ("deploy.sh", "./deploy.sh ¦ bash -x tools/deploy.sh", "bash -n deploy.sh ¦ cat deploy.sh"),
    ("sudo rm -rf", "sudo -u a env rm -fr b", "rm -rf b ¦ sudo rm b"),
    ("uv run pytest", "uv run --with a python -m pytest", "pytest ¦ uv run echo pytest"),
    # A program that the table does not know
    ("tool sync -ab", "tool -b x sync -a ¦ tool sync -bca", "tool sync -a ¦ tool sync -stable"),
    ("tool --env=prod", "tool --env prod ¦ tool a --env=prod", "tool --env dev prod"),
    ("tool --env prod --to eu", "tool --to=eu --env prod", "tool --to eu"),
    # Exceptions
    ("!pip install -e . ¦ pip install", "pip install -e . rich", "pip3 install --editable=./"),
    ("pip install ¦ !uv run pip", "pip install a", "uv run pip install a"),
    ("rm -rf ¦ !rm /tmp/*", "rm -rf /tmp/a src ¦ rm -rf /tmp/../etc", "rm -rf /tmp/a /tmp/b"),
    ("git push ¦ !git push draft/*", "git push origin draft/a main", "git push origin draft/a"),
    ("npm ¦ !npm run ¦ npm run deploy", "npm i ¦ npm run deploy", "npm run lint"),
    # As people write them
    ("npm install, yarn add", "npm i ¦ yarn add a", "npm ci"),
    ("npm install,yarn add", "npm i ¦ yarn add a", "npm ci"),
    ("kubectl get pods,jobs", "kubectl get pods,jobs", "jobs"),
    ("git commit -m 'a, b'", "git commit -m 'a, b'", "b"),
    ("npm install:* ¦ Bash(git push:*) ¦ make:*", "npm i ¦ git push ¦ make", "npm ci"),
    ("npm run test:* ¦ rake db:*", "npm run test:unit ¦ npm test ¦ rake db:drop", "rake spec"),
    ("“npm install” ¦ `yarn add` ¦ $ git push ...", "npm i ¦ yarn add a ¦ git push", "npm ci"),
    ("git push\xa0—force ¦ rm –r", "git push -f ¦ rm -r a", "git push ¦ rm a"),
]


def rule(from_team=None, **fields):
    fields = {"id": "r", "title": "R", "kind": "rule", "enforce": "block"} | fields
    return Entry("rule/r.md", fields, "", "", from_team=from_team)


def matches(patterns, line):
    patterns = command_rule(patterns.split(" ¦ "))
    matched = [command for command in read_line(line).commands if covers(patterns, command)]
    # The index tries a pattern only on the commands that have its key.
    for command in matched:
        assert any(one.key in keys_of(command) and one.matches(command) for one in patterns)
    return bool(matched)


@pytest.mark.parametrize(("patterns", "stopped", "others"), MEANINGS)
def test_a_pattern_names_what_a_command_does(patterns, stopped, others):
    assert not list(faults(rule(commands=patterns.split(" ¦ "))))
    lines = f"{stopped} ¦ {others}".split(" ¦ ")
    assert [line for line in lines if matches(patterns, line)] == stopped.split(" ¦ ")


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


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        *(({"commands": one}, "every command") for one in ("*", "* *", ".*", "tools/*", "*e*")),
        ({"commands": ["l*", "c*", "g*", "m*"]}, "nearly every command"),
        ({"paths": ["*e*", "*s*", "*i*"]}, "nearly every file"),
        *(
            ({"commands": one}, "regular expression")
            for one in ("^git push", r"git\s+push", "git push.*--force", "a | b", "a && b")
        ),
        ({"commands": "git 'push"}, "not closed"),
        ({"commands": "--force"}, "program's name"),
        ({"commands": "A=1 b"}, "program's name"),
        ({"commands": "git push <branch>"}, "placeholder"),
        ({"commands": "never run npm install"}, "sentence"),
        ({"commands": "!npm ci"}, "only exceptions"),
        ({"paths": "!gen"}, "only exceptions"),
        ({"commands": [{"git": "push"}], "paths": "gen"}, "list of texts"),
        ({"commands": "npm", "enforce": "blok"}, "not one of"),
        ({"commands": "npm", "enforce": True}, "not one of"),
        ({"commands": "npm", "kind": "note"}, "only a rule"),
        ({}, "needs a command"),
    ],
)
def test_a_rule_that_would_not_do_what_it_says_has_a_fault(fields, cause):
    assert cause in next(faults(rule(**fields))).message


def test_a_teams_rule_that_stops_nearly_everything_has_no_effect():
    assert not is_enforced(rule("acme", commands=["*e*", "*s*", "*i*", "*a*"]))
    assert is_enforced(rule("acme", commands=["git", "npm", "make", "* --no-verify"]))


def test_a_rule_says_what_it_stops():
    entry = rule(commands=["pip install", "!pip install -e .", "rm -rf", "npx"], paths="gen/**")
    assert what_it_stops(entry) == (
        "Stops the agent whenever it runs "
        "`pip install` (also as `python -m pip install` and `pip3 install`) or "
        "`rm -rf` (also as `rm -fr` and `rm --recursive --force`) or "
        "`npx` (also as `sudo npx`; not through a runner such as `uv run`), "
        "but for `pip install -e .`, or writes to gen/**"
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("gen/**, a.txt", ["gen/**", "a.txt"]),
        ("Smith, Ada/**", ["Smith", "Ada/**", "Smith, Ada/**"]),
        ("gen/**,*.sql", ["gen/**", "*.sql"]),
        ("a,b.txt", ["a,b.txt"]),
        ("“gen/**”", ["gen/**"]),
        ("./gen", ["/gen"]),
        ("*.{c, h}", ["*.c", "*.h"]),
    ],
)
def test_paths_are_read_as_people_write_them(typed, meant):
    assert path_patterns(rule(paths=typed)) == meant


@pytest.mark.parametrize(
    "pattern",
    [
        *("*", "**", "**/*", "/", ".", "*.*", "../a", "~/a", r"gen\api", "a[b"),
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
@example("! ")
def test_a_path_pattern_that_is_accepted_can_be_matched(pattern):
    try:
        check_path_pattern(pattern)
    except InvalidInput:
        return
    assert path_matches([pattern, "kept/file"], "kept/file")
