"""Usage: feed.py BROKERS FIRST LAST

Writes the numbers to the three partitions of the topic `in`, in transactions. An aborted one follows each,
so a reader has to get past markers and aborted records, also at the end of the log.
"""

import sys

from confluent_kafka import Producer

brokers, first, last = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
producer = Producer({"bootstrap.servers": brokers, "transactional.id": "feed", "compression.type": "lz4"})
producer.list_topics("in")
producer.init_transactions(120)
for start in range(first, last + 1, 100):
    for word, end in (("value", producer.commit_transaction), ("aborted", producer.abort_transaction)):
        producer.begin_transaction()
        for number in range(start, min(start + 100, last + 1)):
            producer.produce("in", f"{word}-{number}", str(number), number % 3, headers={"n": str(number)})
        assert producer.flush(120) == 0
        end(120)
