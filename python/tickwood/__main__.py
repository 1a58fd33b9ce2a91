"""The `tickwood` command."""

import functools
import importlib.util
import io
import signal
import sys
from pathlib import Path

from . import Registry, _native


@functools.cache
def _load_plugin(file: Path) -> _native.Registry:
    """Imports the file, which finds its neighbours as a script would."""
    file = Path(file).resolve()
    sys.path.insert(0, str(file.parent))
    name = file.stem
    module = sys.modules.get(name)
    if module is None or getattr(module, "__file__", None) != str(file):
        spec = importlib.util.spec_from_file_location(name if module is None else f"{name}_plugin", file)
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[spec.name]
            raise
    registry = getattr(module, "registry", None)
    if not isinstance(registry, Registry):
        raise TypeError("it must have a variable `registry = tickwood.Registry()`")
    return registry._native


def main() -> int:
    # The command halts its trees itself, and a KeyboardInterrupt would cut their clean-up short.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    return _native.main(["tickwood", *sys.argv[1:]], _load_plugin)


if __name__ == "__main__":
    sys.exit(main())
