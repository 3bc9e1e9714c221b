"""Seeded log lines of about 140 bytes, no two alike: repetition would flatter the codecs."""

import hashlib
import os
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

SEED = 20110104
START_MS = 1_700_000_000_000
LEVELS = ["INFO"] * 12 + ["DEBUG"] * 2 + ["WARN", "ERROR"]
SERVICES = ["gateway", "checkout", "search", "auth", "billing", "inventory", "mailer", "storage"]
# Each takes a small number, a large number, a duration and an octet.
MESSAGES = [
    "GET /api/v2/orders/{1} status=200 bytes={0} took={2}ms client=10.4.{3}.17",
    "POST /api/v2/carts/{1}/items status=201 bytes={0} took={2}ms client=10.9.{3}.2",
    "received block blk_{1} of size {0} from /10.251.{3}.84 in {2}ms",
    "cache miss for key user:{1}:profile, loaded {0} bytes from shard {3} in {2}ms",
    "connection to 172.16.{3}.9:{0} reset by peer, retrying job {1} after {2}ms",
    "session {1} opened for uid={0} from 192.168.{3}.40 mfa=true in {2}ms",
    'slow query took={2}ms rows={0} pool={3} sql="SELECT * FROM invoices WHERE id = {1}"',
    "payment {1} captured amount={0} currency=EUR terminal={3} latency={2}ms",
]


def generate(count: int) -> Iterator[str]:
    """Yields lines with their ends. Their timestamps rise strictly, so that none repeats."""
    random_bits = random.Random(SEED).getrandbits
    now_ms, second, date = START_MS, 0, ""
    for _ in range(count):
        # Cutting all the choices from one draw is several times as fast as a draw for each.
        bits = random_bits(58)
        now_ms += 1 + (bits & 3)
        if now_ms // 1000 != second:
            second = now_ms // 1000
            date = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
        message = MESSAGES[bits >> 2 & 7].format(
            bits >> 5 & 0xFFFF, random_bits(30), bits >> 21 & 0x3FF, bits >> 31 & 0xFF
        )
        yield (
            f"{date}.{now_ms % 1000:03}Z {LEVELS[bits >> 39 & 15]} {SERVICES[bits >> 43 & 7]}"
            f"[{1000 + (bits >> 46 & 31)}] trace={random_bits(48):012x} {message}\n"
        )


def log_file(cache: Path, count: int) -> Path:
    """Returns a file of the first `count` lines, and makes it unless the cache has it."""
    generator_version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    path = cache / f"lines-{count}-{generator_version}.log"
    if not path.exists():
        print(f"generating {path}", file=sys.stderr)
        partial = path.with_suffix(f".{os.getpid()}.partial")
        try:
            with partial.open("w", encoding="ascii") as file:
                file.writelines(generate(count))
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)
    return path
