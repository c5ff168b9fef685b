"""brief.py TRACE: prints the device, the bytes and the further fields of each line, and empties the trace."""

import json
import sys
from pathlib import Path

trace = Path(sys.argv[1])
for line in map(json.loads, trace.read_text(encoding="utf-8").splitlines()):
    further = [f"{key}={line[key]}" for key in ("bytes_between_ranks", "streamed_pieces", "unsplit") if key in line]
    kind = "nest" if line["nests"] else "copy"
    print(kind, line["device"], f"to={line['bytes_to_device']}", f"from={line['bytes_from_device']}", *further)
trace.unlink()
