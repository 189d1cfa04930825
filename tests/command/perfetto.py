"""Reads Perfetto's binary format as its trace processor does, and checks what that relies on."""
import collections

Slice = collections.namedtuple("Slice", "name begin end depth call")
BEGIN, END, COUNTER = 1, 2, 4


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(data):
    at = 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7:
            assert key & 7 == 2 and at + value <= len(data)
            value, at = data[at:at + value], at + value
        yield key >> 3, value


class Trace:
    """`slices` and `counters` map each track's name, or a thread's tid, to a list."""

    def __init__(self, data):
        tracks, names, events = {}, {}, []
        for number, packet in fields(data):
            packet = dict(fields(packet))
            assert number == 1 and packet[10] == 1
            assert tracks or names or packet[13] == 1 or 60 in packet
            for kind, entry in fields(packet.get(12, b"")):
                entry = dict(fields(entry))
                assert (kind, entry[1]) not in names
                names[kind, entry[1]] = entry[2].decode()
            if 60 in packet:
                track = dict(fields(packet[60]))
                tracks[track[1]] = dict(fields(track[4]))[2] if 4 in track else track[2].decode()
            if 11 in packet:
                event = dict(fields(packet[11]))
                name = names[2, event[10]] if event[9] == BEGIN else None
                events.append((packet[8], tracks[event[11]], event[11], name, event))
        self.slices, self.counters = collections.defaultdict(list), collections.defaultdict(list)
        stacks = collections.defaultdict(list)
        for time, track, uuid, name, event in sorted(events, key=lambda each: each[0]):
            stack = stacks[uuid]
            if event[9] == BEGIN:
                stack.append((name, time, dict(fields(event.get(4, b""))).get(3)))
            elif event[9] == END:
                name, begin, call = stack.pop()
                self.slices[track].append(Slice(name, begin, time, len(stack), call))
            else:
                assert event[9] == COUNTER
                self.counters[track].append((time, event[30]))
        assert not any(stacks.values())
