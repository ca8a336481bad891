"""Runs a program on a pseudo-terminal, and keeps the screen that it draws."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import tempfile
import termios
import time

import pyte

from support.programs import state_of

KEYS = {
    "enter": "\r", "esc": "\x1b", "tab": "\t", "backspace": "\x7f",
    "up": "\x1bOA", "down": "\x1bOB", "right": "\x1bOC", "left": "\x1bOD",
    "home": "\x1bOH", "end": "\x1bOF", "pgup": "\x1b[5~", "pgdn": "\x1b[6~",
    "f1": "\x1bOP", "f3": "\x1bOR", "f4": "\x1bOS", "f5": "\x1b[15~", "f6": "\x1b[17~",
    "f9": "\x1b[20~", "f10": "\x1b[21~",
}
ESCAPE_PAUSE = 0.1  # seconds of silence that tell the Escape key from the start of a sequence
HAND_PAUSE = 0.1  # seconds from a button's press to its release


class Screen(pyte.Screen):
    """Adds what xterm's description uses and pyte lacks. Dim text is kept as italics."""

    last_character = " "

    def draw(self, data):
        self.last_character = data[-1:]
        super().draw(data)

    def repeat(self, count=1, **_):
        super().draw(self.last_character * count)

    def scroll(self, count, edge, step):
        line = self.cursor.y
        self.cursor.y = (self.margins or (0, self.lines - 1))[edge]
        for _ in range(count or 1):
            step()
        self.cursor.y = line

    def scroll_up(self, count=1, **_):
        self.scroll(count, 1, self.index)

    def scroll_down(self, count=1, **_):
        self.scroll(count, 0, self.reverse_index)

    def select_graphic_rendition(self, *codes, **_):
        super().select_graphic_rendition(*(3 if code == 2 else code for code in codes))


class Stream(pyte.ByteStream):
    csi = {**pyte.ByteStream.csi, "b": "repeat", "S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | {"repeat", "scroll_up", "scroll_down"}


class Terminal:
    def __init__(self, command, columns=100, lines=30, env=None, controlling=True, **options):
        self.master, self.slave = pty.openpty()
        self.screen = Screen(columns, lines)
        self.stream = Stream(self.screen)
        self.output = b""
        self.known_lines = {}
        self.resize(columns, lines)
        self.first_modes = self.modes()
        # ptop saves its settings here, so that no run sees another's or writes into a real home.
        self.state = tempfile.TemporaryDirectory(prefix="ptop-state-")
        if "user" in options:
            os.chown(self.state.name, options["user"], -1)
        self.process = subprocess.Popen(
            [str(word) for word in command], stdin=self.slave, stdout=self.slave,
            stderr=self.slave, start_new_session=True,
            env={**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": "",
                 "XDG_STATE_HOME": self.state.name, **(env or {})},
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if controlling else None,
            **options)

    def modes(self):
        return termios.tcgetattr(self.slave)

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        self.screen.dirty.update(range(lines))
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def is_busy(self):
        return state_of(self.process.pid) in "RD"

    def read(self, seconds):
        """Takes in output for that long, and then until the program is between two redraws."""
        end = time.monotonic() + seconds
        while time.monotonic() < end + 3:  # A program that never rests must not hold up the test.
            busy = self.is_busy()
            wait = max(end - time.monotonic(), 0.002 if busy else 0)
            if select.select([self.master], [], [], wait)[0]:
                data = os.read(self.master, 65536)
                self.output += data
                self.stream.feed(data)
            elif not busy and not wait:
                break

    @property
    def lines(self):
        """Only the lines that changed are put together again, as tests ask for them often."""
        for y in self.screen.dirty:
            row = self.screen.buffer[y]
            self.known_lines[y] = "".join(row[x].data for x in range(self.screen.columns))
        self.screen.dirty.clear()
        return [self.known_lines[y] for y in range(self.screen.lines)]

    @property
    def text(self):
        return "\n".join(self.lines)

    def until(self, condition, seconds=30):
        """Waits for text to appear, or for a function to give something true."""
        end = time.monotonic() + seconds
        while True:
            self.read(0.02)
            result = condition() if callable(condition) else condition in self.text
            if result:
                return result
            assert time.monotonic() < end, f"never saw {condition!r} on:\n{self.text}"

    def send(self, key):
        os.write(self.master, KEYS.get(key, key).encode())

    def press(self, *keys):
        """Sends each key once the program has read the one before and has drawn its effect."""
        for key in keys:
            self.send(key)
            self.until(lambda: self.process.poll() is not None
                       or not select.select([self.slave], [], [], 0)[0])
            self.read(ESCAPE_PAUSE if key == "esc" else 0)

    def find(self, text):
        return next(((line.index(text), y) for y, line in enumerate(self.lines) if text in line),
                    None)

    def mouse(self, text, *reports, pause=HAND_PAUSE):
        """Sends reports such as "0M" (the left button down) and "0m" (up) from over the text."""
        x, y = self.until(lambda: self.find(text))
        codes = [f"\x1b[<{report[:-1]};{x + 1};{y + 1}{report[-1]}" for report in reports]
        for code in codes if pause else ["".join(codes)]:
            self.send(code)
            time.sleep(pause)
        self.read(0)

    def click(self, text):
        self.mouse(text, "0M", "0m")

    def wait(self):
        self.until(lambda: self.process.poll() is not None)
        self.read(0)
        return self.process.returncode

    def hang_up(self):
        os.close(self.master)
        self.master = None

    def close(self):
        self.process.kill()
        self.process.wait()
        self.state.cleanup()
        for descriptor in self.master, self.slave:
            if descriptor is not None:
                os.close(descriptor)
