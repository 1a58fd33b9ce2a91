"""ROS 2 nodes on two independent DDS implementations, behind one interface.

Each follows the conventions of its vendor's rmw. Names are absolute ("/cmd_vel").
"""

import os
import subprocess
import threading
from collections import deque

from cyclonedds.core import (
    InstanceState,
    Policy,
    Qos,
    ReadCondition,
    SampleState,
    ViewState,
    WaitSet,
)
from cyclonedds.domain import DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from cyclonedds.util import duration

# Cyclone's binding describes a type at its first use, which fails if two threads do it at once.
MAKING_TOPIC = threading.Lock()


class Node:
    def publisher(self, name, kind, **qos):
        return self.writer(f"rt{name}", kind, **qos)

    def subscription(self, name, kind, **qos):
        return self.reader(f"rt{name}", kind, **qos)

    def server(self, name, kind):
        return Server(kind, self.reader(f"rq{name}Request", kind.Request), self.writer(f"rr{name}Reply", kind.Response))

    def client(self, name, kind):
        return Client(kind, self.writer(f"rq{name}Request", kind.Request), self.reader(f"rr{name}Reply", kind.Response))


class Server:
    def __init__(self, kind, reader, writer):
        self.kind, self.reader, self.writer = kind, reader, writer

    def requests(self):
        return self.reader.take()

    def reply(self, request, **fields):
        self.writer.write(self.kind.Response(request.client, request.seq, **fields))


class Client:
    def __init__(self, kind, writer, reader):
        self.kind, self.writer, self.reader = kind, writer, reader
        self.id, self.seq = writer.reply_to(reader), 0

    def ready(self):
        return self.writer.matched() and self.reader.matched()

    def send(self, **fields):
        self.seq += 1
        self.writer.write(self.kind.Request(self.id, self.seq, **fields))
        return self.seq

    def replies(self):
        """Every client of a service sees all of its replies; keeps our own."""
        return [reply for reply in self.reader.take() if reply.client == self.id]


def count(matches):
    """Cyclone's binding sizes its list first, and raises if a peer matches before it is filled."""
    try:
        return len(matches())
    except IndexError:
        return count(matches)


class CycloneWriter(DataWriter):
    def matched(self):
        return count(self.get_matched_subscriptions)

    def reply_to(self, _reader):
        return int.from_bytes(os.urandom(8), "little")

    def close(self):
        self.__del__()


class CycloneReader(DataReader):
    def matched(self):
        return count(self.get_matched_publications)

    def take(self):
        """Leaves out the empty samples that announce a writer's exit."""
        return [sample for sample in super().take(64) if sample.sample_info.valid_data]

    def close(self):
        self.__del__()


class Cyclone(Node):
    def __init__(self, domain):
        self.participant = DomainParticipant(domain)
        self.waitset = WaitSet(self.participant)

    def _endpoint(self, role, topic, kind, reliable=True, latched=False, xcdr2=False):
        qos = Qos(
            Policy.Reliability.Reliable(duration(seconds=1)) if reliable else Policy.Reliability.BestEffort,
            Policy.Durability.TransientLocal if latched else Policy.Durability.Volatile,
            Policy.History.KeepLast(1 if latched else 10),
            Policy.DataRepresentation(use_cdrv0_representation=not xcdr2, use_xcdrv2_representation=xcdr2),
        )
        with MAKING_TOPIC:
            made = Topic(self.participant, topic, kind)
        return role(self.participant, made, qos)

    def writer(self, topic, kind, **qos):
        return self._endpoint(CycloneWriter, topic, kind, **qos)

    def reader(self, topic, kind, **qos):
        reader = self._endpoint(CycloneReader, topic, kind, **qos)
        self.waitset.attach(ReadCondition(reader, SampleState.Any | ViewState.Any | InstanceState.Any))
        return reader

    def wait(self, seconds):
        """Sleeps until any reader has data, or for the time given."""
        self.waitset.wait(duration(seconds=seconds))

    def close(self):
        self.waitset.__del__()
        self.participant.__del__()


class FastEndpoint:
    """A reader or writer in the bridge. Request identities travel beside the body, not in it."""

    def __init__(self, node, role, topic, kind, reliable=True, latched=False):
        self.node, self.kind, self.prefix = node, kind, topic[:2]
        self.id, self.count, self.samples = len(node.endpoints), 0, deque()
        self.guid, self.created, self.reply_reader = None, threading.Event(), None
        node.endpoints.append(self)
        node.send(role, self.id, topic, kind.__idl_typename__, int(reliable), int(latched))
        assert self.created.wait(60), "the Fast DDS bridge does not answer"

    def matched(self):
        return self.count

    def close(self):
        self.node.send("delete", self.id)

    def reply_to(self, reader):
        self.reply_reader = reader
        return self.node.number_of(reader.guid)

    def write(self, message):
        data = message.serialize(use_version_2=False)
        body = (data[:4] + data[20:]).hex()
        if self.prefix == "rq":
            self.node.send("request", self.id, body, self.reply_reader.id)
        elif self.prefix == "rr":
            self.node.send("reply", self.id, body, self.node.guids[message.client], message.seq)
        else:
            self.node.send("write", self.id, data.hex())

    def take(self):
        return [self._decode(*self.samples.popleft()) for _ in range(len(self.samples))]

    def _decode(self, text, sequence, related_guid, related_sequence):
        data = bytes.fromhex(text)
        if self.prefix not in ("rq", "rr"):
            return self.kind.deserialize(data)
        message = self.kind.deserialize(data[:4] + bytes(16) + data[4:])
        message.client = self.node.number_of(related_guid)
        message.seq = int(sequence if self.prefix == "rq" else related_sequence)
        return message


class FastDds(Node):
    """Drives fastdds_bridge.cpp, whose executable is named by FASTDDS_BRIDGE."""

    def __init__(self, domain):
        command = [os.environ["FASTDDS_BRIDGE"], str(domain)]
        self.bridge = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.endpoints, self.guids, self.arrived = [], [], threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with self.bridge.stdout as lines:
            for line in lines:
                match line.split():
                    case ["created", number, guid]:
                        self.endpoints[int(number)].guid = guid
                        self.endpoints[int(number)].created.set()
                    case ["matched", number, count]:
                        self.endpoints[int(number)].count = int(count)
                    case ["data", number, *sample]:
                        self.endpoints[int(number)].samples.append(sample)
                self.arrived.set()

    def send(self, *words):
        print(*words, file=self.bridge.stdin, flush=True)

    def number_of(self, guid):
        """A number that stands for a GUID in a message's `client` field."""
        if guid not in self.guids:
            self.guids.append(guid)
        return self.guids.index(guid)

    def writer(self, topic, kind, **qos):
        return FastEndpoint(self, "writer", topic, kind, **qos)

    def reader(self, topic, kind, **qos):
        return FastEndpoint(self, "reader", topic, kind, **qos)

    def wait(self, seconds):
        self.arrived.wait(seconds)
        self.arrived.clear()

    def close(self):
        self.bridge.stdin.close()
        self.bridge.wait()


VENDORS = {"cyclone": Cyclone, "fastdds": FastDds}
