#!/usr/bin/env python3
"""Times Physarum under a live view, against `stigmo run`.

usage: tools/view_speed.py STIGMO [SIDE]. It needs websocket-client.
"""

import json
import struct
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import websocket

SECONDS = 4


class Client:
    """Asks for frames as the page does, but draws nothing."""

    def __init__(self, url: str, region: list[int]) -> None:
        self.socket = websocket.create_connection(url.replace("http", "ws", 1))
        self.frame = {"do": "frame", "view": 0, "region": region, "pixels": 1024}

    def ask(self, message: dict[str, Any]) -> Any:
        self.socket.send(json.dumps(message))
        data = self.socket.recv_data()[1]
        return json.loads(data[4 : 4 + struct.unpack_from("<I", data)[0]])

    def step(self) -> int:
        return int(self.ask({**self.frame, "region": [0, 0, 1, 1]})["step"])

    def watch(self) -> int:
        """Returns how many pictures have come."""
        pictures, end = 0, time.monotonic() + SECONDS
        while time.monotonic() < end:
            pictures += "picture" in self.ask(self.frame)
        return pictures

    def stall(self) -> int:
        for _ in range(200):
            self.socket.send(json.dumps(self.frame))
        time.sleep(SECONDS)
        return 0


def main(command: str, side: int) -> None:
    settings = [f"world.width={side}", f"world.height={side}", f"agents.mold.count={side * side // 4}"]
    options = [f"--set={setting}" for setting in [*settings, "agents.mold.exclusive=false"]]
    model = [str(Path(__file__).parents[1] / "config/models/physarum.toml"), *options]
    whole, corner = [0, 0, side, side], [0, 0, 200, 200]
    cases = [("the whole world", whole, Client.watch), ("200 × 200 cells", corner, Client.watch)]
    for name, region, behave in [*cases, ("a stalled client", whole, Client.stall)]:
        with subprocess.Popen(
            [command, "view", *model, "--no-open"], stdout=subprocess.PIPE, text=True
        ) as view:
            assert view.stdout
            url = view.stdout.readline().strip()
            driver, client = Client(url, whole), Client(url, region)
            driver.ask({"do": "speed", "value": 0})
            driver.ask({"do": "play"})
            first, start = driver.step(), time.monotonic()
            pictures = behave(client)
            steps, seconds = driver.step() - first, time.monotonic() - start
            view.terminate()
        run = json.loads(subprocess.check_output([command, "run", *model, f"--set=steps={steps}", "--json"]))
        print(
            f"{name}: {pictures / seconds:.1f} pictures a second, {run['seconds'] / seconds:.1%} of the speed"
        )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 4096)
