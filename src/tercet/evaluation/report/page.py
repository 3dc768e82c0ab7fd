"""The report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence

from tercet.evaluation.report.content import Cell, Figure, Number, Passage, Section, Table
from tercet.evaluation.report.markup import Markup, tag

_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5d9e0 }
h3 { margin: 2rem 0 .25rem; font-size: 1.05rem }
nav a { margin-right: 1.25rem; color: #1f62a8; display: inline-block }
.caption { color: #566072; font-size: .9rem; margin: 0 0 .75rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: .92rem; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: left; vertical-align: top }
thead th { border-bottom: 1.5px solid #1c2330; vertical-align: bottom }
tbody tr:nth-child(even) { background: #f4f6f9 }
.number { text-align: right }
td.number { white-space: nowrap }
.sign { display: inline-block; width: 0 }
.up { color: #1f62a8 } .down { color: #b8480f }
.concept { background: #e3edf8; color: #17497d; border-radius: 3px; padding: 0 .25em;
  font-size: .82em }
summary { cursor: pointer; color: #1f62a8 }
svg { max-width: 100%; height: auto }
code { display: block; background: #f4f6f9; padding: .75rem; font-size: .85rem;
  white-space: pre-wrap }
</style>"""
_SIGNS = {1: ("↑", "up", "significantly higher"), -1: ("↓", "down", "significantly lower")}


def page(title: str, summary: Sequence[str], sections: Sequence[Section], command: str) -> str:
    links = (tag("a", s.title, href=f"#part-{n}") for n, s in enumerate(sections, 1))
    body = [tag("h1", title), *(tag("p", line) for line in summary), tag("nav", *links)]
    for number, section in enumerate(sections, 1):
        body.append(tag("h2", section.title, id=f"part-{number}"))
        body += [tag("p", note) for note in section.notes]
        body += map(_item, section.items)
    if command:
        body += [tag("h3", "The command"), tag("code", command)]
    main = tag("main", Markup("\n".join(body)))
    return f"{_HEAD}{tag('title', title)}</head>\n<body>{main}</body></html>\n"


def _item(item: Table | Figure) -> Markup:
    shown = item.svg if isinstance(item, Figure) else _table(item)
    caption = tag("p", item.caption, class_="caption")
    return tag("section", tag("h3", item.title), caption, shown, id=item.name or None)


def _table(table: Table) -> Markup:
    kinds = ["number" if table.is_numeric(n) else None for n in range(len(table.header))]

    def row(name: str, cells: Sequence[Cell]) -> Markup:
        pairs = zip(cells, kinds, strict=True)
        return tag("tr", *(tag(name, *_cell(cell), class_=kind) for cell, kind in pairs))

    rows = tag("tbody", *(row("td", cells) for cells in table.rows))
    shown = tag("div", tag("table", tag("thead", row("th", table.header)), rows), class_="scroll")
    if table.is_folded:
        return tag("details", tag("summary", f"Show {len(table.rows):,} rows"), shown)
    return shown


def _cell(cell: Cell) -> list[str]:
    if isinstance(cell, Passage):
        return [piece for text, style in cell.pieces for piece in _styled(text, style)]
    if isinstance(cell, Number):
        pieces = [tag("b", cell.text) if cell.bold else cell.text]
        if cell.sign:
            arrow, kind, meaning = _SIGNS[cell.sign]
            pieces.append(tag("span", arrow, class_=f"sign {kind}", title=meaning))
        return pieces
    return [] if cell is None else [str(cell)]


def _styled(text: str, style: str) -> list[str]:
    if style == "concept":
        return [" ", tag("span", text, class_="concept")]
    return [tag("b", text) if style == "match" else text]
