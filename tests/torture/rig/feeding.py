"""Feeds records to producers at a steady pace, and remembers what each was given."""

import contextlib
import fcntl
import os
import subprocess
import threading
import time

from torture.history import Write, parse_places
from torture.rig.processes import wait_until, whole_lines
from torture.trial import Failure

# What makes klog-append take Record.as_line(), and acknowledge it.
APPEND = ["klog-append", "-K", ":", "-Z", "--print-offsets"]


class Producer:
    """A program that reads records, and prints a line for each once it is acknowledged."""

    def __init__(self, runner, name, command, records, acknowledgements):
        self.name = name
        self.records = records
        self.acknowledgements = acknowledgements
        self.sent = []
        self.unsent = b""
        self.waits_noted_at = 0
        self.process = runner.start(name, *command, stdin=subprocess.PIPE, output=acknowledgements)
        self.input = self.process.popen.stdin
        # A small pipe bounds what piles up before a producer that is stuck.
        fcntl.fcntl(self.input, fcntl.F_SETPIPE_SZ, 16384)
        os.set_blocking(self.input.fileno(), False)

    def feed(self, count):
        self.note_waits()
        if not self.unsent:
            fresh = [Write(next(self.records), None, time.time()) for _ in range(count)]
            self.sent += fresh
            self.unsent = "".join(write.record.as_line() for write in fresh).encode()
        with contextlib.suppress(BlockingIOError, BrokenPipeError):
            self.unsent = self.unsent[os.write(self.input.fileno(), self.unsent) :]

    def end_input(self):
        """Returns whether it has got all its input, and the end of it."""
        if not self.input.closed:
            self.feed(0)
            if not self.unsent:
                self.process.is_expected_to_run = False
                self.input.close()
        return self.input.closed

    def finish(self, processes):
        """It must store all that it was given."""
        wait_until(lambda: self.end_input() or self.process.has_ended(), f"{self.name} to take its input")
        if (status := self.process.wait()) != 0 or self.answered() != len(self.sent):
            said = processes.last_words(self.process)
            raise Failure(f"{self.name} exited with {status}, and has not stored all its input:\n{said}")

    def answered(self):
        return self.acknowledgements.read_bytes().count(b"\n")

    def note_waits(self):
        now = time.time()
        if now < self.waits_noted_at + 1:
            return
        self.waits_noted_at = now
        for write in self.sent[self.answered() :]:
            write.waited = now - write.sent_at

    def writes(self):
        for write, place in zip(self.sent, parse_places(whole_lines(self.acknowledgements)), strict=False):
            write.place = place
        return self.sent


class Feeder:
    """While it is entered, each producer gets `count` records every `pause` seconds."""

    def __init__(self, producers, count, pause):
        self.producers = producers
        self.count = count
        self.pause = pause
        self.hurried_until = 0
        self.is_over = False
        self.wake = threading.Event()
        self.thread = threading.Thread(target=self.feed)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.is_over = True
        self.wake.set()
        self.thread.join()

    def hurry(self, seconds):
        """So that a fault finds requests under way, without the cost of such a rate all the time."""
        self.hurried_until = time.monotonic() + seconds
        self.wake.set()

    def feed(self):
        while not self.is_over:
            for producer in self.producers:
                producer.feed(self.count)
            self.wake.wait(0.01 if time.monotonic() < self.hurried_until else self.pause)
            self.wake.clear()
