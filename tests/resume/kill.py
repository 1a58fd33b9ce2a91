"""Kills the example mission with SIGKILL at 100 random moments, and resumes it each time.

On its virtual clock the mission takes a moment only, so its poses go to a small pipe here: it gets no further
than they are read. Each round ends with a run that is left alone, and that must have the right score.
"""

import fcntl
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MISSION = Path(__file__).resolve().parents[2] / "examples/relay"
KILLS = 100


def place(state):
    """The running nodes in the checkpoint, which must be whole."""
    nodes = json.loads(state.read_text())["run"]["nodes"] if state.exists() else []
    return [node["path"] for node in nodes if node["status"] == "RUNNING"]


def kill_after(command, size, pause):
    """Lets the run write `size` bytes of poses. Tells whether it was still running then."""
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    run = subprocess.Popen([*command, "--poses", f"/dev/fd/{writer}"], pass_fds=[writer], **quiet)
    os.close(writer)
    with os.fdopen(reader, "rb", buffering=0) as poses:
        while size > 0 and (chunk := poses.read(min(size, 4096))):
            size -= len(chunk)
        time.sleep(pause)
        run.kill()
        return run.wait() == -9


def main(tickwood):
    chance, kills, rounds, successes, places = random.Random(1), 0, 0, 0, set()
    with tempfile.TemporaryDirectory() as folder:
        state, poses = Path(folder, "state.json"), Path(folder, "poses.csv")
        command = [tickwood, "run", MISSION, "--fast"]
        subprocess.run([*command, "--poses", poses], check=True, capture_output=True)
        size = poses.stat().st_size
        command += ["--checkpoint", state, "--resume"]
        while kills < KILLS:
            state.unlink(missing_ok=True)
            gate_kills = 0
            for _ in range(4):
                if kills < KILLS and kill_after(command, chance.randrange(size // 3), chance.uniform(0, 0.12)):
                    kills += 1
                    places.update(place(state)[-1:])
                    gate_kills += "round/gate" in place(state)
            last = subprocess.run(command, capture_output=True, text=True, check=False)
            assert "\nscore = 3\n" in f"\n{last.stdout}", last
            # A drive that starts again may overrun its timeout, and kills in two attempts at the gate use them up.
            assert last.returncode == 0 or gate_kills >= 2, last
            successes += last.returncode == 0
            rounds += 1
    assert len(places) >= 8, f"the kills hit only {places}"
    print(f"{kills} kills at {len(places)} different steps; all {rounds} missions ended with score 3, {successes} in SUCCESS")


if __name__ == "__main__":
    main(sys.argv[1])
