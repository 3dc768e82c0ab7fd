"""What the benchmarks share: the data folder's layout, and tables."""

import argparse
import json
import lzma
from pathlib import Path

COLLECTIONS = ["cranfield", "cisi", "cacm", "med", "vaswani", "scifact"]


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder: see benchmarks/README.md")
    return parser


def articles(data):
    with lzma.open(data / "text" / "wikipedia.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def passages(data):
    """The articles' lines of twenty words or more."""
    return [
        {"id": f"{article['id']}-{number}", "text": line}
        for article in articles(data)
        for number, line in enumerate(article["text"].split("\n"))
        if len(line.split()) >= 20
    ]


def print_table(headers, rows):
    """In Markdown, for the docs."""
    for row in [headers, ["---"] * len(headers), *rows]:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
