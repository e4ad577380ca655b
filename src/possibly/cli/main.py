"""The entry point. Nothing heavy is imported until the arguments have been read."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from possibly.cli.options import UsageError, parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if arguments is None:
        # In a process of its own, time spent sweeping NumPy's and SciPy's objects is wasted.
        gc.set_threshold(10**5)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        options = parser().parse_args(arguments)
        from possibly.cli.delivery import check_outputs, deliver

        check_outputs(options)
        deliver(importlib.import_module(f"possibly.cli.{options.command}").run(options), options)
    except KeyboardInterrupt:
        return _fail("stopped.", 130)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except UsageError as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 1)
    except (ValueError, TypeError) as error:
        return _fail(str(error), 1)
    except Exception as error:
        return _fail(f"{type(error).__name__}: {error}", 1)
    return 0


def _fail(message: str, status: int) -> int:
    from possibly.present.tables import printable

    print(f"possibly: {printable(' '.join(message.split()))}", file=sys.stderr)
    return status
