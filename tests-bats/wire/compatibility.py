"""Holds a server to docs/compatibility.md. Usage: compatibility.py SCENARIO URL [ARGUMENT...]"""

import re
import sys
from pathlib import Path

import layout
from client import Client, expect, make_batch, wait_until

PAGE = Path(__file__).parents[2] / "docs/compatibility.md"
FIRST_KEY_OF_KLOGS_OWN = 10_000
UNSUPPORTED_VERSION = 35


def advertised(client):
    client.send_bytes(18, 0, b"")
    _, ranges = layout.decode("h[hhh]", client.receive_bytes())
    return {key: f"{first}" if first == last else f"{first}-{last}" for key, first, last in ranges}


def table():
    """For each key, its versions in klog and in Kafka."""
    rows = re.findall(r"^\| (\d+) \| \w+ \| ([\d-]+) \| ([\d-]+) \|$", PAGE.read_text(), re.MULTILINE)
    return {int(key): versions for key, *versions in rows}


def klogs_column(url):
    served = {key: text for key, text in advertised(Client(url)).items() if key < FIRST_KEY_OF_KLOGS_OWN}
    expect(served, {key: versions[0] for key, versions in table().items()})


def kafkas_column(url):
    served, listed = advertised(Client(url)), table()
    assert listed
    expect({key: served.get(key) for key in listed}, {key: versions[1] for key, versions in listed.items()})


def unserved(url):
    """The connection stays usable."""
    client = Client(url)
    assert not {39, 55, 76} & set(advertised(client))
    client.send_bytes(39, 1, b"")
    expect(layout.decode("hqi", client.receive_bytes()), [UNSUPPORTED_VERSION, 0, 0])
    why = "klog has no KRaft quorum, and does not serve DescribeQuorum"
    expect(client.call_flexible(55, 2, "", [], "hs[i][i]"), [UNSUPPORTED_VERSION, why, [], []])
    why = "klog has no share groups, and does not serve ShareGroupHeartbeat"
    expect(client.call_flexible(76, 1, "", [], "ihssiib"), [0, UNSUPPORTED_VERSION, why, "", 0, 0, -1])
    why = "klog has no share groups, and does not serve ShareGroupDescribe"
    described = client.call_flexible(77, 1, "[s]b", [["g"], 0], "i[hsssiis[i]i]")[1]
    expect([group[:3] for group in described], [[UNSUPPORTED_VERSION, why, "g"]])
    expect(client.create("t"), 0)


def special_offsets(url):
    client = Client(url)
    client.create("t")
    client.produce("t", make_batch([b"a", b"b"]))

    def offsets(version, *times):
        asked = [-1, 0, [("t", [(0, -1, time_ms) for time_ms in times])]] + [1000] * (version == 10)
        reply = client.call_flexible(2, version, "ib[s[iiq]]" + "i" * (version == 10), asked, "i[s[ihqqi]]")
        return [(row[1], row[3]) for row in reply[1][0][1]]

    expect(offsets(10, -1), [(0, 2)])
    expect(offsets(9, -5), [(0, -1)])  # The last offset in tiered storage.
    expect(offsets(8, -5), [(UNSUPPORTED_VERSION, -1)])
    expect(offsets(10, -1, -2), [(42, -1)])


def transactions_by_pattern(url):
    client = Client(url)
    for name in "job-1", "job-2", "other-job-1":
        asked = [name, 60_000, -1, -1]
        wait_until(lambda name=name: client.call_flexible(10, 3, "sb", [name, 1], "ihsisi")[1] == 0)
        wait_until(lambda asked=asked: client.call_flexible(22, 4, "siqh", asked, "ihqh")[1] == 0)

    def listed(pattern):
        _, error, _, rows = client.call_flexible(66, 2, "[s][q]qs", [[], [], -1, pattern], "ih[s][sqs]")
        return error or sorted(row[0] for row in rows)

    expect(listed(r"job-\d"), ["job-1", "job-2"])
    expect(listed("job"), [])
    expect(listed("("), 128)
    for everything in None, "":
        expect(listed(everything), ["job-1", "job-2", "other-job-1"])


globals()[sys.argv[1]](*sys.argv[2:])
