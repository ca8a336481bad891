"""Copies the library seed, with no NUL bytes from a function's name to the end of its table."""

import pathlib
import re
import sys

content = pathlib.Path(sys.argv[1]).read_bytes()
pathlib.Path(sys.argv[2]).write_bytes(
    re.sub(rb"(?<=\0)(?:local|plain)(?:\0[\w.@]+)*\0", lambda run: run[0].replace(b"\0", b"x"),
           content))
