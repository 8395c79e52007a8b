name: memkit
description: Check a pull request by the rules in its base's .memkit/, and annotate the lines
inputs:
  base:
    description: The commit or branch to compare with, if not the pull request's base
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install memkit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/memkit"
        "$RUNNER_TEMP/memkit/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Check the change
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        BRANCH: ${{ github.base_ref }}
      run: |
        : "${BASE:=origin/${BRANCH:?outside a pull request, give the input base}}"
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" '+refs/heads/*:refs/remotes/origin/*'
        fi
        status=0
        "$RUNNER_TEMP/memkit/bin/memkit" check --diff "$BASE" --annotate || status=$?
        if [ -d .memkit ]; then
          "$RUNNER_TEMP/memkit/bin/memkit" check --team --annotate || status=$?
        fi
        exit "$status"
