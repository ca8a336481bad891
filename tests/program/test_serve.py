"""ptop serve, as its clients and a real Prometheus see it."""

import contextlib
import json
import os
import pathlib
import re
import select
import shutil
import signal
import socket
import subprocess
import urllib.error
import urllib.parse

import pytest

from support.metrics import Server, fetch
from support.programs import (AS_NOBODY, NOBODY, PARANOID, Program, alone, eventually,
                              needs_isolation, needs_root, rows, sleeps_of, statuses)
from test_cgroups import family  # noqa: F401

pytestmark = pytest.mark.usefixtures("libevent", "counting")
needs_prometheus = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")),
    reason="needs the prometheus package")
CONFIG = pathlib.Path(__file__).parents[2] / "config"
RULES = CONFIG / "prometheus-rules.yml"
READS = ("ptop_reads_total",)


@pytest.fixture(scope="session")
def libevent(binaries):
    result = Program(binaries / "ptop", {}).run("serve", "--listen", "nowhere", status=None)
    if "libevent" in result.stderr:
        pytest.skip(result.stderr.strip())


def faults(samples, kind, label):
    return samples.get((f"ptop_{kind}_events_total", label, "page-faults"))


def pids(processes):
    return "-p", ",".join(str(process.said()) for process in processes)


def http_process(server):
    pid = server.process.pid
    return int(pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text())


def test_a_command_s_known_faults_and_no_counter_ever_falls(ptop, workload):
    twins = [workload.start("name=twin", "say", "wait", "repeat=10:faults=300+sleep=0.05", "say",
                            "wait") for _ in range(2)]
    server = Server(ptop, *pids([*twins, workload.start("say", "pause")]))
    pages = [server.samples()]
    for twin in twins:
        twin.go()
        pages += [server.samples_from_now() for _ in range(3)]
        twin.said()
        twin.go()
        twin.wait()
    pages += [server.samples_from_now() for _ in range(2)]
    assert 6000 <= faults(pages[-1], "command", "twin") < 6200
    assert pages[-1]["ptop_command_coverage_ratio", "twin", "page-faults"] == 1
    highest = {}
    for key, value in (item for page in pages for item in page.items()):
        assert not key[0].endswith("_total") or value >= highest.get(key, 0), key
        highest[key] = value


def test_what_cannot_be_counted_is_absent_and_says_why(sim, workload):
    sim.scenario("missing cache-misses", "counters 4")
    server = Server(sim, *pids([workload.start("name=busy", "say", "spin=60")]))
    server.samples_from_now()
    samples = server.samples_from_now()
    assert samples["ptop_event_available", "cache-misses", "task"] == 0
    assert samples["ptop_event_available", "cycles", "cpu"] == 1
    assert ("ptop_event_info", "cache-misses", "cpu", "not_supported", "", "") in samples
    assert {key[0] for key in samples if "cache-misses" in key} == {
        "ptop_event_available", "ptop_event_info"}
    assert 0 < samples["ptop_cpu_coverage_ratio", "0", "cycles"] < 1
    assert samples["ptop_cpu_uncounted_seconds_total", "0", "cycles"] > 0


def test_names_past_the_limit_are_summed_as_other(ptop, workload, ini):
    jobs = [workload.start(f"name=job{number}", "say", "wait", "faults=1000", "say", "pause")
            for number in range(6)]
    server = Server(ptop, "--config", ini("[ptop]\nmax_exported = 2\n"), *pids(jobs))
    server.samples()
    for job in jobs:
        job.go()
        job.said()
    samples = server.samples_from_now()
    names = {key[1] for key in samples if key[0].startswith("ptop_command_")}
    assert len(names) == 3 and 4000 <= faults(samples, "command", "other") < 4100


@needs_root
@needs_isolation
@pytest.mark.parametrize("engine", ["task", "switch"])
def test_cgroups_and_cpus(request, ptop, family, engine, ini):  # noqa: F811
    if engine == "switch":
        request.getfixturevalue("bpf")
    server = Server(ptop, "--engine", engine, "--config", ini("[ptop]\nmax_exported = 9999\n"))
    server.samples()
    for member in family.values():
        member.go()
        member.said()
    samples = server.samples_from_now()
    for path, expected in zip(family, (30000, 10000, 15000)):
        label = path.replace("\\", "\\\\")
        assert faults(samples, "cgroup", label) == pytest.approx(expected, 0.01)
    assert sum(faults(samples, "cpu", str(cpu)) or 0 for cpu in range(os.cpu_count())) >= 30000


def test_a_scrape_never_reads_the_counters(ptop):
    server = Server(ptop, "-d", "1000", "-p", os.getpid())
    assert len({server.page() for _ in range(20)}) == 1 and server.samples()[READS] == 1


def test_slow_and_malformed_clients_do_not_delay_counting(ptop):
    server = Server(ptop, "-p", os.getpid())
    before = server.samples()[READS]
    clients = [socket.create_connection(("127.0.0.1", server.port), 30) for _ in range(300)]
    requests = [b"", b"GET /metr", b"GET /metrics HTTP/1.1\r\n\r\n" * 50,
                b"\0\xff nonsense\r\n\r\n", b"GET /metrics HTTP/1.1\r\nX: " + b"x" * 20000,
                b"POST /metrics HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n"]
    for number, client in enumerate(clients):
        client.sendall(requests[number % len(requests)])
    assert b" 400 " in clients[3].recv(100)
    # Even with the serving process stopped, and its pipe full, the counting goes on.
    os.kill(http_process(server), signal.SIGSTOP)
    try:
        start = sleeps_of(server.process.pid)
        eventually(lambda: sleeps_of(server.process.pid) > start + 60)
    finally:
        os.kill(http_process(server), signal.SIGCONT)
    for client in clients:
        client.close()
    assert server.samples_from_now()[READS] > before + 10
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(server.url + "/../etc/passwd")


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), 30)


@pytest.mark.parametrize("start, rest", [
    (b"", b"GET /metrics HTTP/1.1\r\n\r\n"),
    (b"GET / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", b"0")], ids=["pipeline", "chunk"])
def test_a_client_cannot_fill_the_memory(ptop, start, rest):
    server = Server(ptop, "-p", os.getpid())
    server.samples()
    with connect(server) as client, pytest.raises((ConnectionError, TimeoutError)):
        client.settimeout(0.5)
        client.sendall(start)
        # This is more than the kernel's buffers hold, so the rest would be in the server.
        for _ in range(64):
            client.sendall(rest * (2 ** 20 // len(rest)))
    assert server.samples()


def test_a_request_has_a_deadline(ptop):
    server = Server(ptop, "-p", os.getpid())
    server.samples()
    clients = [connect(server) for _ in range(260)]
    with connect(server) as scrape:
        scrape.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")

        def answered():
            for client in clients:
                with contextlib.suppress(ConnectionError):
                    client.send(b"G")
            return select.select([scrape], [], [], 0.5)[0]

        eventually(answered)
        assert scrape.recv(100).startswith(b"HTTP/1.1 200")
    for client in clients:
        client.close()


def test_a_client_that_stops_sending_gets_the_whole_page(ptop):
    events = ",".join(f"faults/name={'x' * 50}{number}/" for number in range(60))
    server = Server(ptop, "-e", events, "-p", os.getpid())
    server.samples()
    with connect(server) as client:
        client.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
        client.shutdown(socket.SHUT_WR)
        head, page = client.makefile("rb").read().split(b"\r\n\r\n", 1)
    assert len(page) == int(re.search(rb"Content-Length: (\d+)", head)[1]) > 2 ** 15


def test_it_listens_on_loopback_and_ends_cleanly(ptop):
    server = Server(ptop, "-p", os.getpid())
    server.page()
    status = pathlib.Path(f"/proc/{http_process(server)}/status").read_text()
    assert re.search(r"CapPrm:\s+0+\n", status) and re.search(r"NoNewPrivs:\s+1", status)
    assert "already in use" in ptop.run("serve", "--listen", server.address, status=1).stderr
    server.process.terminate()
    assert server.process.wait() == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port))


def test_it_fails_when_its_http_process_dies(ptop):
    server = Server(ptop, "-p", os.getpid())
    os.kill(http_process(server), signal.SIGKILL)
    assert server.process.wait(30) == 1


@pytest.mark.parametrize("arguments", [["--listen", "name.invalid:80"], ["--listen", "::1"],
                                       ["--listen", ":70000"], ["-b"], ["--", "true"]])
def test_wrong_command_lines(ptop, arguments):
    assert arguments[-1] in ptop.run("serve", *arguments, status=2).stderr


@needs_root
@needs_isolation
@pytest.mark.skipif(not 1 <= PARANOID <= 2, reason="needs perf_event_paranoid at 1 or 2")
def test_the_unit_s_capabilities_suffice_and_each_is_needed(ptop, workload, bpf):
    unit = (CONFIG / "ptop.service").read_text()
    granted = re.search(r"^AmbientCapabilities=(.*)", unit, re.M)[1].lower().split()
    workload.start("name=roots", "repeat=9999:faults=10+sleep=0.01")

    def works(capabilities):
        chosen = ",".join(["-all", *(name.replace("cap_", "+") for name in capabilities)])
        limited = Program("setpriv", ptop.env)
        limited.options = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--nnp",
                           f"--inh-caps={chosen}", f"--ambient-caps={chosen}", ptop.path]
        try:
            samples = Server(limited).samples_from_now()
        finally:
            limited.stop_all()
        return any(key[0] == "ptop_build_info" and "switch" in key for key in samples) and (
            faults(samples, "command", "roots") and faults(samples, "cpu", "0") is not None)

    assert works(granted)
    assert not any(works(set(granted) - {name}) for name in granted)


@needs_prometheus
def test_promtool_accepts_the_metrics_whatever_the_names(sim, workload):
    sim.scenario("counters 4")
    names = ['q"uo\\te\n', "\udcff\x1b", "\udcfe\x1b", "日本語", "other"]
    targets = [workload.start(f"name={name}", "say", "wake=200") for name in names]
    server = Server(sim, *pids(targets), **AS_NOBODY)
    server.samples_from_now()
    samples = server.samples_from_now()
    assert {key[1] for key in samples if key[0] == "ptop_command_events_total"} == {
        'q\\"uo\\\\te?', "??", "日本語", "other"}
    subprocess.run(["promtool", "check", "metrics"], input=server.page().encode(), check=True)


@needs_prometheus
def test_the_rules_are_ratios_of_sums(scratch):
    rates = {"cycles": (100, 300), "instructions": (200, 100), "branches": (50, 50),
             "branch-misses": (20, 5), "cache-references": (8, 0), "cache-misses": (4, 0)}
    expected = {"ipc": (0.75, 2), "branch_misses_per_branch": (0.25, 0.4),
                "cache_misses_per_reference": (0.5, 0.5)}
    kinds = "cpu", "cgroup", "command"
    series = [{"series": f'ptop_{kind}_events_total{{{kind}="{number}",event="{event}"}}',
               "values": f"0+{60 * rate}x10"} for kind in kinds
              for event, pair in rates.items() for number, rate in enumerate(pair)]
    checks = [{"expr": f"sum({level}:ptop_{name}:ratio_rate5m{{{selector}}})", "eval_time": "10m",
               "exp_samples": [{"labels": "{}", "value": values[bool(selector)]}]}
              for name, values in expected.items()
              for level, selector in [("instance", ""), *((kind, f'{kind}="0"') for kind in kinds)]]
    checks.append({"expr": 'cpu:ptop_cache_misses_per_reference:ratio_rate5m{cpu="1"}',
                   "eval_time": "10m", "exp_samples": []})
    (scratch / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [
        {"interval": "1m", "input_series": series, "promql_expr_test": checks}]}))
    subprocess.run(["promtool", "check", "rules", RULES], check=True)
    subprocess.run(["promtool", "test", "rules", scratch / "test.yml"], check=True)


@needs_prometheus
def test_prometheus_scrapes_two_instances_and_finds_their_fault_rates(ptop, workload, scratch):
    rates = {}
    for rate in 2000, 5000:
        target = workload.start("name=paced", "say", f"pace={rate}")
        rates[Server(ptop, *pids([target])).address] = rate
    (scratch / "prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": "500ms"}, "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "ptop", "static_configs": [{"targets": list(rates)}]}]}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    prometheus = Program("prometheus", {})
    process = prometheus.start(f"--config.file={scratch}/prometheus.yml",
                               f"--storage.tsdb.path={scratch}/data",
                               f"--web.listen-address={address}", stderr=subprocess.STDOUT)

    def query(text):
        reply = json.loads(fetch(f"http://{address}/api/v1/query?query={urllib.parse.quote(text)}"))
        return {each["metric"]["instance"]: float(each["value"][1])
                for each in reply["data"]["result"]}

    try:
        while "ready to receive web requests" not in process.line():
            pass
        series = 'ptop_command_events_total{command="paced",event="page-faults"}'
        eventually(lambda: query(f"{series} offset 6s").keys() == rates.keys())
        assert query(f"rate({series}[6s])") == pytest.approx(rates, rel=0.1)
    finally:
        prometheus.stop_all()


@needs_isolation
@alone
def test_short_processes_that_the_task_engine_misses_are_counted(ptop):
    server = Server(ptop, "--engine", "task", "--no-cgroups")
    missed = ("ptop_missed_tasks_total",)
    before = server.samples_from_now()
    subprocess.run(["sh", "-c", "for i in $(seq 500); do /bin/true; done"], check=True)
    server.samples_from_now()
    after = server.samples_from_now()
    # A read can catch the one that is running, and the shell and seq may be missed too.
    reads = after[READS] - before[READS]
    assert 500 - 2 * reads <= after[missed] - before[missed] <= 502


@needs_isolation
@alone
def test_tasks_that_the_task_engine_sees_are_not_missed(ptop, workload):
    server = Server(ptop, "--engine", "task", "--no-cgroups", "-d", "1")
    before = server.samples_from_now()
    for _ in range(20):
        workload.start("say", "pause").said()
    after = server.samples_from_now()
    # One that is being born at the moment of a read can be late for it.
    late = after[READS] - before[READS] - 1
    assert after["ptop_missed_tasks_total",] - before["ptop_missed_tasks_total",] <= late


@needs_isolation
def test_printed_frames_have_a_row_for_missed_tasks(ptop):
    stream = ptop.stream("--engine", "task", "-e", "page-faults", "-d", "0.1")
    stream.frame()
    subprocess.run(["sh", "-c", "for i in $(seq 100); do /bin/true; done"], check=True)
    assert statuses(rows(stream.frames_to_now(), kind="unattributed"), "page-faults") == {
        "unmonitored"}
