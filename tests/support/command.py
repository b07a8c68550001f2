"""The real `doorstep` command, in a process of its own."""

import json
import os
import subprocess

from tests.support.needs import SCRIPTS


class Command:
    def __init__(self, folder, database_url=None):
        self.folder = folder
        self.environment = os.environ | {"DOORSTEP_HOME": str(folder)}
        if database_url:
            self.environment["DOORSTEP_DATABASE_URL"] = database_url

    def start(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
        return subprocess.Popen([SCRIPTS / "doorstep", *map(str, words)], env=self.environment, **options)

    def __call__(self, *words, status=0, input=None):
        process = self.start(*words, stdin=None if input is None else subprocess.PIPE)
        stdout, stderr = process.communicate(input)
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(words, status, stdout, stderr)

    def export(self, what):
        return [json.loads(line) for line in self("export", what, "--format", "jsonl").stdout.splitlines()]
