"""apply_fixits.py SOURCE < MESSAGES: prints the source with the edits of -fdiagnostics-parseable-fixits."""

import re
import sys
from pathlib import Path

FIX_IT = re.compile(rb'^fix-it:".*":\{(\d+):(\d+)-(\d+):(\d+)\}:"(.*)"$', re.MULTILINE)


def main() -> None:
    text = Path(sys.argv[1]).read_bytes()
    line_starts = [0] + [newline.end() for newline in re.finditer(b"\n", text)]
    edits = []
    for line, column, end_line, end_column, escaped in FIX_IT.findall(sys.stdin.buffer.read()):
        begin = line_starts[int(line) - 1] + int(column) - 1
        end = line_starts[int(end_line) - 1] + int(end_column) - 1
        edits.append((begin, end, escaped.decode("unicode_escape").encode("latin-1")))
    for begin, end, replacement in sorted(edits, reverse=True):
        text = text[:begin] + replacement + text[end:]
    sys.stdout.buffer.write(text)


main()
