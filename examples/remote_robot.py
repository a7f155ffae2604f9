"""The robot on another computer, through socket://.

The bridge has no password and no encryption: whoever can reach its port can drive the motors. So it
listens on 127.0.0.1 only. Run it on the robot's computer and reach it through SSH:

    python remote_robot.py /dev/ttyUSB0          # there
    ssh -N -L 7777:127.0.0.1:7777 robot-computer  # here, and then --port socket://127.0.0.1:7777

Use a wired network; a round trip beyond 25 ms balances badly. With no argument, this script
bridges a mock robot and drives it through the socket.
"""

import socket
import sys
import threading
from contextlib import suppress

import serial

import hil
import sim
from hil.mock.real_time import Pty


def bridge(device, server):
    """Copy bytes both ways, for one client."""
    client, _ = server.accept()
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with client, serial.Serial(device, 250_000, timeout=0.1) as port:
        connected = True

        def to_client():
            with suppress(OSError):
                while connected:
                    client.sendall(port.read(port.in_waiting or 1))

        sender = threading.Thread(target=to_client, daemon=True)
        sender.start()
        with suppress(OSError):
            while data := client.recv(4096):
                port.write(data)
        connected = False
        sender.join()


if len(sys.argv) > 1:
    with socket.create_server(("127.0.0.1", 7777)) as server:
        while True:
            bridge(sys.argv[1], server)

with Pty(hil.Mock("reference")) as pty, socket.create_server(("127.0.0.1", 0)) as server:
    threading.Thread(target=bridge, args=(pty.path, server), daemon=True).start()
    controller, driven = sim.lqr("reference"), 0
    with hil.RobotEnv(f"socket://127.0.0.1:{server.getsockname()[1]}", "reference") as env:
        for _ in range(150):
            if not env.running:
                observation, _ = env.reset()
            observation, _, _, _, info = env.step(controller(observation))
            driven += info["driver"] == "host"
    print(f"Steps driven through the socket, of 150: {driven}")
    print(f"Falls: {env.falls}")
