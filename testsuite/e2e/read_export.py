#!/usr/bin/env python3
"""read_export.py FORMAT FILE prints an export's stacks as JSON: [{frames, samples}], root first.

It is the quick stand-in for each format's real readers. A format that has only weights is taken to
have a sample for each millisecond. Callgrind has no stacks, so it gives each function alone.
"""
import collections
import gzip
import json
import re
import sys
from xml.etree import ElementTree


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def varints(data):
    at = 0
    while at < len(data):
        value, at = varint(data, at)
        yield value


def message(data):
    fields, at = collections.defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at : at + value], at + value
        fields[key >> 3].append(value)
    return fields


def pprof(data):
    profile = message(gzip.decompress(data))
    assert profile[6][0] == b""
    names = {f[1][0]: profile[6][f[2][0]].decode() for f in map(message, profile[5])}
    lines = {place[1][0]: place[4] for place in map(message, profile[4])}
    calls = {id: [names[message(line)[1][0]] for line in lines[id]] for id in lines}
    for sample in map(message, profile[2]):
        frames = [name for id in varints(sample[1][0]) for name in calls[id]]
        yield frames[::-1], next(varints(sample[2][0]))


def firefox(data):
    profile = json.loads(data)
    shared = profile["shared"]
    tables = [t[part] for t in profile["threads"] for part in ("samples", "markers")]
    for table in tables + [table for table in shared.values() if isinstance(table, dict)]:
        assert all(len(c) == table["length"] for c in table.values() if isinstance(c, list))
    stacks = []
    for frame, back in zip(shared["stackTable"]["frame"], shared["stackTable"]["prefixOffset"]):
        name = shared["funcTable"]["name"][shared["frameTable"]["func"][frame]]
        stacks.append((stacks[-back] if back else []) + [shared["stringArray"][name]])
    for samples in (thread["samples"] for thread in profile["threads"]):
        assert samples["time"] == sorted(samples["time"])
        for stack, weight in zip(samples["stack"], samples["weight"] or [1] * samples["length"]):
            yield stacks[stack], weight


def speedscope(data):
    file = json.loads(data)
    for profile in file["profiles"]:
        assert sum(profile["weights"]) == profile["endValue"]
        assert len(profile["weights"]) == len(profile["samples"])
        period = 10**6 if profile["unit"] == "nanoseconds" else 1
        for stack, weight in zip(profile["samples"], profile["weights"]):
            yield [file["shared"]["frames"][frame]["name"] for frame in stack], weight // period


def trace(data):
    profiles = {}
    for event in json.loads(data)["traceEvents"]:
        if (event["ph"], event["name"]) == ("P", "Profile"):
            profiles[event["id"]] = {}
        elif event["ph"] == "P":
            stacks, chunk = profiles[event["id"]], event["args"]["data"]
            for node in chunk["cpuProfile"]["nodes"]:
                assert node["id"] not in stacks
                name = node["callFrame"]["functionName"]
                stacks[node["id"]] = stacks[node["parent"]] + [name] if "parent" in node else []
            assert len(chunk["timeDeltas"]) == len(chunk["cpuProfile"]["samples"])
            yield from ((stacks[node], 1) for node in chunk["cpuProfile"]["samples"])


def callgrind(data):
    names, is_call = {}, False
    for line in data.decode().split("\n"):
        if named := re.fullmatch(r"(c?)fn=\((\d+)\) ?(.*)", line):
            name = names.setdefault(named[2], named[3])
            function = function if named[1] else name
        elif line.startswith("0x") and not is_call:
            yield [function], int(line.split()[3])
        is_call = line.startswith("calls=")


def svg(data):
    """A box stands on the last one that was drawn in the row below, and over it."""
    rows, boxes = {}, []
    for group in ElementTree.fromstring(data).findall("{*}g/{*}g"):
        title = re.fullmatch(r"(.*?)(?: in .*)? \((\d+) samples, \S+%\)", group.findtext("{*}title"))
        x, y, width = (float(group.find("{*}rect").get(key)) for key in ("x", "y", "width"))
        below = rows.get(y + 18)
        rows[y] = box = {"frames": [], "samples": int(title[2]), "x": x, "end": x + width}
        if below:
            assert below["x"] <= x and x + width <= below["end"] + 1
            box["frames"] = below["frames"] + [title[1]]
            below["samples"] -= box["samples"]
        boxes.append(box)
    return ((box["frames"], box["samples"]) for box in boxes if box["samples"])


def main(format_name, path):
    totals = collections.Counter()
    readers = {read.__name__: read for read in (pprof, firefox, speedscope, trace, callgrind, svg)}
    with open(path, "rb") as file:
        for frames, samples in readers[format_name](file.read()):
            totals[tuple(frames)] += samples
    print(json.dumps([{"frames": frames, "samples": totals[frames]} for frames in sorted(totals)]))


main(*sys.argv[1:])
