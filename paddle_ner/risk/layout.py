"""The files of a report directory, and their identification when the directory has no manifest."""

import re
from pathlib import Path

from paddle_ner.storage.outputs import DirectoryLayout

PAGE_FILE = "report.html"

_PREFIX_BYTES = 1 << 16
# How release 0.1.0.dev0, which wrote no manifest, began each file. These must not follow later formats.
_RELEASE_PATTERNS = {
    "alerts.json": r'\[\]\n\Z|\[\{"kind": "(rate|rise|illness)", "subject": "(store|fruit|file)", "store": ',
    "findings.csv": (
        "\ufeff(行号,日期,店铺,水果,平台,风险类别,严重程度,原文说法,置信度,评论,重复的行"
        "|Row,Date,Store,Fruit,Platform,Hazard,Severity,Mention,Score,Review,Repeated in rows)\r\n"
    ),
    "graph.graphml": (
        r'<\?xml [^>]*>\s*<graphml [^>]*>\s*(<graph edgedefault="directed"( />|></graph>)\s*</graphml>\s*\Z'
        r'|(<key [^>]*>\s*){3,6}<graph edgedefault="directed">\s*<node id="n0">\s*<data key="d0">[^<]*</data>'
        r'\s*<data key="d1">\d+</data>\s*<data key="d2">(Store|Platform|Fruit|Hazard)</data>)'
    ),
    "nodes.csv": (
        r"id:ID\(Entity\),name,count:int,:LABEL\n(\Z|n0,.*,\d+,Entity;(Store|Platform|Fruit|Hazard)\n)"
    ),
    "relationships.csv": (
        r":START_ID\(Entity\),:END_ID\(Entity\),:TYPE,count:int,rows:int\[\]\n"
        r"(\Z|n\d+,n\d+,(REPORTED_FOR|SOLD|SELLS_ON),\d+,\d)"
    ),
    PAGE_FILE: (
        r'<!doctype html>\n<html lang="(zh|en)">\n<head>\n(<meta [^>]*>\n){2}'
        r'<link rel="icon" href="data:,">\n'
        r"<title>(食品安全风险报告|Food-safety risk report)</title>\n<style>\n:root \{\n  --ink: "
    ),
}


def _identify_report_files(directory: Path) -> list[str]:
    """Return the names of the files in `directory` whose content shows that a report wrote them."""
    names = [name for name, pattern in _RELEASE_PATTERNS.items() if _has_prefix(directory / name, pattern)]
    # An empty alert list or graph could be another program's, so a file with our own wording is required.
    return names if {PAGE_FILE, "findings.csv"}.intersection(names) else []


def _has_prefix(path: Path, pattern: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return re.match(pattern, stream.read(_PREFIX_BYTES).decode(errors="replace")) is not None


REPORT_LAYOUT = DirectoryLayout(
    "report",
    ("alerts.json", "findings.csv", "graph.graphml", "nodes.csv", "relationships.csv", PAGE_FILE),
    _identify_report_files,
)
