"""Output files that appear whole or not at all."""

import errno
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import _core
from ._checks import PathLike


@contextmanager
def replacing(file: PathLike) -> Iterator[Path]:
    """Gives a path to write to, which takes the place and the permissions of `file` once the block has ended well. A link is followed."""
    target = Path(file).resolve()
    if target.exists() and not target.is_file():
        raise OSError(errno.EEXIST, "It is not a plain file", str(file))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        _core.copy_access(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(file)) from error
    finally:
        partial.unlink(missing_ok=True)


def check_replaceable(file: Path, mark: bytes) -> None:
    """Refuses a file that exists, unless it is empty or its first kilobyte matches `mark`, as a command's earlier output does."""
    if file.is_file():
        with file.open("rb") as earlier:
            start = earlier.read(1024)
        if start and not re.search(mark, start):
            raise _core.Error(f"{file}: gputpc did not write this file, and will not replace it; choose another --output")
