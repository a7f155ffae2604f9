"""The process behind Window. It reads a profile and then scenes, one JSON line each, until they end."""

import json
import signal
import sys
import threading
from collections import deque

from sim.model.profile_file import parse_profile
from sim.render.canvas import Canvas
from sim.render.picture import Painter
from sim.render.scene import Scene


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the program that is being watched
    lines = open(0, "rb", closefd=False)  # noqa: SIM115  (sys.stdin would be locked at exit)
    profile = parse_profile(json.loads(lines.readline()), "The window's profile")
    try:
        import tkinter

        from PIL import ImageTk

        root = tkinter.Tk()
    except Exception as error:  # TclError cannot be named where tkinter is missing
        sys.exit(f'No window can open ({error}). It needs a display and tkinter; render_mode="rgb_array" does not.')
    root.title(profile.name)
    painter, newest = Painter(profile, zoom=2), deque[bytes](maxlen=1)
    photo = ImageTk.PhotoImage(Canvas(zoom=1).picture)
    tkinter.Label(root, image=photo, borderwidth=0).pack()
    reader = threading.Thread(target=newest.extend, args=[lines], daemon=True)
    reader.start()

    def refresh() -> None:
        if newest:
            photo.paste(painter.draw(Scene(*json.loads(newest.pop()))).reduce(2))
        root.after(15, refresh if reader.is_alive() else root.destroy)

    refresh()
    root.mainloop()


if __name__ == "__main__":
    main()
