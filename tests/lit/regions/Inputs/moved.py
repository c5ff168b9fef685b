"""moved.py TRACE LEAST MOST: the bytes that a trace shows as copied must lie between the two."""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as trace:
    moved = sum(line["bytes_to_device"] + line["bytes_from_device"] for line in map(json.loads, trace))
sys.exit(0 if int(sys.argv[2]) <= moved <= int(sys.argv[3]) else f"{moved} bytes were copied")
