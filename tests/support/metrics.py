"""Starts `ptop serve` on a free port of loopback, and reads its pages."""

import re
import subprocess
import time
import urllib.request

from support.programs import eventually

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    with DIRECT.open(url, timeout=30) as reply:
        return reply.read().decode()


def parse_page(text):
    """Each sample's value, by its name and the values of its labels."""
    samples = {}
    for line in text.splitlines():
        if not line.startswith("#"):
            series, value = line.rsplit(" ", 1)
            key = (series.split("{")[0], *re.findall(r'="((?:[^"\\]|\\.)*)"', series))
            assert key not in samples
            samples[key] = float(value)
    return samples


class Server:
    def __init__(self, program, *arguments, **options):
        self.process = program.start("serve", "--listen", ":0", "-d", "0.1", *arguments,
                                     stderr=subprocess.STDOUT, **options)
        line = self.process.line()
        found = re.search(r"http://(127\.0\.0\.1:(\d+))/metrics", line)
        assert found, line
        self.url, self.address, self.port = found[0], found[1], int(found[2])

    def page(self):
        return fetch(self.url)

    def samples(self):
        return parse_page(self.page())

    def samples_from_now(self):
        """Those of a read that began after this call."""
        now = time.time()

        def fresh():
            samples = self.samples()
            return samples[("ptop_last_read_timestamp_seconds",)] > now and samples
        return eventually(fresh)
