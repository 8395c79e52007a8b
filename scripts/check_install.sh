#!/bin/sh
# Installs memkit as users do, outside the checkout and without the development tools, and runs the
# main job. With no argument it builds and installs the wheel; else give it what pip should install.
set -eu
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ $# = 0 ]; then
  "$python" -m build --outdir "$work/dist" . >"$work/build.log" 2>&1 || { cat "$work/build.log"; exit 1; }
  set -- "$work"/dist/*.whl
fi
"$python" -m venv "$work/venv"
"$work/venv/bin/python" -m pip install --quiet "$1"

cd "$work"
mkdir home notes
printf '# Deploys\n\nWe deploy on Tuesdays.\n' >notes/deploys.md
env -i HOME="$work/home" PATH="$work/venv/bin:$PATH" GIT_CONFIG_NOSYSTEM=1 HF_HUB_OFFLINE=1 \
  MEMKIT_ACTOR=human:ada sh -eu <<'JOB'
memkit add "The seed hangs" --kind failure
memkit show "The seed hangs" | grep "Root cause"
memkit import notes --global
memkit search "when do we deploy?" | grep Tuesdays
memkit add "Lint before review" --kind rule --actor agent:scout
memkit approve "Lint before review" --i-approve
git init --quiet --bare remote.git
memkit sync --remote "$PWD/remote.git"
memkit clone "$PWD/remote.git" second
memkit --store second context | grep "Lint before review"
memkit --store second check
memkit setup claude-code --yes >/dev/null
memkit setup opencode --yes >/dev/null
memkit add "No forced pushes" --kind rule --command "git push --force" --path "gen/**" --enforce block
echo '{"session_id": "a", "tool_name": "Bash", "tool_input": {"command": "git push --force"}}' |
  memkit hook before-tool | grep deny
memkit why --path gen/a.py | grep Block
memkit purge Tuesdays --yes
python -c 'import memkit.api, memkit.agents.mcp.server, memkit.web.app'
JOB
echo "The main job runs from $1"
