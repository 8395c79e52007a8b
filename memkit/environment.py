"""What a process knows of where it runs. Nothing else in memkit asks the system for that.

Every tool call loads this module, so it imports `pathlib` only when a path is asked for.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path


class Environment:
    """A caller's environment variables, home folder and current folder."""

    def __init__(self, variables: Mapping[str, str], home: str | Path) -> None:
        self.variables = variables
        self._home = home

    @classmethod
    def of_process(cls) -> Environment:
        return cls(os.environ, os.path.expanduser("~"))

    @property
    def home(self) -> Path:
        return self.path(str(self._home))

    @property
    def folder_name(self) -> str:
        try:
            return os.getcwd()
        except FileNotFoundError:  # It was deleted.
            return os.sep

    @property
    def folder(self) -> Path:
        return self.path(self.folder_name)

    def get(self, variable: str) -> str:
        return self.variables.get(variable, "")

    def path(self, text: str) -> Path:
        """A path as somebody wrote it, perhaps with `~`."""
        from pathlib import Path

        path = Path(text)
        return Path(self._home, *path.parts[1:]) if path.parts[:1] == ("~",) else path

    def folder_in(self, variable: str, in_home: str) -> Path:
        """The folder that a variable names, or else its usual place."""
        return self.path(named) if (named := self.get(variable)) else self.home / in_home
