"""The file formats, the program and the Python bindings see the library only through its public headers."""

import re
import unittest

from program import SOURCE


def folders_included_by(folder, but=()):
    sources = [file for file in (SOURCE / folder).rglob("*") if file.suffix in (".h", ".cpp") and file.parent.name not in but]
    return {name for file in sources for name in re.findall(r'#include "(\w+)/', file.read_text())}


class Layout(unittest.TestCase):
    def test_only_public_headers_are_included(self):
        self.assertEqual(folders_included_by("IO"), {"IO", "gputpc"})
        self.assertEqual(folders_included_by("python"), {"python", "gputpc"})
        self.assertEqual(folders_included_by("Standalone", but=["compare"]), {"Standalone", "gputpc"})
