# SPDX-License-Identifier: GPL-2.0
"""perf clocks spans and perf clocks diff."""
import itertools
import json
import random
import re

import pytest

from harness import clocks_of, perf, program, seconds, symbols_of_vm
from scenarios_spans import marked_server

US, MS = 10**3, 10**6


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """A recording for made-up logs, and a stamp inside it."""
    data = tmp_path_factory.mktemp("spans") / "idle.data"
    perf("record", "-q", "-B", "-N", "--clocks", "-e", "page-faults:u", "-c", "1", "-o", data, "--",
         "sleep", "0.1")
    return data, clocks_of(data)[-1]["realtime"].value


def spans(data, *args, **more):
    result = json.loads(perf("clocks", "spans", "--json", "-f", "-i", data, *args, **more).stdout)
    return {span.pop("name"): span for span in result["spans"]}


def diff(*args):
    return json.loads(perf("clocks", "diff", "--json", "-f", "--no-inline", *args).stdout)


def named(result):
    return {span["name"]: [(cause["state"], cause["function"]) for cause in span["functions"]]
            for span in result["slower"]}


def verdicts(result):
    return {span["name"]: span["verdict"] for span in result["slower"] + result["others"]}


def test_count_median_p99_and_maximum(idle):
    data, now = idle
    lengths = random.Random(1).sample(range(1, 201), 200)
    log = "".join(f"{seconds(now)} job {length} took {length}us\n" for length in lengths)
    log += f"{seconds(now)} no duration\n{seconds(now)} \x07rare took 2.5s\n"
    assert list(spans(data, "--events", "-", input=log).items()) == [
        ("\x07rare took #", dict(count=1, median_ns=2500 * MS, p99_ns=2500 * MS, max_ns=2500 * MS,
                                 total_ns=2500 * MS)),
        ("job # took #", dict(count=200, median_ns=100 * US, p99_ns=198 * US, max_ns=200 * US,
                              total_ns=20100 * US))]
    text = perf("clocks", "spans", "-f", "-i", data, "--events", "-", input=log).stdout
    assert [" ".join(line.split()) for line in text.splitlines()[1:]] == [
        "1 2.500 s 2.500 s 2.500 s 2.500 s \\x07rare took #",
        "200 100.0 us 198.0 us 200.0 us 20.10 ms job # took #"]


NAMES = {
    "GET /v2/users/#/cart": ["GET /v2/users/7/cart?q=a 200 3 ms",
                             "10.0.0.1 GET /v2/users/1234/cart 404 1.5 s"],
    "job # from # took #": ["job 550e8400-e29b-41d4-a716-446655440000 from 10.0.0.1:80 took 900µs",
                            "job deadbeef from 2024-04-25T05:32:35Z took 1m2.5s",
                            "job k3Jx9aQ2 from -5 took 3 ms", "job 0x7f00 from 1, 2 took 3ms"],
    "worker# can't read utf8, took #": ["worker12 can't read utf8, took 1ms",
                                        "worker345 can't  read utf8, took 2ms"],
    "SELECT a FROM t WHERE b = # AND c IN (#)": [
        "LOG:  duration: 1.5 ms  statement: SELECT a FROM t WHERE b = 'x y' AND c IN (1, 2, 3)",
        "LOG:  duration: 2.5 ms  statement: SELECT a\n\tFROM t WHERE b = -7 AND c IN ('it''s')"],
}


def test_a_line_is_named_by_what_does_not_vary(idle):
    data, now = idle
    log = "".join(f"{seconds(now)} {line}\n" for lines in NAMES.values() for line in lines)
    found = spans(data, "--events", "-", input=log)
    assert {name: span["count"] for name, span in found.items()} == {
        name: len(lines) for name, lines in NAMES.items()}
    assert set(spans(data, "--events", "-", "--name", "users/([0-9]+)", input=log)) == {"7", "1234"}
    assert set(spans(data, "--events", "-", "--name", "^job", input=log)) == {"job # from # took #"}

    calls = "".join(f'{seconds(now)} read(3, "{text}", 1) = 1 <0.000010>\n' for text in "ab")
    assert set(spans(data, "--events", "-", input=calls)) == {"read"}


@pytest.fixture
def compare(idle, tmp_path):
    """Compares made-up runs, each a dict from a name to its durations, which do not overlap."""
    data, now = idle

    def arguments(runs, unit="ns"):
        for index, durations in enumerate(runs):
            lines, at = [], now - 90 * MS
            for turn in itertools.zip_longest(*durations.values()):
                for name, length in zip(durations, turn):
                    if length:
                        at += round(length) + 1
                        lines.append(f"{seconds(at)} {name} took {round(length)}{unit}\n")
            (tmp_path / f"{index}.log").write_text("".join(lines))
        return ["--name=(.*) took", *(word for index in range(len(runs))
                                      for word in (data, "--events", tmp_path / f"{index}.log"))]

    def judge(*runs, options=(), unit="ns"):
        return diff(*arguments(runs, unit), *options)

    judge.text = lambda *runs: perf("clocks", "diff", "-f", *arguments(runs)).stdout
    return judge


def noisy(rng, level, scatter=0.1, drift=0.0, count=400):
    """With drift, the level wanders, and keeps its course for about a fifth of the run."""
    wander, values = rng.gauss(0, drift), []
    for _ in range(count):
        wander = 0.9875 * wander + rng.gauss(0, drift * 0.158)
        values.append(level * rng.lognormvariate(wander, scatter))
    return values


def made_up(rng, names="pqrs", slower=(), by=1.2, **more):
    return {name: noisy(rng, 1000 * (by if name in slower else 1), **more) for name in names}


MANY = ["".join(letters) for letters in itertools.product("pqrstuvwxy", repeat=2)]


@pytest.mark.parametrize("drift", [0, 0.05, 0.2])
def test_none_of_a_hundred_names_is_slower_by_chance_or_drift(compare, drift):
    rng = random.Random(2)
    result = compare(*(made_up(rng, MANY, drift=drift) for _ in "ab"), options=["--threshold=0"])
    assert (result["compared"], result["slower"]) == (100, [])


def test_one_of_a_hundred_names_is_found(compare):
    rng = random.Random(3)
    runs = made_up(rng, MANY, drift=0.01), made_up(rng, MANY, ["st"], drift=0.01)
    [span] = compare(*runs)["slower"]
    assert span["name"] == "st" and 170 < span["change_ns"] < 230 and span["noise_ns"] < 150
    assert compare(*runs, options=["--threshold", "30%"])["slower"] == []
    assert compare(*runs[::-1])["slower"] == []


def test_a_slower_machine_is_not_blamed_on_a_span(compare):
    rng = random.Random(4)
    runs = made_up(rng), made_up(rng, slower="pqrs")
    assert set(verdicts(compare(*runs)).values()) == {"like_the_rest"}
    assert "as on a slower or busier machine: 4" in compare.text(*runs)

    [alone] = compare(made_up(rng, "p"), made_up(rng, "p", "p"))["slower"]
    assert "no_control" in alone["notes"]


def test_pairs_of_runs_measure_the_noise_between_runs(compare):
    def pairs(by):
        for _ in range(8):
            load = rng.uniform(1, 2)
            yield made_up(rng, slower="pqrs", by=load * rng.gauss(1, 0.03), count=50)
            yield made_up(rng, slower="pqrs", by=load * rng.gauss(by, 0.03), count=50)

    rng = random.Random(5)
    assert compare(*pairs(1))["slower"] == []
    assert len(compare(*pairs(1.2))["slower"]) == 4


@pytest.mark.parametrize("pairs, limit", [(2, 63.657), (3, 9.925), (6, 4.032), (11, 3.169)])
def test_the_noise_of_pairs_is_student_s(compare, pairs, limit):
    """The limits are those of a table, for one side at 0.5%."""
    changes = [200000, 0] + [100000] * (pairs - 2)
    runs = [{"p": [500000 + change * side]} for change in changes for side in (0, 1)]
    result = compare(*runs, options=["--threshold=0"])
    error = 100000 * (2 / (pairs - 1) / pairs) ** 0.5
    assert (result["slower"] + result["others"])[0]["noise_ns"] == pytest.approx(limit * error,
                                                                                 rel=1e-3)


def test_a_few_much_slower_spans_move_the_mean(compare):
    rng = random.Random(6)
    runs = [made_up(rng, "p") for _ in range(12)]
    for durations in runs[1::2]:
        durations["p"][::20] = [10000] * 20
    assert [span["measure"] for span in compare(*runs)["slower"]] == ["mean"]


def test_too_little_data(compare):
    runs = {"p": [1000] * 7, "q": [1000]}, {"p": [2000] * 50, "r": [1000]}
    assert verdicts(compare(*runs)) == {"p": "too_few", "q": "only_in_a", "r": "only_in_b"}
    assert "too little data" in compare.text(*runs)
    # 1.49 and 1.51 would be logged so.
    assert compare({"p": [1] * 50}, {"p": [2] * 50}, unit="ms")["slower"] == []
    assert len(compare({"p": [1] * 50}, {"p": [3] * 50}, unit="ms")["slower"]) == 1


@pytest.mark.parametrize("args, expected", [
    (["spans", "-i", "DATA"], "has no markers"),
    (["spans", "-i", "DATA", "--events", "LOG", "--name", "("], "regular expression"),
    (["spans", "-i", "DATA", "--events", "LOG", "--name", "b"], "no span inside"),
    (["spans", "-i", "DATA", "--events", "LOG"], "no entry inside it has a duration"),
    (["diff", "DATA"], "Name two recordings"),
    (["diff", "DATA", "/no/such.data", "--events", "SPAN"], "/no/such.data"),
    (["diff", "DATA", "DATA", "--events", "-"], "only once"),
    (["diff", "DATA", "DATA", *["--events", "LOG"] * 3], "3 logs do not divide"),
    (["diff", "DATA", "DATA", "--threshold", "nan"], "give a percentage"),
])
def test_errors(idle, tmp_path, args, expected):
    files = {"DATA": idle[0], "LOG": tmp_path / "log", "SPAN": tmp_path / "span"}
    files["LOG"].write_text(f"{seconds(idle[1])} a\n")
    files["SPAN"].write_text(f"{seconds(idle[1])} a took 1ms\n")
    result = perf("clocks", *(files.get(arg, arg) for arg in args), check=False)
    assert result.returncode > 0 and expected in result.stderr and not result.stdout


@pytest.fixture(scope="module")
def in_vm(vm_diff):
    """Gives the arguments that compare two of the VM's runs, by markers or by logs."""
    symbols = symbols_of_vm(vm_diff, marked_server())

    def arguments(source, *runs):
        logs = [f"--events={vm_diff / name}.log" for name in runs] + ["--name=^tid"]
        return [*(vm_diff / f"{name}.data" for name in runs), *symbols,
                *(logs if source == "logs" else [])]
    return arguments


@pytest.mark.parametrize("source", ["markers", "logs"])
def test_identical_runs_name_nothing(in_vm, source):
    for runs in itertools.permutations(("before", "again")):
        result = diff(*in_vm(source, *runs))
        assert (result["compared"], result["slower"], result["notes"]) == (4, [], {})


@pytest.mark.parametrize("source, after, names, cause", [
    ("markers", "ranking", ["search", "rank"], ("running", "rank_results")),
    ("markers", "waiting", ["backend"], ("blocked", "wait_for_backend")),
    ("logs", "ranking", ["GET /search/#"], ("running", "rank_results")),
    ("logs", "waiting", ["GET /remote/#"], ("blocked", "wait_for_backend")),
])
def test_a_function_20_percent_slower_is_named_with_its_span(in_vm, source, after, names, cause):
    arguments = in_vm(source, "before", after)
    result = diff(*arguments)
    assert named(result) == {name: [cause] for name in names}
    for span in result["slower"]:
        [function] = span["functions"]
        assert 1.12 < function["b_ns"] / function["a_ns"] < 1.28
    assert "%s in %s: +" % cause in perf("clocks", "diff", "-f", *arguments).stdout


def test_lines_without_ids_and_one_log_for_both_runs(in_vm, vm_diff, tmp_path):
    log = "".join((vm_diff / f"{name}.log").read_text() for name in ("before", "ranking"))
    (tmp_path / "log").write_text(re.sub(r"tid=\d+ ", "", log))
    arguments = [*in_vm("markers", "before", "ranking"), f"--events={tmp_path}/log", "--name=GET"]
    assert named(diff(*arguments)) == {"GET /search/#": [("running", "rank_results")]}

    # The log is announced once, and what belongs to the other run is not missed.
    assert perf("clocks", "diff", "-f", *arguments).stderr.count(f"{tmp_path}/log:") == 1


def test_a_timeline_reads_back_to_the_nanosecond(vm_diff, tmp_path):
    data, trace = vm_diff / "before.data", tmp_path / "timeline.json"
    perf("clocks", "timeline", "-f", "-i", data, "-o", trace)
    alone, both = spans(data), spans(data, "--events", trace)
    assert len(alone) == 4
    for name, span in alone.items():
        assert both[name] == {**span, "count": 2 * span["count"], "total_ns": 2 * span["total_ns"]}


def test_a_recording_without_switches(in_vm):
    result = diff(*in_vm("markers", "plain", "plain-slow"))
    assert named(result) == {"search": [("running", "parse_query")]}
    assert "no_switches" in result["notes"]


def test_a_program_rebuilt_in_place_gets_no_function_blamed(in_vm):
    result = diff(*in_vm("markers", "old", "ranking"))
    assert named(result) == {"search": [], "rank": []}
    assert all("no_symbols" in span["notes"] for span in result["slower"])


def test_a_mark_of_the_shell_takes_the_samples_of_all_threads(in_vm):
    result = diff(*in_vm("markers", "shell", "shell-slow"), "--name=step")
    assert named(result) == {"step": [("running", "parse_query")]}


def serve(directory, name, *change):
    data, log = directory / f"{name}.data", directory / f"{name}.log"
    log.write_text(perf("clocks", "record", "-q", "-N", "-o", data, "--", program("span_server"),
                        64, *change).stdout)
    return [data, "--events", log]


def test_on_this_machine(tmp_path):
    """Its load is unknown, so the change is large, and other spans are not looked at."""
    result = diff(*serve(tmp_path, "a"), *serve(tmp_path, "b", "parse_query", 2000),
                  "--name=search")
    [span] = result["slower"]
    assert (span["functions"] or [span["suspect"]])[0]["function"] == "parse_query"
    assert "no_switches" not in result["notes"]
