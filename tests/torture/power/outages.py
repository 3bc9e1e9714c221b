"""Runs workloads on a disk, ends them by a power cut or a lack of room, and has them verify what is left."""

import contextlib
import errno
import os
import time

from torture.rig.feeding import Feeder
from torture.rig.processes import wait_until
from torture.trial import Failure


class Outages:
    def __init__(self, trial, processes, disk, random):
        self.tried = trial.tried
        self.processes = processes
        self.disk = disk
        self.random = random
        self.ballast = disk.path / "ballast"

    @contextlib.contextmanager
    def running(self, workloads, until_all_get_on=True):
        """They are killed at its end, but may still be dying."""
        for workload in workloads:
            workload.begin()

        def stuck():
            self.processes.expect_none_has_died()
            return [workload.name for workload in workloads if not workload.has_got_on()]

        running = [process for workload in workloads for process in workload.running]
        with Feeder([one for workload in workloads for one in workload.fed], count=4, pause=0.004):
            if until_all_get_on:
                wait_until(lambda: not stuck(), lambda: f"{stuck()} to get on")
            yield running
            self.processes.expect_none_has_died()
            for process in running:
                process.begin_to_end()
            for workload in workloads:
                workload.stopped_at = time.time()

    def verify(self, workloads):
        for workload in workloads:
            for process in workload.running:
                process.wait()
            self.processes.run("klog-check", workload.data)
            workload.verify()

    def cut(self, workloads):
        """Some cuts come early, while the programs are still recovering from the last."""
        is_early, delay = self.random.random() < 0.2, self.random.random()
        self.processes.note(f"cut of {[workload.name for workload in workloads]}")
        with self.running(workloads, until_all_get_on=not is_early):
            time.sleep(delay * (0.03 if is_early else 0.25))
        self.lose_power()
        self.verify(workloads)

    def lose_power(self):
        if self.random.random() < 0.4:
            self.disk.write_back_some(self.random.random())
        self.disk.cut_power()
        self.disk.unmount()
        self.disk.mount(self.random.choice(["data=ordered", "data=ordered", "data=journal"]))
        self.tried["power cuts"] += 1

    def fill(self, workloads):
        """A program may fail then, with status 1. In half of the cases the power fails too."""
        self.processes.note(f"full disk under {[workload.name for workload in workloads]}")
        with self.running(workloads) as running:
            for process in running:
                process.is_expected_to_run = False

            def has_hit_somebody():
                self.take_all_room()
                return any(process.has_ended() for process in running)

            wait_until(has_hit_somebody, "a program to notice the full disk")
            time.sleep(0.2)
            for process in running:
                if process.has_ended() and process.popen.returncode != 1:
                    said = self.processes.last_words(process)
                    raise Failure(
                        f"on a full disk, {process.name} exited with {process.popen.returncode}:\n{said}"
                    )
        for process in running:
            process.wait()
        self.tried["full disks"] += 1
        if self.random.random() < 0.5:
            self.lose_power()
        self.ballast.unlink(missing_ok=True)
        # Only then is the room free. And the workloads take what they verify to be on the disk.
        self.processes.run("sync", "--file-system", self.disk.path)
        self.verify(workloads)

    def take_all_room(self):
        with open(self.ballast, "ab") as ballast:
            for size in (1 << 20, 1 << 12):
                try:
                    while True:
                        os.posix_fallocate(ballast.fileno(), os.fstat(ballast.fileno()).st_size, size)
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise

    def go_on(self, workloads):
        """Shows that all can work after their last cut."""
        with self.running(workloads):
            pass
        self.verify(workloads)
