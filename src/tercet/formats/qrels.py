"""Relevance judgements: TREC's four columns and BEIR's three."""

from pathlib import Path

from tercet.errors import InputError
from tercet.formats.columns import tab_separated, unescape
from tercet.formats.files import DEFAULT_ENCODING, FilePath, find_file, open_text
from tercet.formats.records import Qrels

_HIGHEST_GRADE = 1_000_000
_GRADE_HEADINGS = {"score", "rel", "relevance", "grade", "label", "judgement", "judgment"}


def read_qrels(path: FilePath, encoding: str = DEFAULT_ENCODING) -> Qrels:
    """The judgements in a file, or in a BEIR folder's qrels/test.tsv."""
    path = Path(path)
    if path.is_dir():
        path = _test_split(path)
    qrels: Qrels = {}
    with open_text(path, encoding) as lines:
        for number, line in enumerate(lines, 1):
            line = line.lstrip("\ufeff").strip()
            if not line or line.startswith("# "):
                continue
            try:
                topic, document, grade = _judgement(line)
            except ValueError:
                if line.startswith("#") or _is_heading(line):
                    continue
                raise InputError(
                    f"{path}, line {number}: {line!r:.80} is not a judgement. Qrels have the "
                    "columns topic, 0, document and a whole-number grade (TREC), or topic, "
                    "document and grade with tabs between (BEIR)."
                ) from None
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


def _judgement(line: str) -> tuple[str, str, int]:
    if (line.count("\t") in (2, 3) and all(columns := tab_separated(line))) or len(
        columns := line.split()
    ) in (3, 4):
        topic, document, grade = columns[0], columns[-2], columns[-1]
    else:
        topic, _, rest = line.split(None, 2)
        document, grade = rest.rsplit(None, 1)
    value = float(grade)
    if not value.is_integer() or abs(value) > _HIGHEST_GRADE:
        raise ValueError(grade)
    return unescape(topic), unescape(document), int(value)
