"""Starts tickwood and its peers on one DDS domain, and waits for conditions."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import messages as ros
from peers import VENDORS

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
PATIENCE_SECONDS = 60


def until(what, probe, patience=PATIENCE_SECONDS):
    """Returns the first true value of `probe`."""
    deadline = time.monotonic() + patience
    while not (value := probe()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.005)
    return value


def call(client, **fields):
    """Sends one request, and returns its reply.

    A DDS client cannot tell whether the server has matched it. Cyclone DDS and Fast DDS repeat
    a request until every reader that they have matched has it, and tickwood holds the reply back.
    """
    until("the server", client.ready)
    seq = client.send(**fields)
    return until("a reply", lambda: next((reply for reply in client.replies() if reply.seq == seq), None))


def ros_args(*parameters):
    return ["--ros-args", *(word for parameter in parameters for word in ("-p", parameter))]


class Process:
    """A child whose two output streams go to one file."""

    def __init__(self, command, log, environment):
        self.log = log
        with log.open("w") as output:
            self.child = subprocess.Popen(command, stdout=output, stderr=output, env=environment, process_group=0)

    @property
    def output(self):
        return self.log.read_text()

    @property
    def running(self):
        return self.child.poll() is None

    def expect(self, text):
        until(f"`{text}` in {self.log.name}", lambda: text in self.output or not self.running)
        assert text in self.output

    def kilobytes(self, figure="VmRSS"):
        return int(re.search(rf"{figure}:\s*(\d+)", Path(f"/proc/{self.child.pid}/status").read_text())[1])

    def events(self, name):
        """The goal IDs for which follow_path_server.py has reported this event."""
        *whole_lines, _ = self.output.split("\n")
        return [line.split()[-1] for line in whole_lines if line.startswith(f"{name} ")]

    def signal_all(self, number):
        """Signals the child together with its Fast DDS bridge, if it has one."""
        if self.running:
            os.killpg(self.child.pid, number)

    def kill(self):
        self.signal_all(signal.SIGKILL)
        self.child.wait()

    def wait(self, patience=PATIENCE_SECONDS):
        return self.child.wait(patience)


class Rig:
    def __init__(self, domain, folder):
        folder.mkdir(exist_ok=True)
        self.domain, self.folder, self.processes, self.nodes = domain, folder, [], []
        # What a command starts with, to run in another network namespace.
        self.host = ()

    def file(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, name, *command, **variables):
        command = (*self.host, *command)
        environment = {**os.environ, "ROS_DOMAIN_ID": str(self.domain), **variables}
        log = self.folder / f"{len(self.processes)}-{name}.log"
        self.processes.append(Process([str(word) for word in command], log, environment))
        return self.processes[-1]

    def tickwood(self, *args, **variables):
        return self.start(args[0], os.environ["TICKWOOD"], *args, **variables)

    def tree(self, body):
        xml = f'<root BTCPP_format="4"><BehaviorTree ID="Main">{body}</BehaviorTree></root>'
        return self.file(f"{len(self.processes)}.xml", xml)

    def run(self, body, *args, **variables):
        """Starts `run --ros` on a tree."""
        return self.tickwood("run", self.tree(body), "--ros", *args, **variables)

    def server(self, vendor, *args, **variables):
        return self.start(vendor, sys.executable, HERE / "follow_path_server.py", vendor, *args, **variables)

    def peer(self, vendor, *args, **variables):
        """Starts one of the small nodes of roles.py."""
        return self.start(args[0], sys.executable, HERE / "roles.py", vendor, *args, **variables)

    def pursuit(self, *parameters, **variables):
        """Starts the server and its simulated base. Path 0 is short, and path 1 all but endless."""
        self.file("path/trajectory/0.csv", "0,0,0\n0.3,0,0\n")
        self.file("path/trajectory/1.csv", "0,0,0\n1000,0,0\n")
        patient = "path.follow.abort.pose_timeout_sec:=30", "path.follow.abort.blocked_timeout_sec:=30"
        return self.tickwood("pursuit", self.folder, "--simulate", *ros_args(*patient, *parameters), **variables)

    def performer(self, body, *parameters):
        """Starts `bt-action` as the node `mover`, which performs `move`."""
        settings = "action_name:=move", f"bt_xml_file:={self.tree(body)}", "rate:=50.0", "wait_for_service_timeout:=60000"
        return self.tickwood("bt-action", *ros_args(*settings, *parameters), "-r", "__node:=mover")

    def node(self, vendor):
        self.nodes.append(VENDORS[vendor](self.domain))
        return self.nodes[-1]

    def start_signal(self, vendor):
        """A function that publishes `true` on /start."""
        publisher = self.node(vendor).publisher("/start", ros.Bool)

        def send():
            publisher.write(ros.Bool(True))

        return send

    def close(self):
        for node in self.nodes:
            node.close()
        for process in self.processes:
            process.kill()
            print(f"--- {process.log.name}\n{process.output[-3000:]}")
