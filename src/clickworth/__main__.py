"""The process around a command: what the system refuses ends in one line, never in a traceback."""

import gc
import os
import sys

from clickworth.runtime import tune_process


def run() -> None:
    """Run the command line as a process of its own."""
    tune_process()
    try:
        from clickworth.cli.main import main

        try:
            main()
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        print("Error: out of memory. Give less input at a time.", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try to flush it again
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        place = f": {error.filename!r}" if error.filename else ""
        print(f"Error: {error.strerror or error}{place}.", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # on its way out, Python would search every loaded module for garbage


if __name__ == "__main__":
    run()
