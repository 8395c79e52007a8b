# Checks the team's memory, on GitHub or Gitea.
# Set the repository variable MEMKIT_SOURCE to where pip finds memkit, such as git+https://…
name: memkit
on:
  pull_request:
    paths: [".memkit/**"]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      MEMKIT_SOURCE: ${{ vars.MEMKIT_SOURCE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "${MEMKIT_SOURCE:?set this repository variable}"
      - run: memkit check --team
