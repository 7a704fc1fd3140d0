"""What the server refuses, and what it does with changes that no browser is needed to make."""

import contextlib
import http.client
import json
import socket
import subprocess
from pathlib import Path

import numpy
import pytest
import websocket

import stigmo


def status_of(viewer, target, method="GET", **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", viewer.port, timeout=20)) as connection:
        connection.request(method, target, headers=headers)
        return connection.getresponse().status


def test_only_the_page_is_served_and_only_with_the_token_host_and_origin(view):
    viewer = view("ants")
    query = viewer.url[viewer.url.index("?") :]
    assert status_of(viewer, "/" + query) == status_of(viewer, "/" + query, Host="localhost:9") == 200
    assert {status_of(viewer, target) for target in ("/", "/?token=", "/" + query[:-1], f"/{query}0")} == {
        403
    }
    assert status_of(viewer, "/" + query, Host="example.test") == 403
    assert status_of(viewer, "/" + query, Origin="http://example.test") == 403
    assert status_of(viewer, "/ants.toml" + query) == 404
    assert status_of(viewer, "/" + query, "POST") == 405
    assert status_of(viewer, "/" + query, Cookie="x" * 17_000) == 431
    with socket.create_connection(("127.0.0.1", viewer.port)) as raw:
        raw.sendall(b"\x00nonsense\r\n\r\n")
        assert raw.recv(12).endswith(b" 400")
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        viewer.connect(origin="http://127.0.0.1:1")
    viewer.url = viewer.url[:-1]
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        viewer.connect()


def test_wrong_messages_are_refused_and_change_nothing(view):
    client = view("ants").connect()
    before = client.frame()["digest"]
    for text in (
        "",
        "{",
        "[]",
        '{"do": 1}',
        "[" * 9000,
        '{"do": "open"}',
        '{"do": "frame"}',
        '{"do": "set"}',
    ):
        assert "error" in client.send(text)
    for do, message in [
        ("set", {"key": "agents.ants.rule", "value": "mine.hpp"}),
        ("set", {"key": "world.walls", "value": 1}),
        ("set", {"key": "fields.trail.diffusion", "value": 2}),
        ("set", {"key": "agents.ants.departures", "value": 0.5}),
        ("paint", {"points": [[71, 0]], "radius": 1}),
        ("paint", {"points": [[0, 0]] * 65, "radius": 1}),
        ("paint", {"points": [[0, 0]], "radius": 1, "field": "map.png", "value": 1}),
        ("frame", {"view": 0, "region": [0, 0, 72, 71], "pixels": 9}),
        ("frame", {"view": 0, "region": [0, 0, 71, 71], "pixels": 10**6}),
        ("speed", {"value": -1}),
    ]:
        assert "error" in client.ask(do, **message)
    assert client.frame()["digest"] == before
    assert "events" not in client.ask("save")["text"]
    client.socket.send("x" * 17_000)
    assert client.socket.recv_frame().data[:2] == (1009).to_bytes(2, "big")


def test_the_number_of_pages_is_limited(view):
    viewer = view("ants")
    clients = [viewer.connect() for _ in range(8)]
    with pytest.raises(websocket.WebSocketBadStatusException, match="503"):
        viewer.connect()
    assert clients[0].frame()["step"] == 0


def test_a_client_that_never_reads_neither_stops_the_run_nor_makes_memory_grow(view):
    viewer = view("gray_scott", "--set", "world.width=1024", "--set", "world.height=1024", "--devices", "cpu")
    watcher, stalled = viewer.connect(), viewer.connect()
    watcher.ask("play")

    def resident_bytes_after(steps):
        last = watcher.frame()["step"] + steps
        while watcher.frame()["step"] < last:
            pass
        return int(Path(f"/proc/{viewer.process.pid}/statm").read_text().split()[1]) * 4096

    for _ in range(300):
        stalled.socket.send(
            json.dumps({"do": "frame", "view": 0, "region": [0, 0, 1024, 1024], "pixels": 1024})
        )
    first = resident_bytes_after(150)
    # Answers to all of its messages would take 300 MB.
    assert resident_bytes_after(500) < first + 30e6


def test_a_port_in_use_and_a_graph_get_a_clear_message(view, tmp_path):
    def refusal(*arguments):
        run = subprocess.run(["stigmo", "view", *arguments], capture_output=True, text=True, timeout=60)
        assert (run.returncode, run.stdout) == (2, "")
        return run.stderr

    port = str(view("ants").port)
    assert f"port {port} of 127.0.0.1: another program" in refusal(
        stigmo.bundled_models()["ants"], "--port", port
    )
    (tmp_path / "links.txt").write_text("1 2\n")
    (tmp_path / "graph.toml").write_text("steps = 1\nworld.graph = 'links.txt'\nfields.a = {}\n")
    assert "no positions" in refusal(tmp_path / "graph.toml")


def test_a_picture_is_reduced_to_what_is_asked_for_and_not_sent_twice(connect):
    world = stigmo.World(stigmo.Registry(), 400, 200)
    world.add_field("a").upload(numpy.tile(numpy.arange(400) // 100, (200, 1)))
    with stigmo.LiveView(world) as live:
        client = connect(live.url)
        answer = client.frame(region=[0, 100, 400, 100], pixels=4)
        start = answer["picture"]["layers"][0]["levels"]
        assert list(answer["arrays"][start:]) == [0, 85, 169, 254]
        assert "picture" not in client.frame(region=[0, 100, 400, 100], pixels=4)


def test_a_world_without_a_model_takes_changes_directly(connect):
    world = stigmo.World(stigmo.Registry(), 8, 8)
    odor = world.add_field("odor", diffusivity=0, wind=[0, 0])
    with stigmo.LiveView(world) as live:
        client = connect(live.url)
        client.ask("paint", field="odor", value=8, radius=1, points=[[3, 3]])
        client.ask("paint", radius=0, points=[[3, 2]])
        assert odor.summary().sum == 32
        client.ask("set", key="fields.odor.decay", value=numpy.log(2))
        client.ask("step")
        assert odor.summary().sum == pytest.approx(16)
        assert "no model" in client.ask("save")["error"]
    with pytest.raises(stigmo.StateError, match="closed"):
        live.world.step()


@pytest.mark.parametrize("name", ["maze", "plume", "tumor", "physarum"])
def test_every_control_of_a_model_replays(view, tmp_path, name):
    client = view(name).connect()
    for control in client.frame()["controls"]:
        value = control["value"]
        changed = (
            float(not value) if isinstance(value, bool) else value if control["is_whole"] else 0.9 * value
        )
        assert "error" not in client.ask("set", key=f"{control['owner']}.{control['name']}", value=changed)
        client.ask("step")
    client.ask("paint", radius=2, points=[[20, 20, 18]], open=name == "maze")
    client.ask("step")
    (tmp_path / "saved.toml").write_text(client.ask("save")["text"])
    run = subprocess.run(
        ["stigmo", "run", tmp_path / "saved.toml", "--json"], check=True, capture_output=True
    )
    assert json.loads(run.stdout)["digest"] == client.frame()["digest"]


def test_a_rule_in_python_is_steered_and_replays_from_another_folder(view, tmp_path):
    rules = Path(__file__).parents[1] / "python_rules/twins.py"
    settings = ["--set", f'agents.mold.rule="{rules}"', "--set", 'agents.mold.rule_name="Physarum"']
    client = view("physarum", *settings).connect()
    client.ask("step")
    assert "error" not in client.ask("set", key="agents.mold.turn_angle", value=10)
    client.ask("step")
    (tmp_path / "saved.toml").write_text(client.ask("save")["text"])
    output = subprocess.check_output(["stigmo", "run", tmp_path / "saved.toml", "--json"])
    assert json.loads(output)["digest"] == client.frame()["digest"]
