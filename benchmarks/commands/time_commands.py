#!/usr/bin/env python3
"""Times `pipespec check`, `dump` and `host` on large streams, side by side with md5sum.

The streams are written here with struct, and not by the encoder under test. They take up to a minute each to write,
and are kept in --keep DIR if that is given.
"""

import argparse
import itertools
import os
import random
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MESSAGES, TIMELINE_DIRECTORY, SELECTION, CAPTURE = 0x04010000, 0x04000000, 0x00040000, 0x0C000000


def packet(word, body):
    return struct.pack("<II", word, len(body)) + body


def opening():
    """Real Arm NN's first metadata, counter directory (uids 0 to 13) and timeline directory (4-byte thread ids)."""
    recording, first, at = (ROOT / "corpus/recordings/armnn-21.08.client.bin").read_bytes(), {}, 0
    while at < len(recording):
        word, length = struct.unpack_from("<II", recording, at)
        first.setdefault(word, recording[at:at + 8 + length])
        at += 8 + length
    return first[0], first[0x00020000] + first[TIMELINE_DIRECTORY]


def timeline(guids):
    """Yields messages as Arm NN's inferences make them: an entity, its links, and a start and an end event."""
    chance = random.Random(1)
    labels = [chance.getrandbits(64) | 1 << 63 for _ in range(20)]
    for index, guid in enumerate(labels):
        yield struct.pack("<IQI12s", 0, guid, 9, b"label %02d" % index)
    classes = labels[0] + 1, labels[1] + 1
    for guid, name in zip(classes, labels):
        yield struct.pack("<IQQ", 2, guid, name)
    workloads = [next(guids) for _ in range(50)]
    for guid in workloads:
        yield struct.pack("<IQ", 1, guid)
    link, event = struct.Struct("<IIQQQQ").pack, struct.Struct("<IQIQ").pack
    for run in itertools.count():
        entity = next(guids)
        yield struct.pack("<IQ", 1, entity)
        yield link(3, 3, next(guids), entity, chance.choice(labels), labels[2])
        yield link(3, 0, next(guids), chance.choice(workloads), entity, labels[3])
        for event_class in classes:
            moment = next(guids)
            yield event(4, 10**12 + 1000 * run, 4711, moment)
            yield link(3, 1, next(guids), entity, moment, event_class)


def packed(messages, size):
    body = b""
    for message in messages:
        body += message
        if len(body) >= size:
            yield packet(MESSAGES, body)
            body = b""


def captures():
    chance = random.Random(2)
    yield packet(SELECTION, struct.pack("<I14H", 10000, *range(14)))
    samples = [b"".join(struct.pack("<HI", uid, chance.getrandbits(20)) for uid in range(14)) for _ in range(997)]
    for index in itertools.count():
        yield packet(CAPTURE, struct.pack("<Q", 10**12 + index * 10**7) + samples[index % 997])


def random_guids():
    chance = random.Random(3)
    return iter(lambda: chance.getrandbits(64), None)


STREAMS = {
    "counting": lambda: packed(timeline(itertools.count()), 1000),
    "large-base": lambda: packed(timeline(itertools.chain(range(50), itertools.count(0x5A5A << 40))), 1000),
    "random": lambda: packed(timeline(random_guids()), 1000),
    "tiny-packets": lambda: packed(timeline(itertools.count()), 1),
    "captures": captures,
}


def write_stream(path, packets, size):
    with open(path.with_suffix(".partial"), "wb") as file:
        written = file.write(b"".join(opening()))
        while written < size:
            written += file.write(next(packets))
    path.with_suffix(".partial").rename(path)


def measure(command, drive=None):
    """The processor seconds and the peak megabytes of one run."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if drive:
        try:
            drive()
        finally:
            process.terminate()
    _, status, usage = os.wait4(process.pid, 0)
    # A replayed stream's timestamps are not the clock's, which a live host rightly reports.
    if os.waitstatus_to_exitcode(status) not in ((0, 1) if drive else (0,)):
        raise SystemExit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def flood(name, path):
    with socket.socket(socket.AF_UNIX) as link, open(path, "rb") as file:
        for _ in range(1000):
            if link.connect_ex((b"\0" + name.encode()).ljust(108, b"\0")) == 0:
                break
            time.sleep(0.01)
        link.sendall(file.read(len(opening()[0])))
        link.recv(8)
        while block := file.read(1 << 16):
            link.sendall(block)
        link.shutdown(socket.SHUT_WR)
        link.recv(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pipespec", default=ROOT / "build/release/bin/pipespec")
    parser.add_argument("--megabytes", type=float, default=200)
    parser.add_argument("--runs", type=int, default=5, help="the fastest counts")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("streams", nargs="*", default=list(STREAMS), metavar="STREAM", help=", ".join(STREAMS))
    options = parser.parse_args()
    name = f"pipespec-flood-{os.getpid()}"
    print("| Stream | `md5sum` | `check` | `dump` | `dump --json` | `host` |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for stream in options.streams:
            path = (options.keep or Path(scratch)) / f"{stream}-{options.megabytes:g}.bin"
            if not path.exists():
                write_stream(path, STREAMS[stream](), options.megabytes * 1e6)
            commands = [(["md5sum", path], None)]
            commands += [([options.pipespec, *words.split(), path], None) for words in ("check", "dump", "dump --json")]
            commands += [([options.pipespec, "host", "-n", name], lambda: flood(name, path))]
            rounds = [[measure(*command) for command in commands] for _ in range(options.runs)]
            (base, _), *others = map(min, zip(*rounds))
            cells = [f"{seconds / base:.2f}×, {megabytes:.0f} MB" for seconds, megabytes in others]
            print(f"| {stream} | {base:.2f} s | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
