"""What memkit knows of programs, from their own documentation.

The index files each pattern under words that come from here. So a change to how a word is read,
such as a new alias, needs a new `SCHEMA_VERSION` in `memkit.index.database`.
"""


class Usage:
    """How a program or one of its subcommands is called. It inherits the options above it.

    Lists are separated by spaces. `a|b` are spellings of one thing, and the last is its name.

    options   `=` marks those that take a value. One that is not listed is taken to have none.
    commands  The subcommands. `default` is meant if there is none, and `otherwise` is understood
              before a word that is not one of them.
    means     Options that stand for others, as `-D` does for `--delete --force`.
    settings  Those of `git -c` that, with one of some values, stand for an option.
    dry       Options with which it changes nothing.
    folder    Options that say where it acts.
    output    Options that name a file for it to write.
    style     `gnu` accepts the start of a long option. In `words`, `-abc` is a single option.
    operands  What they are: `packages`, `refspecs`, `resources`, `targets`, or files that are
              `read`, `written`, `edited`, `removed`, `copied` or `moved`.
    runs      How it runs the command that follows its first `skip` operands: as a `wrapper`, a
              `runner`, an `interpreter` or a `shell`, or `elsewhere`, as in a container.
    code      Options whose value it runs in place of such a command.
    """

    def __init__(
        self,
        options: str = "",
        *,
        commands: str = "",
        default: str = "",
        otherwise: str = "",
        means: dict[str, str] | None = None,
        settings: dict[str, tuple[str, str]] | None = None,
        dry: str = "",
        folder: str = "",
        output: str = "",
        style: str = "",
        operands: str = "",
        runs: str = "",
        skip: int = 0,
        code: str = "",
    ) -> None:
        self.options = options
        self.commands = commands
        self.default = default
        self.otherwise = otherwise
        self.means = means or {}
        self.settings = settings or {}
        self.dry = dry
        self.folder = folder
        self.output = output
        self.style = style
        self.operands = operands
        self.runs = runs
        self.skip = skip
        self.code = code


_NO_HOOKS = {"core.hooksPath": ("/dev/null nul", "--no-verify")}
_AT_ONCE = {
    f"{option}={when}": f"{option}=now"
    for option in ("--prune", "--expire")
    for when in ("all", "0")
}
_GIT = {
    "git": Usage(
        "-c= --git-dir= --namespace= --config-env= -P|--no-pager",
        folder="-C= --work-tree=",
        dry="-h",
        style="gnu",
        commands="""stage|add am apply archive bisect annotate|blame branch bundle cat-file
            check-ignore checkout cherry-pick clean clone commit commit-tree config describe diff
            fetch filter-branch filter-repo for-each-ref format-patch fsck gc grep help init lfs log
            ls-files ls-remote ls-tree maintenance merge merge-base mv notes prune pull push
            read-tree rebase reflog remote repack replace reset restore rev-list rev-parse revert rm
            shortlog show show-ref sparse-checkout stash status submodule subtree switch
            symbolic-ref tag update-index update-ref worktree""",
    ),
    "git add": Usage(
        "-A|--all -f|--force -p|--patch -u|--update -i|--interactive", dry="-n|--dry-run"
    ),
    "git apply": Usage(dry="--check --stat --numstat --summary"),
    "git branch": Usage(
        """-d|--delete -f|--force -m|--move -c|--copy -a|--all -r|--remotes -l|--list
        -u|--set-upstream-to= --contains= --sort= --format=""",
        means={"-D": "--delete --force", "-M": "--move --force", "-C": "--copy --force"},
    ),
    "git checkout": Usage(
        "-b= -B= --orphan= -f|--force -p|--patch -m|--merge -d|--detach -t|--track --ours --theirs"
    ),
    "git cherry-pick": Usage("-n|--no-commit -m|--mainline= -X|--strategy-option="),
    "git clean": Usage(
        "-f|--force -i|--interactive -e|--exclude=",
        settings={"clean.requireForce": ("false no off 0", "--force")},
        dry="-n|--dry-run",
    ),
    "git clone": Usage("-b|--branch= -o|--origin= -c|--config= --depth="),
    "git commit": Usage(
        """-m|--message= -F|--file= -C|--reuse-message= -c|--reedit-message= -t|--template=
        --author= --date= --fixup= --squash= --trailer= -a|--all -n|--no-verify -s|--signoff
        -S|--gpg-sign -u|--untracked-files -e|--edit -p|--patch --amend --allow-empty""",
        settings=_NO_HOOKS,
        dry="--dry-run",
    ),
    "git config": Usage("-f|--file= -l|--list -e|--edit --global --system --local"),
    "git fetch": Usage("-f|--force -p|--prune -t|--tags --depth=", dry="--dry-run"),
    "git filter-branch": Usage("-f|--force"),
    "git filter-repo": Usage(
        "-f|--force --path= --replace-text= --replace-message= --mailmap=",
        dry="--dry-run --analyze",
    ),
    "git gc": Usage(
        "--prune --aggressive --force",
        means=_AT_ONCE,
        settings={"gc.pruneExpire": ("now all", "--prune=now")},
    ),
    "git grep": Usage("-e= -f="),
    "git log": Usage("--grep= --author= -S= -G= -n|--max-count= -p|--patch"),
    "git merge": Usage("-m|--message= -F|--file= -s|--strategy= -X|--strategy-option= --no-verify"),
    "git mv": Usage("-f|--force", dry="-n|--dry-run", operands="moved"),
    "git prune": Usage("--expire=", means=_AT_ONCE, dry="-n|--dry-run"),
    "git pull": Usage(
        "-r|--rebase -f|--force -s|--strategy= -X|--strategy-option=", dry="--dry-run"
    ),
    "git push": Usage(
        """-f|--force --force-with-lease --force-if-includes -d|--delete -u|--set-upstream
        -o|--push-option= --repo= --exec|--receive-pack= --branches|--all --tags --follow-tags
        --mirror --prune --no-verify""",
        means={"--mirror": "--mirror --force"},
        settings=_NO_HOOKS,
        dry="-n|--dry-run",
        operands="refspecs",
    ),
    "git rebase": Usage(
        """-i|--interactive -f|--force-rebase --onto= -x|--exec= -s|--strategy=
        -X|--strategy-option= --no-verify"""
    ),
    "git reflog": Usage(commands="show list exists expire delete drop", dry="--dry-run"),
    "git reflog expire": Usage(
        "--expire= --expire-unreachable= --all", means=_AT_ONCE, dry="-n|--dry-run"
    ),
    "git remote": Usage(commands="add rename rm|remove set-head set-url get-url show prune update"),
    "git reset": Usage("--hard --soft --mixed --merge --keep -p|--patch"),
    "git restore": Usage("-s|--source= -S|--staged -W|--worktree -p|--patch"),
    "git revert": Usage("-n|--no-commit -m|--mainline="),
    "git rm": Usage("-f|--force -r --cached", dry="-n|--dry-run", operands="removed"),
    "git stash": Usage(
        "-m|--message= -u|--include-untracked -a|--all -k|--keep-index -p|--patch",
        commands="save|push list show drop pop apply branch clear create store",
        default="push",
    ),
    "git submodule": Usage("-f|--force", commands="add status init deinit update foreach sync"),
    "git submodule foreach": Usage(runs="elsewhere"),
    "git switch": Usage("-c|--create= -C|--force-create= -f|--force|--discard-changes -d|--detach"),
    "git tag": Usage("-d|--delete -f|--force -a|--annotate -l|--list -m|--message= -F|--file="),
    "git update-ref": Usage("-d -m="),
    "git worktree": Usage("-f|--force", commands="add list lock move prune remove repair unlock"),
    "git worktree add": Usage("-b= -B="),
    "git worktree prune": Usage(dry="-n|--dry-run"),
    "gh": Usage(
        "-R|--repo= --json= -q|--jq= -y|--yes",
        commands="""alias api auth browse cache codespace config extension gist issue label pr
            project release repo ruleset run search secret ssh-key status variable workflow""",
    ),
    "gh api": Usage("-X|--method= -f|--raw-field= -F|--field= -H|--header= --input="),
    "gh auth": Usage(commands="login logout refresh setup-git status switch token"),
    "gh issue": Usage(
        "-t|--title= -b|--body= -F|--body-file= -l|--label= -S|--search=",
        commands="close comment new|create delete develop edit ls|list reopen status transfer view",
    ),
    "gh pr": Usage(
        "-t|--title= -b|--body= -F|--body-file= -B|--base= -H|--head= -l|--label= -S|--search=",
        commands="""co|checkout checks close comment new|create diff edit ls|list lock merge ready
            reopen revert review status update-branch view""",
    ),
    "gh pr create": Usage("-d|--draft -f|--fill", dry="--dry-run"),
    "gh pr merge": Usage("-s|--squash -m|--merge -r|--rebase -d|--delete-branch -t|--subject="),
    "gh pr review": Usage("-a|--approve -r|--request-changes -c|--comment"),
    "gh release": Usage(
        "-t|--title= -n|--notes= -F|--notes-file=",
        commands="new|create delete delete-asset download edit ls|list upload view",
    ),
    "gh repo": Usage(commands="archive clone new|create delete edit fork ls|list rename sync view"),
    "gh run": Usage(commands="cancel delete download ls|list rerun view watch"),
    "gh secret": Usage("-b|--body=", commands="remove|delete ls|list set"),
    "gh workflow": Usage(commands="disable enable ls|list run view"),
}

_PIP_INSTALL = Usage(
    """-e|--editable= -r|--requirements|--requirement= -c|--constraint= -t|--target= --prefix=
    -i|--index-url= --extra-index-url= -f|--find-links= -U|--upgrade -I|--ignore-installed""",
    dry="--dry-run",
    operands="packages",
)
_UV_RUN = Usage(
    """-w|--with= --with-editable= --with-requirements= --from= -p|--python= --package= --extra=
    --group= --only-group= --no-group= --env-file= --index= --index-url= -m|--module""",
    runs="runner",
)
_CONDA_RUN = Usage("-n|--name= -p|--prefix=", folder="--cwd=", runs="runner")
_PYTHON = {
    "python": Usage("-W= -X=", code="-c=", runs="interpreter"),
    "pip": Usage(
        "--python= --proxy= --cache-dir= --log= --timeout= --trusted-host= -q|--quiet",
        dry="-h",
        commands="""install download uninstall freeze inspect list lock show check config search
            cache index wheel hash debug help""",
    ),
    "pip install": _PIP_INSTALL,
    "pip uninstall": Usage("-y|--yes -r|--requirement=", operands="packages"),
    "pipx": Usage(commands="install uninstall inject upgrade upgrade-all reinstall list run"),
    "pipx run": Usage("--spec= --python=", runs="runner"),
    "uv": Usage(
        "--project= --cache-dir= --config-file= --color= -q|--quiet -n|--no-cache",
        folder="--directory=",
        dry="-h --dry-run",
        commands="""run init add remove version sync lock export tree format tool python pip
            virtualenv|venv build publish cache self help""",
    ),
    "uv add": Usage("--group= --optional= -r|--requirements= -U|--upgrade", operands="packages"),
    "uv lock": Usage("-U|--upgrade -P|--upgrade-package="),
    "uv pip": Usage(
        "-p|--python=", commands="compile sync install uninstall freeze ls|list show tree check"
    ),
    "uv pip install": _PIP_INSTALL,
    "uv run": _UV_RUN,
    "uv tool": Usage(commands="run install update|upgrade list uninstall dir"),
    "uv tool run": _UV_RUN,
    "uvx": _UV_RUN,
    "poetry": Usage(
        "-P|--project= -n|--no-interaction",
        folder="-C|--directory=",
        dry="-h --dry-run",
        commands="""add build cache check config env export init install lock new publish remove run
            self shell show source sync update version""",
    ),
    "poetry add": Usage("-G|--group= -D|--dev -E|--extras= -e|--editable", operands="packages"),
    "poetry run": Usage(runs="runner"),
    "pipenv": Usage(commands="check clean graph install lock run shell sync uninstall update"),
    "pipenv run": Usage(runs="runner"),
    "pdm": Usage(commands="add build init install list lock publish remove run sync update venv"),
    "pdm run": Usage("-p|--project= --venv=", runs="runner"),
    "hatch": Usage("-e|--env=", commands="build clean env fmt new publish run shell test version"),
    "hatch run": Usage(runs="runner"),
    "pixi": Usage(commands="a|add i|install rm|remove r|run s|shell update upgrade global init"),
    "pixi run": Usage("-e|--environment= --manifest-path=", runs="runner"),
    **dict.fromkeys(
        ("conda", "mamba", "micromamba"),
        Usage(
            "-n|--name= -p|--prefix= -c|--channel= -y|--yes",
            dry="-h --dry-run",
            commands="""activate clean config create env info install list uninstall|remove run
                search upgrade|update""",
        ),
    ),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA_RUN),
    "coverage": Usage(commands="combine erase html json lcov report run xml"),
    "coverage run": Usage("--source= --rcfile= --include= --omit= --data-file=", runs="runner"),
    "pytest": Usage(
        """-k= -m= -p= -c= -o|--override-ini= -W= -r= -n|--numprocesses= -x|--exitfirst -q|--quiet
        -v|--verbose --lf|--last-failed --co|--collect-only""",
        dry="-h",
    ),
}

_NODE_ADD = Usage(
    "-D|--dev|--save-dev -E|--exact|--save-exact -O|--optional|--save-optional",
    dry="--dry-run",
    operands="packages",
)
_NPX = Usage("-p|--package= -w|--workspace= -y|--yes", code="-c|--call=", runs="runner")
_NODE = {
    "node": Usage(
        "-r|--require= --import= --loader= --env-file=",
        code="-e|--eval= -p|--print=",
        dry="-c|--check",
        runs="interpreter",
    ),
    "npm": Usage(
        """-g|--global -f|--force -y|--yes -w|--workspace= --registry= --cache= --userconfig=
        --loglevel= --location= --tag= --omit= --include= --otp= --access= -s|--silent""",
        means={"--location=global": "--global"},
        folder="-C|--prefix=",
        dry="-h",
        commands="""access add-user|adduser audit cache clean-install|ic|install-clean|ci c|config
            ddp|dedupe deprecate diff dist-tags|dist-tag doctor x|exec why|explain fund help
            create|init i|add|in|ins|inst|insta|instal|install
            isnt|isnta|isntal|isntall|it|install-test|install
            ln|link login logout list|ls outdated author|owner pack pkg prune publish rb|rebuild
            restart run-script|rum|urn|run s|se|find|search start stop t|tst|test token
            rm|r|un|unlink|remove|uninstall unpublish up|upgrade|udpate|update version
            v|info|show|view whoami""",
    ),
    # `npm run` and `npm version` accept `--dry-run`, and go ahead.
    **{
        f"npm {verb}": Usage(dry="--dry-run")
        for verb in ("ci", "dedupe", "pack", "prune", "publish", "uninstall", "unpublish", "update")
    },
    "npm audit": Usage(commands="fix signatures", dry="--dry-run"),
    "npm cache": Usage(commands="add clear|rm|clean ls verify"),
    "npm exec": _NPX,
    "npm install": _NODE_ADD,
    "npm run": Usage(commands="*"),
    "npx": _NPX,
    "pnpm": Usage(
        "-F|--filter= -g|--global -r|--recursive -w|--workspace-root --reporter= --registry=",
        folder="-C|--dir=",
        dry="-h --dry-run",
        commands="""add audit config create dedupe deploy dlx env exec fetch help import init
            i|install ln|link ls|list outdated pack patch prune publish rb|rebuild
            rm|un|uninstall|remove run-script|run store unlink up|upgrade|update why""",
        otherwise="run",
    ),
    "yarn": Usage(
        "--registry= -s|--silent -v|--version",
        folder="--cwd=",
        dry="-h",
        commands="""add audit cache config create dedupe dlx exec global help info init install link
            list npm outdated pack publish remove run set unlink up upgrade version why workspace
            workspaces""",
        default="install",
        otherwise="run",
    ),
    "yarn global": Usage(commands="add bin list remove upgrade"),
    "yarn workspace": Usage(runs="runner", skip=1),
    "bun": Usage(
        "-F|--filter= -g|--global",
        folder="--cwd=",
        dry="-h --dry-run",
        commands="""a|add audit build c|create info init i|install link outdated patch pm publish
            rm|remove run test unlink update upgrade x""",
        otherwise="run",
    ),
    **dict.fromkeys(("pnpm add", "pnpm install", "yarn add", "bun add", "bun install"), _NODE_ADD),
    **dict.fromkeys(("pnpm dlx", "pnpx", "yarn dlx", "bun x", "bunx"), _NPX),
    **dict.fromkeys(
        ("pnpm run", "pnpm exec", "yarn run", "yarn exec", "bun run", "corepack"),
        Usage(runs="runner"),
    ),
    "deno": Usage(commands="add check compile fmt i|install lint publish remove run task test"),
}

_RUST_GO_RUBY = {
    "cargo": Usage(
        """--manifest-path= --config= --color= -Z= -p|--package= -F|--features= --target= -j|--jobs=
        -r|--release --all|--workspace -q|--quiet""",
        folder="-C=",
        dry="-h --dry-run",
        commands="""add bench b|build c|check clean clippy d|doc fetch fix fmt help init install
            login metadata new nextest owner package publish rm|remove r|run search t|test tree
            uninstall update vendor yank""",
    ),
    "cargo add": Usage(dry="-n|--dry-run", operands="packages"),
    "cargo install": Usage("-f|--force --path= --git= --version=", operands="packages"),
    "cargo publish": Usage(dry="-n|--dry-run"),
    "cargo update": Usage(dry="-n|--dry-run"),
    "rustup": Usage(commands="component default install override run show target toolchain update"),
    "rustup run": Usage(runs="runner", skip=1),
    "go": Usage(
        "-o= -p= -tags= -ldflags= -gcflags= -mod= -run= -count= -timeout= -bench=",
        folder="-C=",
        dry="-n -h",
        style="words",
        commands="""build clean doc env fix fmt generate get help install list mod run test tool
            version vet work""",
    ),
    "go get": Usage(operands="packages"),
    "go install": Usage(operands="packages"),
    "go mod": Usage(commands="download edit graph init tidy vendor verify why"),
    **dict.fromkeys(("go run", "go tool"), Usage(runs="runner")),
    "ruby": Usage("-I= -r=", code="-e=", dry="-c", folder="-C=", runs="interpreter"),
    "gem": Usage(
        "-v|--version= -s|--source=",
        dry="-h",
        commands="build cleanup exec i|install list owner push search uninstall update yank",
    ),
    "gem exec": Usage("-g|--gem=", runs="runner"),
    "gem install": Usage(dry="--explain", operands="packages"),
    "bundle": Usage(
        "--gemfile= -j|--jobs= --retry= -v|--version",
        dry="-h",
        commands="""add binstubs cache check clean config e|ex|exe|exec gem help info init i|install
            list lock outdated remove show update version""",
        default="install",
    ),
    "bundle exec": Usage(runs="runner"),
    "rake": Usage("-f|--rakefile=", dry="-n|--dry-run -T|--tasks", operands="targets"),
    "rails": Usage(
        "-e|--environment=",
        dry="-h",
        commands="c|console d|destroy db|dbconsole g|generate new r|runner s|server t|test",
    ),
}

_CONTAINER = """-e|--env= --env-file= -u|--user= -w|--workdir= -v|--volume= -p|--publish= --name=
    -l|--label= --entrypoint= -d|--detach -i|--interactive -t|--tty"""
_PRUNE = Usage("-a|--all -f|--force --filter=")
_OPERATIONS = {
    "docker": Usage(
        "-H|--host= -c|--context= --config= -l|--log-level=",
        commands="""build builder buildx compose container context cp create exec image images info
            inspect kill login logout logs network ps pull push restart rm rmi run stack start stop
            system tag version volume""",
    ),
    "docker builder": Usage(commands="build prune"),
    "docker buildx": Usage(commands="bake b|build create inspect ls prune rm use"),
    "docker compose": Usage(
        "-f|--file= -p|--project-name= --profile= --env-file= --progress= --ansi=",
        folder="--project-directory=",
        dry="--dry-run",
        commands="""build config cp create down exec images kill logs ls ps pull push restart rm run
            start stop up version watch""",
    ),
    "docker compose down": Usage("-v|--volumes -t|--timeout= --rmi="),
    "docker compose exec": Usage(f"{_CONTAINER} --index=", runs="elsewhere", skip=1),
    "docker compose logs": Usage("-f|--follow -n|--tail="),
    "docker compose rm": Usage("-f|--force -s|--stop -v|--volumes"),
    "docker compose run": Usage(_CONTAINER, runs="elsewhere", skip=1),
    "docker compose up": Usage("-d|--detach -V|--renew-anon-volumes"),
    "docker container": Usage(
        commands="""cp create exec inspect kill logs list|ps|ls prune restart remove|rm run start
            stop"""
    ),
    "docker container exec": Usage(_CONTAINER, runs="elsewhere", skip=1),
    "docker container rm": Usage("-f|--force -v|--volumes -l|--link"),
    "docker container run": Usage(
        f"""{_CONTAINER} --mount= --net|--network= --platform= -m|--memory= --cpus= --gpus= --pull=
        --restart= -h|--hostname= --add-host= --cap-add= --cap-drop= --device= --tmpfs= --pid=
        --security-opt= --shm-size= --ulimit= --volumes-from=""",
        runs="elsewhere",
        skip=1,
    ),
    "docker image": Usage(commands="build inspect list|ls load prune pull push remove|rm save tag"),
    "docker image build": Usage("-t|--tag= -f|--file= --build-arg= --target= --platform="),
    "docker image rm": Usage("-f|--force"),
    "docker network": Usage(commands="connect create disconnect inspect list|ls prune remove|rm"),
    "docker system": Usage(commands="df events info prune"),
    "docker volume": Usage("-f|--force", commands="create inspect list|ls prune remove|rm"),
    **{
        f"docker {what} prune": _PRUNE
        for what in ("builder", "buildx", "container", "image", "network", "system", "volume")
    },
    "kubectl": Usage(
        """-n|--namespace= --context= --cluster= --kubeconfig= --user= --as= --token= -s|--server=
        --request-timeout= -v= -f|--filename= -k|--kustomize= -l|--selector= -o|--output=
        -c|--container= -A|--all-namespaces --grace-period=""",
        dry="-h --dry-run",
        operands="resources",
        commands="""annotate apply attach auth autoscale config cordon cp create debug delete
            describe diff drain edit exec explain expose get label logs patch port-forward replace
            rollout run scale set taint top uncordon version wait""",
    ),
    "kubectl config": Usage(
        commands="current-context get-contexts set-context use|use-context view"
    ),
    "kubectl exec": Usage("-i|--stdin -t|--tty", runs="elsewhere", skip=1),
    "kubectl logs": Usage("-f|--follow -p|--previous"),
    "kubectl rollout": Usage(commands="history pause restart resume status undo"),
    "helm": Usage(
        "-n|--namespace= --kube-context= --kubeconfig= -f|--values= --set=",
        dry="-h --dry-run",
        commands="""dep|dependency get history install lint ls|list package repo rollback status
            template del|delete|un|uninstall upgrade""",
    ),
    **dict.fromkeys(
        ("terraform", "tofu"),
        Usage(
            "-var= -var-file= -target= -out= -state= -replace=",
            folder="-chdir=",
            dry="-h -help -dry-run",
            style="words",
            commands="""apply console destroy fmt force-unlock get graph import init login output
                plan providers refresh show state taint test untaint validate version
                workspace""",
        ),
    ),
    **dict.fromkeys(
        ("terraform state", "tofu state"),
        Usage(commands="list mv pull push replace-provider rm show"),
    ),
    **dict.fromkeys(
        ("terraform workspace", "tofu workspace"), Usage(commands="delete list new select show")
    ),
    "make": Usage(
        """-f|--makefile|--file= -I|--include-dir= -o|--old-file= -W|--what-if= -j|--jobs
        -B|--always-make -k|--keep-going -i|--ignore-errors -s|--quiet|--silent""",
        folder="-C|--directory=",
        dry="-h -n|--just-print|--recon|--dry-run -q|--question",
        style="gnu",
        operands="targets",
    ),
    "just": Usage(
        "-f|--justfile=",
        folder="-d|--working-directory=",
        dry="-h -n|--dry-run -l|--list -s|--show=",
        operands="targets",
    ),
    "mise": Usage(
        "-E|--env= -j|--jobs=",
        folder="-C|--cd=",
        commands="x|exec i|install list|ls r|run tasks trust uninstall up|upgrade u|use which",
        otherwise="run",
    ),
    "mise exec": Usage(code="-c|--command=", runs="runner"),
    "mise run": Usage(dry="-n|--dry-run", commands="*"),
    **dict.fromkeys(
        ("apt", "apt-get"),
        Usage(
            "-y|--assume-yes|--yes -o|--option= -t|--target-release=",
            dry="-h -s|--simulate|--dry-run",
            commands="autoremove clean install list purge remove search show update upgrade",
        ),
    ),
    "brew": Usage(
        dry="-h -n|--dry-run",
        commands="cleanup info install ls|list search tap rm|remove|uninstall update upgrade",
    ),
}

_COPY = "-f|--force -i|--interactive -n|--no-clobber -S|--suffix= -t|--target-directory="
_FILES = {
    "rm": Usage(
        "-r|-R|--recursive -f|--force -d|--dir -v|--verbose --no-preserve-root",
        style="gnu",
        operands="removed",
    ),
    **dict.fromkeys(("rmdir", "unlink"), Usage(operands="removed")),
    "shred": Usage("-n|--iterations= -s|--size= -u|--remove", operands="written"),
    "cp": Usage(
        f"{_COPY} -r|-R|--recursive -a|--archive",
        means={"--archive": "--archive --recursive"},
        style="gnu",
        operands="copied",
    ),
    "mv": Usage(_COPY, style="gnu", operands="moved"),
    "ln": Usage(f"{_COPY} -s|--symbolic", style="gnu", operands="copied"),
    "install": Usage(f"{_COPY} -m|--mode= -o|--owner= -g|--group=", operands="copied"),
    "rsync": Usage(
        "-r|--recursive -a|--archive -e|--rsh= -f|--filter= --exclude= --include= --exclude-from=",
        means={"--archive": "--archive --recursive"},
        dry="-n|--dry-run",
        operands="copied",
    ),
    "touch": Usage("-d|--date= -r|--reference= -t=", operands="written"),
    "truncate": Usage("-s|--size= -r|--reference=", operands="written"),
    "tee": Usage("-a|--append", operands="written"),
    "dd": Usage(),
    "sed": Usage(
        "-i|--in-place -E|-r|--regexp-extended -e|--expression= -f|--file=", operands="edited"
    ),
    "perl": Usage("-i|--in-place -E|-e|--expression= -I= -M=", operands="edited"),
    **dict.fromkeys(("cat", "nl", "less", "bat"), Usage(operands="read")),
    **dict.fromkeys(("head", "tail"), Usage("-n|--lines= -c|--bytes=", operands="read")),
    **dict.fromkeys(("chmod", "chown", "chgrp"), Usage("-R|--recursive", style="gnu")),
    "mkdir": Usage("-p|--parents -m|--mode="),
    "find": Usage("-name= -iname= -path= -regex= -type= -maxdepth= -mindepth=", style="words"),
    "grep": Usage("-r|-R|--recursive -e|--regexp= -f|--file= -i|--ignore-case -P|--perl-regexp"),
    "sort": Usage("-k|--key= -t|--field-separator=", output="-o|--output="),
    "tar": Usage("-x|--extract -c|--create -t|--list -z|--gzip -f|--file= -C|--directory="),
    "curl": Usage(
        """-X|--request= -H|--header= -d|--data= -u|--user= -F|--form= -T|--upload-file=
        -k|--insecure -L|--location -s|--silent -f|--fail""",
        output="-o|--output=",
    ),
    "wget": Usage(output="-O|--output-document="),
}

_WRAPPERS = {
    **dict.fromkeys(
        ("sh", "bash", "zsh", "dash", "ksh", "fish"),
        Usage("-o= -O= --rcfile= --init-file= -l|--login", dry="-n", runs="shell"),
    ),
    "sudo": Usage(
        "-u|--user= -g|--group= -C|--close-from= -h|--host= -p|--prompt= -r|--role= -t|--type=",
        folder="-D|--chdir=",
        dry="-l|--list",
        runs="wrapper",
    ),
    "doas": Usage("-u=", runs="wrapper"),
    "su": Usage("-s|--shell=", code="-c|--command="),
    "env": Usage("-u|--unset=", folder="-C|--chdir=", code="-S|--split-string=", runs="wrapper"),
    "timeout": Usage("-k|--kill-after= -s|--signal=", runs="wrapper", skip=1),
    "flock": Usage("-w|--timeout= -E=", code="-c|--command=", runs="wrapper", skip=1),
    "nice": Usage("-n|--adjustment=", runs="wrapper"),
    "ionice": Usage("-c|--class= -n|--classdata=", runs="wrapper"),
    "stdbuf": Usage("-i|--input= -o|--output= -e|--error=", runs="wrapper"),
    "watch": Usage("-n|--interval=", runs="wrapper"),
    "time": Usage("-f|--format= -o|--output=", runs="wrapper"),
    "command": Usage(dry="-v -V", runs="wrapper"),
    "exec": Usage("-a=", runs="wrapper"),
    "xargs": Usage(
        """-I= -i|--replace -n|--max-args= -P|--max-procs= -L= -d|--delimiter= -a|--arg-file=
        -s|--max-chars= -E=""",
        runs="wrapper",
    ),
    **dict.fromkeys(
        ("builtin", "busybox", "caffeinate", "nohup", "noglob", "rtk", "setsid", "unbuffer"),
        Usage(runs="wrapper"),
    ),
    "cross-env": Usage(runs="wrapper"),
    "xvfb-run": Usage("-s|--server-args= -n|--server-num=", runs="wrapper"),
    "dotenv": Usage("-e= -f|--file= -v=", runs="runner"),
    "direnv": Usage(commands="allow deny edit exec reload status"),
    "direnv exec": Usage(runs="runner", skip=1),
    **dict.fromkeys(("asdf", "pyenv", "rbenv"), Usage(commands="exec global install local")),
    **dict.fromkeys(("asdf exec", "pyenv exec", "rbenv exec"), Usage(runs="runner")),
    "ssh": Usage("-b= -c= -D= -E= -F= -i= -J= -L= -l= -o= -p= -R= -S=", runs="elsewhere", skip=1),
}

USAGES = _GIT | _PYTHON | _NODE | _RUST_GO_RUBY | _OPERATIONS | _FILES | _WRAPPERS

# Other names of a program. One with a version, such as `pip3.12`, needs no line here.
PROGRAM_NAMES = {
    "py": "python",
    "pythonw": "python",
    "py.test": "pytest",
    "nodejs": "node",
    "yarnpkg": "yarn",
    "bundler": "bundle",
    "gmake": "make",
    "gsed": "sed",
    "docker-compose": "docker",
    "powershell": "pwsh",
}
_CONTAINER_VERBS = "cp create exec kill logs restart rm run start stop"
# Shorter ways to say a subcommand.
SHORTHANDS = {
    "docker-compose": "docker compose",
    **{f"npm {script}": f"npm run {script}" for script in ("test", "start", "stop", "restart")},
    **{f"docker {verb}": f"docker container {verb}" for verb in _CONTAINER_VERBS.split()},
    **{f"docker {verb}": f"docker image {verb}" for verb in ("build", "pull", "push", "tag")},
    "docker buildx build": "docker image build",
    "docker ps": "docker container ls",
    "docker images": "docker image ls",
    "docker rmi": "docker image rm",
}
# A subcommand that also does what another does, if it is given this option.
ALSO = {
    "git cherry-pick": ("--continue", "commit"),
    "git merge": ("--continue", "commit"),
    "git rebase": ("--continue", "commit"),
    "git revert": ("--continue", "commit"),
    "terraform apply": ("-destroy", "destroy"),
    "tofu apply": ("-destroy", "destroy"),
}
RESOURCES = """ns|namespaces|namespace po|pods|pod deploy|deployments|deployment no|nodes|node
    svc|services|service cm|configmaps|configmap secrets|secret jobs|job cj|cronjobs|cronjob
    sts|statefulsets|statefulset ds|daemonsets|daemonset rs|replicasets|replicaset
    ing|ingresses|ingress pv|persistentvolumes|persistentvolume
    pvc|persistentvolumeclaims|persistentvolumeclaim
    crd|crds|customresourcedefinitions|customresourcedefinition"""
