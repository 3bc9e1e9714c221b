"""Keeps the tables of docs/performance.md, each between two comments that name its group, and its chart."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench.chart import Bar, draw_chart


def rewrite_page(page: Path, reports: Mapping[str, str]) -> None:
    text = page.read_text()
    for group, report in reports.items():
        text = with_report(text, group, report)
    page.write_text(text)
    # Drawn from the page, the chart agrees with it also for groups that another machine has run.
    page.with_suffix(".svg").write_text(draw_chart(list(bars_of(text))))


def with_report(text: str, group: str, report: str) -> str:
    begin, end = f"<!-- bench {group} -->\n", f"<!-- end {group} -->\n"
    if begin not in text:
        text += f"\n## {group.replace('_', ' ').capitalize()}\n\n{begin}{end}"
    return f"{text[: text.index(begin)]}{begin}{report}\n{text[text.index(end) :]}"


def bars_of(text: str) -> Iterator[Bar]:
    """One for each row that has a ratio and a target for it."""
    section, headings = "", list[str]()
    for line in text.splitlines():
        if line.startswith("## "):
            section = line.removeprefix("## ")
        cells = [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        if cells[:1] == ["Work"]:
            headings = cells
        row = dict(zip(headings, cells, strict=False))
        result = re.match(r"([\d.]+) times( as \w+)?", row.get("Result", ""))
        target = re.fullmatch(r"at (most|least) ([\d.]+)", row.get("Target", ""))
        if result and target:
            # A ratio that was rounded to 0 lies off the chart's scale in any case.
            share = max(float(result[1]), 1e-3) / float(target[2])
            against = row.get("Against", "").rpartition(": ")[0]
            yield Bar(
                section,
                label=(row["Work"] + (f" / {against}" if against else "")).replace("`", ""),
                note=f"{result[0]}; {target[0]}",
                margin=share if target[1] == "least" else 1 / share,
                met=row.get("Met") == "yes",
            )
