# Checks each pull request by the team's rules, on GitHub or Gitea.
name: memkit
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      # Where pip finds memkit. It is written here because a fork's pull request gets no variables.
      MEMKIT_SOURCE: ""
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install --quiet "${MEMKIT_SOURCE:?run memkit team init --ci --source URL}"
      - run: memkit check --diff "$BASE" --annotate
      - run: memkit check --team --annotate
