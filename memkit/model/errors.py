"""Every failure that memkit expects, each with a next step and an exit status."""

from collections.abc import Callable, Sequence

from memkit.model.notices import Advice


class MemkitError(Exception):
    """Base of all errors. `code` names the kind in JSON, and `hint` says what to do next."""

    code = "error"
    exit_code = 2

    def __init__(self, message: str, *, hint: str | Advice | None = None) -> None:
        super().__init__(message)
        self.message = message
        self._advice = hint if isinstance(hint, Advice) else None
        self.hint = hint.worded() if isinstance(hint, Advice) else hint

    def to_json(self) -> dict[str, str | None]:
        return {"error": self.code, "message": self.message, "hint": self.hint}


def worded_hint(error: MemkitError, spell: Callable[[str], str]) -> str | None:
    """An error's hint for a front end that spells options in its own way."""
    return error._advice.worded(spell) if error._advice else error.hint


class InvalidInput(MemkitError):
    """The caller's mistake."""

    code = "invalid_input"
    exit_code = 1


class NotFound(InvalidInput):
    code = "not_found"


class NoStore(NotFound):
    code = "no_store"


class NoStoreYet(NoStore):
    """The default store, which the first write creates."""


class Ambiguous(InvalidInput):
    code = "ambiguous"

    def __init__(self, ref: str, candidates: Sequence[tuple[str, str]]) -> None:
        listed = ", ".join(f"{id_} ({title})" for id_, title in candidates[:10])
        more = f" and {len(candidates) - 10} more" if len(candidates) > 10 else ""
        super().__init__(f"'{ref}' could be {listed}{more}", hint="name one by its id")
        self.candidates = [id_ for id_, _ in candidates]


class BadFile(InvalidInput):
    """Text that cannot be read as what it should be. Readers fill in `path` as it passes them."""

    code = "bad_file"

    def __init__(self, cause: str, *, path: str = "", line: int | None = None) -> None:
        place = f"{path}:{line}" if path and line else path or (f"line {line}" if line else "")
        super().__init__(
            f"{place}: {cause}" if place else cause,
            hint="mend the file in an editor, then run: memkit save" if path else None,
        )
        self.cause = cause
        self.path = path
        self.line = line

    def within(self, path: str, *, lines_before: int = 0) -> "BadFile":
        return BadFile(self.cause, path=path, line=self.line and self.line + lines_before)


class StateError(MemkitError):
    """The store's state, the machine or the network is in the way."""

    code = "state"


class GitError(StateError):
    code = "git"


class Outdated(StateError):
    """What the caller read has changed since."""

    code = "outdated"


class Refused(MemkitError):
    """Policy says no."""

    code = "refused"
    exit_code = 3


class SecretFound(Refused):
    code = "secret"
