"""A Dask scheduler and one-thread workers as separate processes, each in its own folder.

Every address is loopback, and the dashboards are off: Dask's defaults look up an outside route.
"""

import json
import os
import subprocess
import sys
import time

_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LoopbackCluster:
    def __init__(self, folder, workers):
        self._folder, self._count, self._processes = folder, workers, []
        self.workers = []

    def __enter__(self):
        contact = self._folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", contact)
        deadline = time.monotonic() + 120
        while not (contact.exists() and contact.read_text().endswith("}")):
            if time.monotonic() > deadline:
                self.__exit__()
                raise TimeoutError("The scheduler did not start.")
            time.sleep(0.1)
        self.address = json.loads(contact.read_text())["address"]
        self.add_workers(self._count)
        return self

    def __exit__(self, *error):
        for process in self._processes:
            process.kill()
            process.wait()

    def add_workers(self, count):
        from distributed import Client

        options = ["--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
        self.workers += [self._start("worker", self.address, *options) for _ in range(count)]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(worker.poll() is None for worker in self.workers), 120)

    def _start(self, role, *arguments):
        home = self._folder / f"{role}-{len(self._processes)}"
        home.mkdir(parents=True)
        line = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *_LOCAL]
        environment = os.environ | {"TMPDIR": str(home), "OPENBLAS_NUM_THREADS": "1"}
        self._processes.append(subprocess.Popen(line, cwd=home, env=environment, **_QUIET))
        return self._processes[-1]
