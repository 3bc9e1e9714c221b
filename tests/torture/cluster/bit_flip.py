"""Flips one bit in a node's partitions, and favours the places where that is hardest to notice."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from torture.cluster.clients import TOPICS

# A batch begins with its offset, length, leader epoch and format, which its CRC does not cover.
UNCOVERED = range(17)
LEADER_EPOCH = range(12, 16)
# In a compacted log, a batch that has moved within a gap cannot be told from one that belongs there.
LOW_BYTES_OF_OFFSET = (6, 7)
# A replica cuts its log by what these say.
SMALL_FILES = ("leader-epoch-checkpoint", "klog.epochs", "klog.hint")


def find_batches(segment):
    start = 0
    while start + len(UNCOVERED) <= len(segment):
        end = start + 12 + int.from_bytes(segment[start + 8 : start + 12], "big")
        if not start + len(UNCOVERED) <= end <= len(segment):
            return
        yield range(start, end)
        start = end


def without_leader_epochs(log):
    blanked = bytearray(log)
    for batch in find_batches(log):
        for byte in LEADER_EPOCH:
            blanked[batch[byte]] = 0
    return bytes(blanked)


class Flip(NamedTuple):
    file: Path
    batch: int | None  # Its position.
    byte: int  # In the batch, if there is one.
    bit: int

    @property
    def hits_leader_epoch(self):
        return self.batch is not None and self.byte in LEADER_EPOCH


def flip_anywhere(path, random):
    with open(path, "r+b", buffering=0) as file:
        content = file.read()
        byte, bit = random.choice(range(len(content))), random.randrange(8)
        file.seek(byte)
        file.write(bytes([content[byte] ^ 1 << bit]))
    return Flip(path, None, byte, bit)


def flip_one_bit(directory, random):
    """Returns None if it has found none: the node may be empty, and maintenance quicker."""
    with contextlib.suppress(FileNotFoundError, IndexError):
        partitions = [(name, path) for name in TOPICS for path in sorted(directory.glob(f"{name}-[0-9]"))]
        topic, partition = random.choice(partitions)
        if random.random() < 0.25:
            return flip_anywhere(partition / random.choice(SMALL_FILES), random)
        if random.random() < 0.1:
            return flip_anywhere(directory / f"{topic}.topic", random)
        segments = sorted(path for path in partition.glob("[0-9]*.log") if path.stat().st_size)
        # There, damage looks like a write that was torn.
        is_near_end = random.random() < 0.5
        path = segments[-1] if is_near_end else random.choice(segments)
        with open(path, "r+b", buffering=0) as file:
            segment = file.read()
            batches = list(find_batches(segment))
            batch = random.choice(batches[-2:] if is_near_end else batches)
            spared = LOW_BYTES_OF_OFFSET if TOPICS[topic].is_compacted else ()
            choices = UNCOVERED if random.random() < 0.4 else range(len(batch))
            byte, bit = random.choice([byte for byte in choices if byte not in spared]), random.randrange(8)
            file.seek(batch[byte])
            file.write(bytes([segment[batch[byte]] ^ 1 << bit]))
        return Flip(path, batch.start, byte, bit)
    return None
