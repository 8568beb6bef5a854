"""The knowledge graph: stores, platforms, fruits and hazards, connected by the findings that name them."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from paddle_ner.risk.findings import Finding
from paddle_ner.risk.taxonomy import Taxonomy
from paddle_ner.tables.cells import replace_invalid_xml
from paddle_ner.tables.spreadsheets import escape_csv_formula


class Node(NamedTuple):
    type: str  # Store, Platform, Fruit or Hazard
    name: str


class Edge(NamedTuple):
    source: Node
    relation: str
    target: Node


_RELATIONS = (
    ("Store", "REPORTED_FOR", "Hazard"),
    ("Fruit", "REPORTED_FOR", "Hazard"),
    ("Platform", "REPORTED_FOR", "Hazard"),
    ("Store", "SOLD", "Fruit"),
    ("Store", "SELLS_ON", "Platform"),
)


class KnowledgeGraph:
    """Maps finding node and edge to the row numbers of its reviews."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.nodes: dict[Node, set[int]] = defaultdict(set)
        self.edges: dict[Edge, set[int]] = defaultdict(set)
        rows_by_names = defaultdict(list)
        for finding in findings:
            rows_by_names[finding.stores, finding.platforms, finding.fruits, (finding.hazard,)].append(
                finding.complaint.row_number
            )
        for names, rows in rows_by_names.items():
            names_by_type = zip(("Store", "Platform", "Fruit", "Hazard"), names, strict=True)
            nodes = {
                node_type: [Node(node_type, name) for name in group] for node_type, group in names_by_type
            }
            for node in (node for group in nodes.values() for node in group):
                self.nodes[node].update(rows)
            for source_type, relation, target_type in _RELATIONS:
                # With several nodes on both sides, such as two stores and two platforms, pairs are ambiguous.
                if len(nodes[source_type]) == 1 or len(nodes[target_type]) == 1:
                    for source, target in product(nodes[source_type], nodes[target_type]):
                        self.edges[Edge(source, relation, target)].update(rows)


def write_graph(graph: KnowledgeGraph, directory: Path, taxonomy: Taxonomy, language: str) -> None:
    """Write `graph` to `directory` as GraphML, and as the two CSV files of Neo4j's importer."""
    import networkx

    ids = {node: f"n{index}" for index, node in enumerate(graph.nodes)}

    def list_nodes() -> Iterator[tuple[str, str, int, str]]:
        for node, rows in graph.nodes.items():
            name = taxonomy.get_label(node.name, language) if node.type == "Hazard" else node.name
            yield ids[node], replace_invalid_xml(name), len(rows), node.type

    edges = [
        (ids[source], ids[target], relation, len(rows), ";".join(map(str, sorted(rows))))
        for (source, relation, target), rows in graph.edges.items()
    ]
    network = networkx.DiGraph()
    network.add_nodes_from(
        (node_id, {"label": name, "count": count, "kind": node_type})
        for node_id, name, count, node_type in list_nodes()
    )
    network.add_edges_from(
        (source_id, target_id, {"relation": relation, "count": count, "rows": rows})
        for source_id, target_id, relation, count, rows in edges
    )
    networkx.write_graphml(network, directory / "graph.graphml")

    # Neo4j's importer accepts no byte-order mark and, by default, no line break in a field.
    node_rows = (
        (node_id, escape_csv_formula(" ".join(name.splitlines())), count, f"Entity;{node_type}")
        for node_id, name, count, node_type in list_nodes()
    )
    _write_csv(directory / "nodes.csv", ["id:ID(Entity)", "name", "count:int", ":LABEL"], node_rows)
    _write_csv(
        directory / "relationships.csv",
        [":START_ID(Entity)", ":END_ID(Entity)", ":TYPE", "count:int", "rows:int[]"],
        edges,
    )


def _write_csv(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])
