"""The indexer subprocess. It syncs the index for each byte on stdin, then writes one to stdout."""

import os
import pickle
import sys
from contextlib import suppress


def main() -> None:
    sys.path[:], parent_settings = pickle.load(sys.stdin.buffer)
    import django.conf

    django.conf.settings.configure(**parent_settings)
    django.setup()
    from papers.search.index.manager import get_index_manager

    with suppress(BrokenPipeError):
        while sys.stdin.buffer.read(1):
            get_index_manager().sync()
            os.write(sys.stdout.fileno(), b".")


if __name__ == "__main__":
    main()
