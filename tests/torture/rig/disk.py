"""An ext4 image on a loop mount, which can lose power."""

import contextlib
import ctypes
import fcntl
import os
import struct
from random import Random

from torture.rig.processes import wait_until
from torture.trial import Skip, skipping

CLONE_NEWNS = 0x20000
EXT4_IOC_SHUTDOWN = 0x8004587D
EXT4_GOING_FLAGS_NOLOGFLUSH = 2


def enter_private_mounts(processes):
    """The host sees none of the later mounts, and the kernel undoes them even if the test is killed."""
    if os.geteuid() != 0:
        raise Skip("it needs root")
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise Skip(f"it cannot make a mount namespace: {os.strerror(ctypes.get_errno())}")
    with skipping("it cannot keep its mounts to itself"):
        processes.run("mount", "--make-rprivate", "/")


class Disk:
    def __init__(self, processes, name, size_mib):
        self.processes = processes
        self.path = processes.work / name
        # The image lies in memory, where a sync costs the machine's own disk nothing.
        self.memory = processes.work / f"{name}.memory"
        self.image = self.memory / f"{name}.img"
        self.size_mib = size_mib
        self.root = None  # A descriptor, while it is mounted.

    def __enter__(self):
        self.path.mkdir()
        self.memory.mkdir()
        with skipping("it cannot mount a tmpfs"):
            self.processes.run("mount", "-t", "tmpfs", "tmpfs", self.memory)
        try:
            self.format()
            with skipping("it cannot mount an ext4 image and shut it down"):
                self.mount()
                self.cut_power()
            self.unmount()
            self.mount()
        except BaseException:
            self.__exit__(None)
            raise
        return self

    def __exit__(self, failure, *_):
        self.processes.end_all()  # Or they would log the loss of their files.
        if self.root is not None:
            self.unmount()
        if failure:
            self.processes.run("cp", "--sparse=always", self.image, self.processes.work)
        self.processes.run("umount", "--lazy", self.memory)

    def format(self):
        self.image.unlink(missing_ok=True)
        with open(self.image, "wb") as image:
            image.truncate(self.size_mib << 20)
        self.processes.run("mkfs.ext4", "-q", "-b", 4096, "-i", 4096, "-m", 0, "-E", "nodiscard", self.image)

    def mount(self, *options):
        # By default, ext4 hides a missing sync before a rename.
        options = ",".join(["loop", "noauto_da_alloc", "noinit_itable", *options])
        self.processes.run("mount", "-t", "ext4", "-o", options, self.image, self.path)
        self.root = os.open(self.path, os.O_RDONLY)

    def unmount(self):
        os.close(self.root)
        self.root = None
        wait_until(
            lambda: self.processes.run("umount", self.path, may_exit=None).returncode == 0,
            f"{self.path} to be free",
        )

    def wipe(self):
        self.unmount()
        self.format()
        self.mount()

    def cut_power(self):
        """What is not on the disk by now never gets there. Unmount it next.

        Signal its users first: one that went on would see errors that no power cut gives it.
        """
        fcntl.ioctl(self.root, EXT4_IOC_SHUTDOWN, struct.pack("I", EXT4_GOING_FLAGS_NOLOGFLUSH))

    def write_back_some(self, seed):
        """As the kernel may at any time: some files and the journal reach the disk, and the others do not."""
        random = Random(seed)
        files = sorted(path for path in self.path.rglob("*") if path.is_file())
        for path in [self.path, *(path for path in files if random.random() < 0.2)]:
            with contextlib.suppress(FileNotFoundError):
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)
