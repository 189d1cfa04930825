"""Sums the instructions of every range of a capture, through corewalk's Python package."""
import json
import sys

import corewalk

total = 0
for batch in corewalk.open(sys.argv[1], threads=1).ranges():
    total += batch["instructions"].sum()
print(json.dumps({"instructions": int(total)}))
