"""What all kinds of work on the disk share."""

from torture.rig.processes import whole_lines


class Workload:
    """It has a log directory of its own on the disk, and lives through several cuts."""

    def __init__(self, trial, processes, disk, directory, random):
        self.name = type(self).__name__.lower()
        self.tried = trial.tried
        self.processes = processes
        self.random = random
        self.data = disk.path / self.name
        self.notes = directory  # Not on the disk.
        self.starts = 0
        self.stopped_at = 0
        self.running = []  # What loses power.
        self.fed = []  # What takes records from the feeder.

    def prepare(self):
        """Once, with the power on."""

    def start(self):
        raise NotImplementedError

    def has_got_on(self):
        """Whether it has finished something since the start."""
        raise NotImplementedError

    def verify(self):
        """After the cut, with the disk as that has left it."""
        raise NotImplementedError

    def begin(self):
        self.starts += 1
        self.running, self.fed = [], []
        self.start()

    def note_file(self, what):
        return self.notes / f"{self.name}-{what}.{self.starts}"

    def run_beside(self, what, *command):
        self.running.append(
            self.processes.start(f"{self.name}-{what}", *command, output=self.note_file(what))
        )

    def repeat_beside(self, what, *command):
        """Prints a line after each run, and ends at the first that fails."""
        self.run_beside(
            what, "sh", "-c", 'while :; do "$@" >&2 || exit; echo; sleep 0.01; done', "sh", *command
        )

    def printed(self, what):
        return whole_lines(self.note_file(what))

    def output_of(self, *command):
        return self.processes.run(*command).stdout.splitlines()

    def create_topic(self, name, partitions, *settings):
        options = [f"--setting={setting}" for setting in settings]
        self.processes.run("klog-topic", "create", self.data / name, "--partitions", partitions, *options)
        return self.data / name
