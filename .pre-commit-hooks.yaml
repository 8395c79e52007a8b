# Without `verbose`, pre-commit would hide the warnings of a commit that passes.
- id: memkit
  name: memkit
  description: Check the staged files by the project's rules
  entry: memkit check --staged
  language: python
  stages: [pre-commit, pre-merge-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: memkit-message
  name: memkit (message)
  description: Check the commit's message by the project's rules
  entry: memkit check --message-file
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
