"""Python's job in the benchmark: indexes made-up documents, compares them, and goes through JSON."""
import collections
import difflib
import json
import random
import re
import textwrap

draw = random.Random(1)
words = ["".join(draw.choices("etaoinshrdlu", k=draw.randint(2, 9))) for _ in range(600)]
documents = [textwrap.fill(" ".join(draw.choices(words, k=300))) for _ in range(40)]
index: dict[str, list[int]] = collections.defaultdict(list)
for number, document in enumerate(documents):
    for word in re.findall(r"\b[aeiou]?\w{3,}\b", document):
        index[word].append(number)
for first, second in zip(documents, documents[1:]):
    print(len(list(difflib.unified_diff(first.split(), second.split()))))
print(sorted(json.loads(json.dumps(index, indent=1)), key=lambda word: len(index[word]))[-5:])
