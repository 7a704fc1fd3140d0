"""Graphs from files, with names and weights."""

import pytest
from numpy.testing import assert_array_equal

import stigmo


def test_names_and_weights_reach_a_grid(registry, tmp_path):
    (tmp_path / "trails.csv").write_text(
        "Source,Target,Weight\nnest,oak,3\nétang,nest,1\n", encoding="cp1252"
    )
    graph = stigmo.read_graph(tmp_path / "trails.csv")
    table = stigmo.NeighborTable.weighted_graph(len(graph.nodes), graph.links, graph.weights)
    grid = stigmo.PheromoneGrid(registry, table=table, diffusion=0.5)
    grid.upload([8 * (graph.nodes == "nest")])
    grid.step()
    assert dict(zip(graph.nodes, grid.download()[0], strict=True)) == {"nest": 4, "oak": 3, "étang": 1}


def test_weights_are_chosen_or_dropped_on_request_and_never_lost(tmp_path):
    (tmp_path / "roads.csv").write_text("from,to,weight,lanes\n5,7,0.5,2\n")
    assert_array_equal(stigmo.read_graph(tmp_path / "roads.csv", weights="lanes").weights, [2])
    assert_array_equal(stigmo.read_graph(tmp_path / "roads.csv", weights=False).weights, [1])
    assert stigmo.read_graph(tmp_path / "roads.csv", named_nodes=True).nodes.tolist() == ["5", "7"]
    with pytest.raises(stigmo.InputError, match="read_graph"):
        stigmo.read_edge_list(tmp_path / "roads.csv")


def test_read_edge_list_returns_names_in_place_of_ids(tmp_path):
    (tmp_path / "visits").write_text("% bip unweighted\n1 1\n1 2\n")
    names, links = stigmo.read_edge_list(tmp_path / "visits")
    assert names[links].tolist() == [["L1", "R1"], ["L1", "R2"]]
