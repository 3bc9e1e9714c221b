"""A lone server and a cluster at a low rate, whose memory, descriptors and threads must stay flat."""

import itertools
import time

from torture.rig.processes import Processes, wait_until
from torture.soak.gauges import Gauges
from torture.soak.sites import start_cluster, start_lone
from torture.soak.traffic import Traffic
from torture.trial import Failure

UNIT = "minutes"
SHORT = 0
SHARE = 2

BEAT_SECONDS = 1.5
# Retention and compaction need so much to have anything to do.
LEAST_BEATS = 60


def run(trial):
    with Processes(trial) as processes:
        lone, cluster = (
            Traffic(processes, start(processes), trial.tried) for start in (start_lone, start_cluster)
        )
        copier = processes.start(
            "lone-copier",
            "klog-replicate",
            lone.site.urls[0],
            "copy",
            "--groups",
            "--no-keep-old",
            "--topics=events|table",
        )
        gauges = Gauges(trial.work / "samples.csv")
        end = time.monotonic() + (trial.seconds or trial.count * 60)
        for beat in itertools.count():
            began = time.monotonic()
            if began >= end and beat >= LEAST_BEATS:
                break
            processes.expect_none_has_died()
            gauges.read(trial.elapsed(), [*lone.residents(), copier, *cluster.residents()])
            lone.beat()
            cluster.beat()
            (lone, cluster)[beat % 2].visit(beat // 2)
            time.sleep(max(0, began + BEAT_SECONDS - time.monotonic()))
        trial.say(f"medians of the second and the last third:\n{gauges.table()}")
        lone.finish()
        cluster.finish()
        wait_until(
            lambda: sum(row["end"] for row in lone.describe("copy/events")) == lone.sent,
            "the copy to catch up",
        )
        processes.expect_none_has_died()
        trial.tried["minutes"] += int(trial.elapsed() // 60)
        if growth := gauges.growth():
            raise Failure("\n".join(growth))
