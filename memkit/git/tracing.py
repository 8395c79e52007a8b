"""Following a project's files through renames."""

from memkit.git.runner import Git, as_text

_LOOK_BACK = "--max-count=2000"


def renames(git: Git) -> dict[str, str]:
    """Old and new path of the renames in recent commits and in the index. The latest counts."""
    options = ("-M", "--diff-filter=R", "--name-status", "-z")
    past = git.run("log", "--format=", "--reverse", _LOOK_BACK, *options, ok=(0, 128))
    staged = git.run("diff", "--cached", *options, ok=(0, 128))
    parts = as_text(past + staged).split("\0")
    return dict(zip(parts[1::3], parts[2::3], strict=False))
