"""The templates and hooks that ship with memkit."""

from pathlib import Path


def bundled(path: str) -> Path:
    """A file under `templates/` or `hooks/`: in the wheel, or else beside an editable install."""
    package = Path(__file__).resolve().parent.parent
    return (package if (package / "templates").is_dir() else package.parent) / path
