"""Compares `tickwood interface --encode` with rosbags, which parses the same files by itself.

usage: compare.py TICKWOOD FOLDER
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

KINDS = ("msg", "srv", "action")
REQUIRED = {"nav2_msgs/action/NavigateToPose", "nav2_msgs/action/FollowPath"}
BYTES = {"byte": "uint8", "char": "uint8"}


def files_in(folder):
    found = (path for kind in KINDS for path in folder.glob(f"*/{kind}/*.{kind}"))
    return {str(path.relative_to(folder).with_suffix("")): path for path in sorted(found)}


def sections(name, path):
    """Each section, under the name that it has as a message of the same package."""
    package, kind, short = name.split("/")
    texts = re.split(r"^---\s*$", path.read_text(), flags=re.MULTILINE)
    suffixes = [""] if kind == "msg" else [f"Part{index}" for index in range(len(texts))]
    return {f"{package}/msg/{short}{suffix}": text for suffix, text in zip(suffixes, texts)}


def sample(store, rng, node, depth):
    """A random value of a type: as JSON for us, and as an object for rosbags."""
    kind, detail = node
    if kind == Nodetype.NAME:
        fields = {name: sample(store, rng, field, depth + 1) for name, field in store.fielddefs[detail][1]}
        plain = {name: value[0] for name, value in fields.items()}
        objects = {name: value[1] for name, value in fields.items()}
        if plain.pop("structure_needs_at_least_one_member", None) is not None:
            objects = {"structure_needs_at_least_one_member": 0}
        return plain, store.types[detail](**objects)
    if kind == Nodetype.BASE:
        value = scalar(rng, *detail)
        return value, value
    item, size = detail
    count = size if kind == Nodetype.ARRAY else rng.randint(1 if depth < 3 else 0, min(size or 3, 3))
    items = [sample(store, rng, item, depth) for _ in range(count)]
    plain, objects = [value[0] for value in items], [value[1] for value in items]
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        objects = np.array(objects, dtype=BYTES.get(item[1][0], item[1][0]))
    return plain, objects


def scalar(rng, name, bound):
    if name == "string":
        return "".join(rng.choices("abc_/", k=rng.randint(0, bound or 9)))
    if name == "bool":
        return rng.random() < 0.5
    if name.startswith("float"):
        return rng.uniform(-100, 100)
    if name in BYTES:
        return rng.randint(0, 127)
    return rng.randint(int(np.iinfo(name).min), int(np.iinfo(name).max))


def interface(tickwood, folders, *arguments):
    options = [f"--interfaces={folder}" for folder in folders]
    command = [tickwood, "interface", *arguments, *options]
    return subprocess.run(command, capture_output=True, text=True, check=False, env={})


def compare(tickwood, folders):
    """Checks the files of the first folder. The others hold the types that they use."""
    files = {name: path for folder in reversed(folders) for name, path in files_in(folder).items()}
    store = get_typestore(Stores.EMPTY)
    for name, path in files.items():
        for part, text in sections(name, path).items():
            store.register(get_types_from_msg(text, part))
    own, rng = files_in(folders[0]), random.Random(1)
    for name, path in own.items():
        sent = next(iter(sections(name, path)))
        for _ in range(20 if name in REQUIRED else 2):
            plain, message = sample(store, rng, (Nodetype.NAME, sent), 0)
            theirs = bytes(store.serialize_cdr(message, sent, little_endian=True))[4:].hex()
            ours = interface(tickwood, folders, name, "--encode", json.dumps(plain))
            if ours.returncode != 0 or ours.stdout.strip() != theirs:
                sys.exit(f"{path}: {plain}\n ours: {ours.stdout}{ours.stderr}\ntheirs: {theirs}")
    print(f"{folders[0].name}: {len(own)} files parse and encode alike")
    return own


def main():
    tickwood, root = sys.argv[1], Path(sys.argv[2])
    checked = [compare(tickwood, [root])]
    checked += [compare(tickwood, [distro, root]) for distro in sorted(root.glob("_distros/*"))]
    everything = {path for kind in KINDS for path in root.rglob(f"*.{kind}")}
    missed = everything - {path for own in checked for path in own.values()}
    if missed or not REQUIRED <= checked[0].keys():
        sys.exit(f"not checked: {missed or REQUIRED}")


if __name__ == "__main__":
    main()
