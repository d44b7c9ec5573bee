"""Writing a file whole or not at all, and showing its name."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place if the block succeeds.

    The temporary name keeps the suffix, since some writers choose their format by it.
    """
    target = Path(path)
    if target.exists() and not target.is_file():
        # A device or pipe must not be replaced by a file, and a folder will refuse the write itself.
        yield target
        return
    target = target.resolve()  # a link stays a link
    temporary = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.filename in (None, str(temporary)) and error.errno is not None:
            error.filename = os.fspath(path)
        raise
    finally:
        if temporary.exists():
            temporary.unlink()


def shown_name(name: str) -> str:
    """A file's name need not be valid text, but whatever repeats it must be."""
    return name.encode(errors="replace").decode()


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replace a file with UTF-8 text, line ends as given."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
