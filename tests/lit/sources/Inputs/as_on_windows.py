"""as_on_windows.py SOURCE: prints it with a byte-order mark, CRLF and tabs, and without its last line's end."""

import sys
from pathlib import Path

text = Path(sys.argv[1]).read_text(encoding="utf-8").rstrip("\n")
sys.stdout.buffer.write(text.replace("  ", "\t").replace("\n", "\r\n").encode("utf-8-sig"))
