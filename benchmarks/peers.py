"""Tercet beside every peer: gensim, bm25s, tantivy, and all-MiniLM-L6-v2 with BM25."""

import subprocess
import sys
from pathlib import Path

from common import arguments

if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    # A process each, so that one library's idle threads do not slow the next.
    for script in ("training.py", "lexical.py", "hybrid.py"):
        subprocess.run([sys.executable, Path(__file__).with_name(script), data], check=True)
        print(flush=True)
