"""The robot on another computer, through socket://.

The bridge has no password and no encryption: whoever can reach its port can drive the motors. So it
listens on 127.0.0.1 only. Run it on the robot's computer and reach it through SSH:

    python remote_robot.py /dev/ttyUSB0          # there
    ssh -N -L 7777:127.0.0.1:7777 robot-computer  # here, and then --port socket://127.0.0.1:7777

Use a wired network; a round trip beyond 25 ms balances badly. With no argument, this script
bridges a mock robot and drives it 25 cm forward through the socket.
"""

import socket
import sys
import threading
from contextlib import suppress

import hil
import sim
from hil.link.port import open_serial
from hil.mock.real_time import Pty

STEPS, GOAL_M, TRIES = 150, 0.25, 20


def bridge(device, server):
    """Copy bytes both ways, for one client."""
    client, _ = server.accept()
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with client, open_serial(device, 250_000, timeout_s=0.1) as port:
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
    controller = sim.lqr("reference")
    with hil.RobotEnv(f"socket://127.0.0.1:{server.getsockname()[1]}", "reference", STEPS) as env:
        for _ in range(TRIES):  # a busy computer makes a command late, and hold then ends the episode
            observation, _ = env.reset(options={"goal": GOAL_M})
            start, driven = pty.mock.world.pose[0], 0
            while env.running:
                observation, _, _, _, info = env.step(controller(observation))
                driven += info["driver"] == "host"
            moved = pty.mock.world.pose[0] - start
            if driven == STEPS:
                break
    print(f"Steps of one episode driven through the socket, of {STEPS}: {driven}")
    print(f"Centimetres moved, of {100 * GOAL_M:.0f}: {100 * moved:.0f}")
    print(f"Falls: {env.falls}")
