"""The summary: hot spots, spread, and what it says of the measurement's quality."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest

from support.made_run import BY_RATE, CPUTIME, MS, PERIOD, MadeRun
from support.memory_run import ESTIMATED_PATHS
from support.tools import run

SECOND = 1000 * MS


def summary(database, *options):
    return json.loads(run("kview", database, "--json", *options).stdout)


def prose(*arguments):
    return " ".join(run("kview", *arguments).stdout.split())


def concerns(database, *options):
    return {concern["kind"]: concern for concern in summary(database, *options)["concerns"]}


def sound_run():
    return MadeRun().add("main:1 work:2", 9 * SECOND)


def test_hot_spots_and_an_imbalance():
    made = MadeRun(command="./app -n 5")
    for rank, work in enumerate([4, 4, 8, 4]):
        step = "main:3@2 step:10"
        made.add(f"{step} forces:20@19 +kernel:31", work * SECOND, rank)
        made.add(f"{step} forces:20@19 +kernel:32", SECOND // 2, rank)
        made.add("main:3@2 step:11 mpi.so!MPI_Barrier mpi.so!poll", (8 - work) * SECOND + MS, rank)
        made.add("main:5 output:7", SECOND, rank)
    database = made.merge()
    result = summary(database)
    assert result["run"]["command"] == "./app -n 5"
    assert (result["run"]["ranks"], result["run"]["threads"]) == (4, 4)
    assert result["run"]["wall_ns"] == 2 * SECOND
    assert [(f["name"], f["hottest_line"]) for f in result["functions"]] == [
        ("kernel", 31),
        ("poll", None),
        ("output", 7),
    ]
    assert [(row["kind"], row["name"]) for row in result["hot_path"]] == [
        ("function", "main"),
        ("loop", "main"),
        ("function", "step"),
        ("function", "forces"),
        ("loop", "forces"),
        ("inline", "kernel"),
    ]
    ranks = result["spread"]["ranks"]
    assert ranks["minimum"] == ranks["mean"] == ranks["maximum"] == 9501 * MS
    kernel, barrier = result["spread"]["uneven_calls"]
    assert (kernel["name"], kernel["caller"], kernel["call_line"]) == ("kernel", "forces", 20)
    assert (kernel["minimum"], kernel["mean"], kernel["maximum"]) == (
        4500 * MS,
        5500 * MS,
        8500 * MS,
    )
    assert kernel["maximum_in"] == barrier["minimum_in"] == {"launch": 1, "rank": 2}
    assert barrier["name"] == "MPI_Barrier"

    assert len(run("kview", database, "--width", 80).stdout.splitlines()) <= 40
    assert "4.50 s 5.50 s 8.50 s kernel rank 2 forces.c:20" in prose(database)
    assert "9.50 s of CPUTIME in rank 2" in prose(database, "--rank", 2)


@pytest.mark.parametrize("entry", ["MPI_Recv", "<a.so+0x10>"])
def test_a_long_hot_path_ends_at_mpi_or_a_stripped_library(entry):
    inner = " ".join(f"a.so!layer{n}" for n in range(9))
    made = MadeRun().add(f"main run step exchange:3 a.so!{entry} {inner}", 9 * SECOND)
    shown = prose(made.merge()).partition("Hot path")[2]
    assert "exchange" in shown
    assert entry in shown
    assert "layer" not in shown


def test_a_long_hot_path_ends_before_its_small_leaves():
    made = MadeRun()
    for a, b, c in itertools.product(range(4), repeat=3):
        made.add(f"main f g h i transform a{a} b{b} c{c}", SECOND)
    shown = prose(made.merge()).partition("Hot path")[2].partition("Quality")[0]
    assert re.findall(r"transform|\b[abc](?=\d)", shown) == ["transform", "a"]


@pytest.mark.parametrize(
    ("module", "depth", "remedy"),
    [("pw.x", 6, "debug package"), ("gmx", 3, ""), ("a.so", 6, "")],
)
def test_a_stripped_program_is_said_to_be(module, depth, remedy):
    path = " ".join(f"{module}!<{module}+0x{n}0>" for n in range(depth))
    found = concerns(MadeRun().add(path, 9 * SECOND).merge())
    assert ("no-symbols" in found) == bool(remedy)
    assert not remedy or remedy in found["no-symbols"]["remedy"]


@pytest.mark.parametrize("module", ["python3.11", "libpython3.13.so.1.0"])
def test_a_run_in_pythons_evaluator_is_pointed_to_the_option(module):
    unnamed = " ".join(f"{module}!<{module}+0x{n}0>" for n in range(6))
    evaluator = f"{module}!_PyEval_EvalFrameDefault"
    path = f"{evaluator} {unnamed} {evaluator}"

    def found(name, other, seconds):
        return concerns(MadeRun().add(path, 3 * SECOND).add(other, seconds * SECOND).merge(name))

    forgotten = found("forgotten", "main:1", 1)
    assert list(forgotten) == ["no-python"]
    assert forgotten["no-python"]["problem"].startswith("75.0% of the cost")
    assert "krun --python" in forgotten["no-python"]["remedy"]
    assert "no-python" not in found("slight", "main:1", 20)
    assert "no-python" not in found("given", "[python]!solve:3", 1)


def test_the_hot_path_ends_where_the_cost_stays():
    database = MadeRun().add("main:1 a:2", 6 * SECOND).add("main:1 a:3 b:4", 4 * SECOND).merge()
    assert [row["name"] for row in summary(database)["hot_path"]] == ["main", "a"]


def test_sampling_noise_is_no_imbalance():
    rng = random.Random(5)
    made = MadeRun()
    for rank in range(64):
        for name in rng.choices("abcde", k=60):
            made.add(f"main:1 {name}:2", PERIOD, rank)
    assert summary(made.merge())["spread"]["uneven_calls"] == []


def test_the_remainder_counts_for_its_rank_and_is_no_thread():
    made = sound_run().add("worker:1", 3 * SECOND, thread=1).add("main:1", 5 * SECOND, rank=1)
    spread = summary(made.add("<not-sampled>", SECOND, thread="rest").merge())["spread"]
    ranks, threads = spread["ranks"], spread["threads"]
    assert (ranks["count"], ranks["minimum"], ranks["maximum"]) == (2, 5 * SECOND, 13 * SECOND)
    assert (threads["count"], threads["minimum"], threads["maximum"]) == (3, 3 * SECOND, 9 * SECOND)
    assert threads["minimum_in"] == {"launch": 1, "rank": 0, "pid": 1000, "thread": 1}


def test_slight_flaws_are_counted_but_raise_no_concern():
    made = sound_run().add("<partial> work:2", PERIOD).add("<start-up>", 10 * MS)
    made.thread().counts["dropped"] = 2
    database = made.merge()
    assert summary(database)["quality"] == {
        "samples": 1801,
        "dropped": 2,
        "partial": 1,
        "guessed": 0,
        "coarsened": 0,
        "threads_cut_short": 0,
        "asked_period": PERIOD,
        "asked_rate": None,
        "achieved_period": PERIOD,
    }
    assert "1,801 samples at 200 a second; no problem found" in prose(database)


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("<partial> work:2", "partial-paths"),
        ("<partial> <deep> work:2", "deep-stacks"),
        ("main:1 <guessed> work:2", "guessed-paths"),
        ("main:1 <coarsened>", "coarsened-paths"),
        ("main:1 <unknown>", "unknown-code"),
        ("<start-up>", "start-up"),
        ("<not-sampled> worker:1", "brief-threads"),
        ("<overhead>", "thread-overhead"),
        ("<sampler>", "sampler"),
    ],
)
def test_a_tenth_of_the_cost_in_a_doubtful_place(path, kind):
    database = sound_run().add(path, SECOND).merge()
    found = concerns(database)
    assert set(found) == {kind} | ({"partial-paths"} if "<partial>" in path else set())
    assert found[kind]["problem"].startswith("10.0% of the")
    assert f"{found[kind]['problem']} {found[kind]['remedy']}" in prose(database)


def test_samples_in_the_samplers_wrappers_count_towards_the_rate():
    database = sound_run().add("main:1 <sampler>", SECOND).merge()
    quality = json.loads(run("kview", database, "--json").stdout)["quality"]
    assert quality["achieved_period"] == pytest.approx(PERIOD, rel=0.01)


def test_partial_paths_from_perf_have_a_remedy_too():
    database = sound_run().add("<partial> work:2", SECOND).merge()
    assert "-fno-omit-frame-pointer" in concerns(database)["partial-paths"]["remedy"]


def test_deep_stacks_are_not_blamed_on_unwind_tables():
    database = sound_run().add("<partial> <deep> work:2", SECOND).merge()
    assert "too deep" in concerns(database)["partial-paths"]["remedy"]


def test_a_short_run_is_not_told_to_sample_both_more_and_less_often():
    found = concerns(MadeRun().add("main:1", 90 * MS).add("<sampler>", 10 * MS).merge())
    assert "more often" in found["few-samples"]["remedy"]
    assert found["sampler"]["remedy"] == "Measure a longer run."


@pytest.mark.parametrize(
    ("change", "kind", "phrase"),
    [
        ({"ending": "none"}, "cut-short", "1 of 2 threads"),
        ({"ending": "stopped"}, "stopped-early", "1 of 2 threads"),
        ({"ending": "signal"}, "fatal-signal", "Signal 15"),
        ({"counts": {"taken": 1600, "dropped": 200}}, "dropped-samples", "5.6%"),
        ({"counts": {"taken": 450}}, "low-rate", "200 samples a second were asked for, and 125"),
    ],
)
def test_a_flaw_of_one_rank_is_not_blamed_on_another(change, kind, phrase):
    made = sound_run().add("main:1 work:2", 9 * SECOND, rank=1)
    vars(made.thread(rank=1)).update(change)
    database = made.merge()
    assert list(concerns(database)) == [kind]
    assert phrase in prose(database)
    assert not concerns(database, "--rank", 0)


def test_much_time_in_code_without_lines_is_pointed_out():
    database = sound_run().add("main:1 libfast.so!solve", 3 * SECOND).merge()
    assert list(concerns(database)) == ["no-debug-information"]
    for view in ("summary", "source"):
        assert "25.0% of the cost is in libfast.so and has no source lines" in prose(view, database)


def test_nobody_is_told_to_rebuild_mpi_for_its_waiting():
    assert not concerns(sound_run().add("main:1 mca_btl_vader.so!poll", 9 * SECOND).merge())


def test_few_samples_are_pointed_out_in_every_view():
    database = MadeRun().add("main:1", 100 * PERIOD).merge()
    for view in ("summary", "top-down", "bottom-up", "flat", "loops", "source"):
        assert "only 100 samples, a percentage may be off by 10 points" in prose(view, database)
        assert "krun -e CPUTIME@1000" in prose(view, database)


def event_run(metric, samples):
    made = MadeRun([metric]).add("main:1", 10**9)
    made.thread().counts = {"taken": samples}
    return made


@pytest.mark.parametrize(
    ("metric", "remedy"),
    [
        (("cycles", 0, 200, BY_RATE), "krun -e cycles@f1000"),
        (("cycles", 0, 5000, BY_RATE), "Measure a longer run."),
        (("cycles", 0, 10**7), "krun -e cycles@2000000"),
        (("cycles", 0, 20_000), "Measure a longer run."),
        (("cache-misses", 0, 2000), "Measure a longer run."),
        (("SPE_OPS", 0, 8192, ESTIMATED_PATHS), "Measure a longer run."),
        (("SPE_OPS", 0, 65536, ESTIMATED_PATHS), "krun -e spe@13107"),
        (("page-faults", 0, 500), "krun -e page-faults@100"),
        (("task-clock", 1, 10 * MS), "krun -e task-clock@2000000"),
        (("PAPI_BR_PRC.minus", 0, 10**7), "krun -e PAPI_BR_PRC@2000000"),
    ],
)
def test_more_samples_are_asked_for_in_the_events_own_terms(metric, remedy):
    found = concerns(event_run(metric, 100).merge(), "--metric", metric[0])
    assert found["few-samples"]["remedy"].endswith(remedy)


def test_an_event_that_is_sampled_every_time_has_no_sampling_error():
    faults = ("major-faults", 0, 1)
    assert not concerns(MadeRun([faults]).add("main:1", 30).merge())
    made = MadeRun([faults])
    made.thread()
    assert "The run had no major-faults" in prose(made.merge("none"))


def test_a_rate_is_not_taken_for_a_period():
    found = summary(event_run(("cycles", 0, 200, BY_RATE), 1000).merge())
    assert not found["concerns"]
    sampling = [found["quality"][key] for key in ("asked_period", "asked_rate", "achieved_period")]
    assert sampling == [None, 200, 10**6]


@pytest.mark.parametrize("order", [1, -1])
def test_merged_launches_have_their_lowest_rate(order):
    folders = []
    for number, period in enumerate([(10**6,), (200, BY_RATE), (900, BY_RATE)][::order]):
        made = event_run(("cycles", 0, *period), 1000)
        made.start_ns += number
        folders.append(made.write(f"run{number}"))
    run("kprof", "-o", "all.kdb", *folders)
    assert summary("all.kdb")["quality"]["asked_rate"] == 200


def test_the_mergers_warnings_are_passed_on():
    made = sound_run()
    made.rank_count = 4
    database = made.merge()
    problem = concerns(database)["missing-ranks"]["problem"]
    assert problem in prose(database)
    assert problem in run("kview", "flat", database, "--csv").stderr
    assert problem in run("kexport", "--format", "folded", database).stderr


@pytest.mark.parametrize("view", ["flat", "top-down", "findings"])
def test_lesser_doubts_do_not_hide_a_loss(view):
    made = MadeRun().add("main:1", 400 * MS).add("<partial> work:2", 100 * MS)
    made.rank_count = 4
    database = made.merge()
    found = concerns(database)
    assert {"few-samples", "partial-paths"} < set(found)
    assert found["missing-ranks"]["problem"] in prose(view, database)
    assert found["missing-ranks"]["problem"] in run("kview", view, database, "--json").stderr


@pytest.mark.parametrize("start_up", [0, 2 * MS])
def test_a_run_too_short_for_samples_is_explained(start_up):
    made = MadeRun()
    made.thread()
    database = (made.add("<start-up>", start_up) if start_up else made).merge()
    for view in ("summary", "top-down", "bottom-up", "flat", "loops", "source"):
        text = prose(view, database)
        assert "too short to have samples" in text
        assert "krun -e CPUTIME@1000" in text
        assert "%" not in text
        result = run("kview", view, database, "--json")
        assert json.loads(result.stdout)["samples"] == 0
        assert "too short" in result.stderr
        assert "exclusive" in run("kview", view, database, "--csv").stdout.splitlines()[0]
    assert "too short" in run("kexport", "--format", "folded", database).stderr


def test_an_idle_thread_is_not_called_a_short_run():
    made = sound_run()
    made.thread(thread=1)
    assert "chosen threads have no samples" in prose("flat", made.merge(), "--thread", 1)


def merge_launches(*launches):
    for number, made in enumerate(launches):
        made.start_ns += number * 60 * SECOND
    directories = [made.write(f"launch{number}") for number, made in enumerate(launches)]
    return run("kprof", "-o", "all.kdb", *directories).stderr


def test_launches_are_told_apart():
    second = MadeRun(command="./app big").add("main:1 work:2", 20 * SECOND)
    second.rank_count = 2
    said = merge_launches(sound_run(), second)
    assert "(2 launches, 2 ranks, 2 threads, " in said
    assert "1 rank of launch 2 left no measurements (1)" in said
    assert "Launch 1 ./app Launch 2 ./app big Run" in prose("all.kdb")
    assert "20.00 s a whole rank launch 2 rank 0" in prose("all.kdb")
    result = summary("all.kdb")
    assert result["run"]["commands"] == ["./app", "./app big"]
    assert result["spread"]["ranks"]["maximum_in"] == {"launch": 2, "rank": 0}
    assert summary("all.kdb", "--rank", 0)["total"] == 29 * SECOND


def test_a_launch_without_the_metric_is_not_an_idle_rank():
    other = MadeRun(metrics=[("REALTIME", 1, PERIOD)]).add("main:1 wait:2", 5 * SECOND)
    merge_launches(sound_run(), other)
    for metric, total in (("CPUTIME", 9 * SECOND), ("REALTIME", 5 * SECOND)):
        spread = summary("all.kdb", "--metric", metric)["spread"]
        assert (spread["ranks"]["count"], spread["ranks"]["minimum"]) == (1, total)
        assert spread["uneven_calls"] == []
        assert "only 1 of the 2 launches" in prose("flat", "all.kdb", "--metric", metric)


def test_launches_at_different_rates_did_not_miss_their_rate():
    fast = MadeRun(metrics=[("CPUTIME", 1, MS)]).add("main:1 work:2", SECOND)
    merge_launches(fast, sound_run())
    assert not concerns("all.kdb")


def test_the_launcher_is_in_the_total_but_is_no_rank():
    made = sound_run().add("main:1 work:2", 9 * SECOND, rank=1)
    made.add("main:1 launch:2", SECOND, rank=-1)
    assert "(2 ranks, 2 threads, " in run("kprof", made.write()).stderr
    result = summary("app.kdb")
    assert (result["total"], result["run"]["threads"]) == (19 * SECOND, 2)
    assert result["spread"]["ranks"]["minimum"] == 9 * SECOND
    assert "other processes are rank -1" in prose("app.kdb")
    for view in ("summary", "top-down", "bottom-up", "flat", "loops", "source"):
        assert "1.00 s of CPUTIME in rank -1" in prose(view, "app.kdb", "--rank", -1)


def test_a_thread_is_named_with_its_process_where_a_rank_has_several():
    made = sound_run().add("main:1 work:2", 12 * SECOND, thread=1)
    made.thread(thread=1).child = 1
    assert "a whole thread app[1100] thread 1" in prose(made.merge())


def test_start_up_frames_are_not_blamed_for_an_imbalance():
    made = sound_run().add("main:1 work:2", 9 * SECOND, rank=1)
    for thread, routine in ((1, "reader"), (2, "writer")):
        made.add(f"clone3:1 start_thread:2 {routine}:3", 4 * SECOND, thread=thread)
    calls = summary(made.merge())["spread"]["uneven_calls"]
    assert {call["name"] for call in calls} == {"reader", "writer"}


def test_much_cost_in_helper_threads_is_pointed_out():
    made = sound_run().add("libpmix.so!progress:1", 9 * SECOND, thread=1)
    made.thread(thread=1).started_by = "libpmix.so"
    database = made.merge()
    assert concerns(database)["helper-threads"]["problem"].startswith("50.0% of the cost")
    assert not concerns(database, "--thread", 1)


def test_the_hot_path_is_the_applications_though_helpers_cost_more():
    made = sound_run()
    for thread in (1, 2):
        made.add("libpmix.so!progress:1 libc.so.6!epoll_wait", 9 * SECOND, thread=thread)
        made.thread(thread=thread).started_by = "libpmix.so"
    database = made.merge()

    def path(*options):
        return [(row["name"], row["inclusive"]) for row in summary(database, *options)["hot_path"]]

    assert path() == path("--rank", 0) == [("main", 9 * SECOND), ("work", 9 * SECOND)]
    assert path("--thread", 1) == [("progress", 9 * SECOND), ("epoll_wait", 9 * SECOND)]


def test_sleeping_helpers_are_not_among_the_hottest_functions():
    made = MadeRun((CPUTIME, ("REALTIME", 1, PERIOD)))
    for thread, path, cpu, real in [
        (0, "main:1 work:2", 5, 5),
        (0, "main:2 libc.so.6!epoll_wait", 1, 4),
        (1, "libpmix.so!progress:1 libc.so.6!epoll_wait", 2, 9),
    ]:
        made.add(path, cpu * SECOND, 0, thread, 0).add(path, real * SECOND, 0, thread, 1)
    made.thread(thread=1).started_by = "libpmix.so"
    database = made.merge()

    def hottest(metric):
        found = summary(database, "--metric", metric, "--derive", "busy=CPUTIME/REALTIME")
        return [
            (f["name"], f["exclusive"] / SECOND, f["busy_exclusive"]) for f in found["functions"]
        ]

    assert hottest("REALTIME") == [("work", 5, 1), ("epoll_wait", 4, 0.25)]
    assert hottest("CPUTIME") == [("work", 5, 1), ("epoll_wait", 3, pytest.approx(3 / 13))]
    assert "functions, without helper threads" in prose(database, "--metric", "REALTIME")


def test_lines_that_only_call_are_shown_where_none_has_a_cost_of_its_own():
    database = MadeRun().add("main:1 swap:7 mpi.so!MPI_Send", SECOND).merge()
    rows = json.loads(run("kview", "source", database, "--json", "--threshold", 1).stdout)["rows"]
    assert {(row["function"], row["line"]) for row in rows} == {("main", 1), ("swap", 7)}


@pytest.mark.parametrize(("cost", "distorts"), [(SECOND, True), (PERIOD, False)])
def test_a_costly_module_that_is_missing_is_mentioned_in_every_view(cost, distorts):
    directory = sound_run().add("main:1 gone.so!solve:2", cost).write()
    Path(directory, "gone.so.kstruct").unlink()
    run("kprof", directory)
    assert concerns("app.kdb")["missing-module"]["distorts"] == distorts
    assert ("shown by address" in prose("flat", "app.kdb")) == distorts


@pytest.mark.parametrize("inner", ["", " kernel:9"])
def test_a_parallel_region_is_one_call_over_all_its_threads(inner):
    def uneven(name, *seconds_of_ranks):
        made, region = MadeRun(), f"step [OpenMP region 1]:5{inner}"
        for rank, (opener, worker) in enumerate(seconds_of_ranks):
            made.add(f"main:1 gomp.so!GOMP_parallel {region}", opener * SECOND, rank)
            made.add(f"gomp.so!worker {region}", worker * SECOND, rank, thread=1)
        calls = summary(made.merge(name))["spread"]["uneven_calls"]
        return [(call["minimum"] // SECOND, call["maximum"] // SECOND) for call in calls]

    assert uneven("skewed", (2, 3), (6, 8)) == [(5, 14)]
    assert uneven("even", (2, 8), (8, 2)) == []
