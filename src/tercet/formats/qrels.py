"""Relevance judgements: TREC's four columns and BEIR's three."""

from contextlib import closing
from pathlib import Path

from tercet.errors import InputError
from tercet.formats import irds
from tercet.formats.columns import tab_separated, unescape
from tercet.formats.files import DEFAULT_ENCODING, FilePath, find_file
from tercet.formats.listings import listing
from tercet.formats.records import Qrels

_HIGHEST_GRADE = 1_000_000
_GRADE_HEADINGS = ("relevance", "rel", "grade", "label", "judgement", "judgment", "score")


def read_qrels(path: FilePath, encoding: str = DEFAULT_ENCODING) -> Qrels:
    """The judgements in a file, in a BEIR folder's qrels/test.tsv, or of irds:NAME."""
    qrels: Qrels = {}
    if irds.is_dataset(path):
        for item in irds.items(path, "qrels"):
            qrels.setdefault(item.query_id, {})[item.doc_id] = int(item.relevance)
        return qrels
    path = Path(path)
    if path.is_dir():
        path = _test_split(path)
    widths = {3, 4}
    with closing(listing(path, encoding, _GRADE_HEADINGS, "{} 0 {} {}")) as lines:
        for number, line in lines:
            line = line.lstrip("\ufeff").strip()
            if not line or line.startswith("# "):
                continue
            columns = _columns(line, widths)
            if len(columns) not in widths or (grade := _grade(columns[-1])) is None:
                if line.startswith("#"):
                    continue
                if _is_heading(line):
                    widths = {3} if line.count("\t") == 2 else widths
                    continue
                raise InputError(
                    f"{path}, line {number}: {line!r:.80} is not a judgement. Qrels have the "
                    "columns topic, 0, document and a whole-number grade (TREC), or topic, "
                    "document and grade with tabs between (BEIR)."
                )
            # Otherwise a TREC line that has lost its grade would pass for a BEIR one.
            widths = {len(columns)}
            topic, document = unescape(columns[0]), unescape(columns[-2])
            if (earlier := qrels.setdefault(topic, {}).setdefault(document, grade)) != grade:
                raise InputError(
                    f"{path}, line {number}: document {document!r} is graded both {earlier} and "
                    f"{grade} for topic {topic!r}. Keep one judgement."
                )
    if not qrels:
        raise InputError(f"{path} holds no judgements. Check that it is the qrels file.")
    return qrels


def _test_split(folder: Path) -> Path:
    if found := find_file(folder / "qrels", "test.tsv") or find_file(folder, "test.tsv"):
        return found
    raise InputError(f"{folder} is a folder with no qrels/test.tsv. Name the file of judgements.")


def _is_heading(line: str) -> bool:
    columns = line.split()
    return len(columns) > 2 and columns[-1].strip('"').lower() in _GRADE_HEADINGS


def _columns(line: str, widths: set[int]) -> list[str]:
    """Three columns or four. Ids may hold spaces, with or without tabs to tell them apart."""
    words = line.split()
    if 4 in widths and len(words) == 4 and words[1] in ("0", "Q0"):
        return words
    if len(cells := tab_separated(line)) in (3, 4) and all(cells):
        return cells
    if len(words) > 4:
        return [*words[:2], *line.split(None, 2)[2].rsplit(None, 1)]
    return words


def _grade(text: str) -> int | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return int(value) if value.is_integer() and abs(value) <= _HIGHEST_GRADE else None
