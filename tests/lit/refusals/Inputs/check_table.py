"""check_table.py TABLE PAGE: each message of the table has one row in the page, and no other row is there."""

import re
import sys
from pathlib import Path

STRING = r'"((?:[^"\\]|\\.)*)"'


def messages_of(table: str) -> set[str]:
    """The messages as the page spells them."""
    entries = re.finditer(rf"^MDH_(?:ERROR|WARNING|NOTE|REMARK)\(\w+,(?:\s*{STRING})+\)", table, re.MULTILINE)
    texts = ("".join(re.findall(STRING, entry[0])) for entry in entries)
    return {re.sub(r"%\d", "…", text).replace("|", r"\|") for text in texts}


def main() -> int:
    table, page = (Path(name).read_text(encoding="utf-8") for name in sys.argv[1:])
    messages = messages_of(table)
    rows = set(re.findall(r"^\| `(.*?)` \| \S.* \|$", page, re.MULTILINE))
    for message in sorted(messages - rows):
        print(f"add to the page:\n| `{message}` | CURE |")
    for row in sorted(rows - messages):
        print(f"no longer a message: {row}")
    return 0 if messages == rows and messages else 1


sys.exit(main())
