"""The library's messages, as records of the logger "gputpc"."""

import logging

from . import _core

LOGGER = logging.getLogger("gputpc")


def log(message: str) -> None:
    level = logging.WARNING if message.startswith(_core.WARNING_PREFIX) else logging.INFO
    LOGGER.log(level, "%s", message.removeprefix(_core.WARNING_PREFIX))
