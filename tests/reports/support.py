import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["GPUBOUNDS_BUILD"])
HERE = Path(__file__).resolve().parent
TOOL = BUILD / "bin/gpubounds"
FAILING = BUILD / "tests/reports/failing"


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *command, options="", stdin="", **variables):
        environment = {**os.environ, "GPUBOUNDS_OPTIONS": options, **variables}
        return subprocess.run(command, cwd=self.folder, env=environment, input=stdin, capture_output=True, text=True)

    def write(self, name, text):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def read(self, name):
        return (self.folder / name).read_text()
