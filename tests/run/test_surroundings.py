"""What stands between krun and the program, and what krun cannot measure or write."""

import errno
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.probing import check_that_probes_find_only_what_libc_has, exported_names
from support.sampled import Sampled
from support.tools import BUILD, compile_program, mpirun, need, run, tool

WORK_US = 100_000
MARGIN_US = 30_000
NOBODY = 65534


def messages(result):
    return [line for line in result.stderr.splitlines() if "measuring into" not in line]


def assert_work_is_measured(times=1):
    profile = Sampled().profile()
    assert profile.inclusive("work") == pytest.approx(times * WORK_US, abs=times * MARGIN_US)


def need_namespaces():
    need("unshare")
    if run("unshare", "-Urmpf", "true", status=None).returncode:
        pytest.skip("user namespaces are not allowed")


@pytest.mark.parametrize(
    "between",
    [
        ["env", "A=1"],
        ["env", "-i"],
        ["env", "-u", "LD_PRELOAD"],
        ["env", "LD_PRELOAD=libm.so.6"],
        ["env", "-i", "sh", "-c", 'cd /; "$0" && true'],
        ["bash", "-c", 'set -e; out=$("$0" | cat); echo "$out"'],
        ["numactl", f"--physcpubind={min(os.sched_getaffinity(0))}"],
        ["unshare", "-Urpf"],
    ],
    ids=" ".join,
)
def test_the_program_is_measured_behind_another(program, between):
    need(between[0])
    if run(*between, "/bin/true", status=None).returncode:
        pytest.skip(f"{between[0]} does not work here")
    assert run("krun", "-o", "out", *between, program("worker")).stdout == "done\n"
    assert_work_is_measured()


def test_an_existing_preload_is_kept(program):
    library = program("worker", "-shared", "-fPIC", "-DINTERPOSER")
    script = f"{program('worker')}; echo $LD_PRELOAD"
    result = run("krun", "-o", "out", "sh", "-c", script, env={"LD_PRELOAD": str(library)})
    assert result.stdout.startswith("interposed\n")
    assert result.stdout.endswith(f"libkrun-openmp.so:{library}\n")
    assert_work_is_measured()


def test_the_options_of_sanitizers_and_glibc_are_kept():
    given = {"ASAN_OPTIONS": "detect_leaks=0", "GLIBC_TUNABLES": "glibc.rtld.nns=8"}
    shown = run("krun", "printenv", *given, env=given).stdout.split()
    assert shown == ["verify_asan_link_order=0:detect_leaks=0", "glibc.rtld.nns=8"]


def test_python_and_its_children(program):
    Path("job.py").write_text(f"""
import multiprocessing, os, subprocess
def child(_):
    return subprocess.check_output([{str(program("worker"))!r}], env={{}}, text=True)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(child, range(2)), os.system("exit 3"))
""")
    result = run("krun", "-e", "CPUTIME", "-e", "REALTIME", "-o", "out", sys.executable, "job.py")
    assert result.stdout == "['done\\n', 'done\\n'] 768\n"
    assert not messages(result)
    assert_work_is_measured(2)


def test_a_sample_in_a_hard_frame_is_not_interrupted_by_the_next(program):
    events = ("-e", "REALTIME@100", "-e", "CPUTIME@100")
    run("krun", *events, "-o", "out", program("lazy_calls", "-zlazy"), env={"LD_BIND_NOT": "1"})
    assert Sampled().seconds() > 0.45


@pytest.mark.skipif(
    [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] < [5, 16],
    reason="older kernels restart a fork for a sample, or deliver it elsewhere",
)
def test_a_large_fork_is_charged_to_itself(program):
    forking = float(run("krun", "-o", "out", program("large_fork")).stdout) * 1e6
    assert Sampled().profile().inclusive("make_child") == pytest.approx(forking, rel=0.35)


def on_small_disk(script, options="size=256k"):
    """Runs a script with a file system of its own at disk/, and copies the measurement out."""
    need_namespaces()
    Path("disk").mkdir()
    script = f"mount -t tmpfs -o {options} none disk || exit 77; {script}; cp -a disk/out ."
    result = run("unshare", "-Urm", "sh", "-c", script, status=None)
    if result.returncode == 77:
        pytest.skip("cannot mount a tmpfs")
    return result


FILL = "cat /dev/zero > disk/filler 2> /dev/null"


def test_a_disk_that_fills_gets_one_message_and_keeps_what_was_written(program):
    worker = program("worker")
    job = f"{worker}; {FILL}; {worker}; {worker} & {worker}; wait; exit 5"
    result = on_small_disk(f"{tool('krun')} -o disk/out sh -c '{job}'; echo $?")
    assert result.stdout.split() == ["done"] * 4 + ["5"]
    (message,) = messages(result)
    assert "the disk is full" in message
    assert_work_is_measured()


def test_a_full_disk_gets_one_message_from_all_ranks(program):
    need("mpirun")
    result = on_small_disk(f"{FILL}; mpirun -np 3 {tool('krun')} -o disk/out {program('worker')}")
    assert result.stdout.split() == ["done"] * 3
    assert result.stderr.count("the disk is full") == 1, result.stderr


def test_a_job_runs_even_if_not_a_file_can_be_made(program):
    result = on_small_disk(f"{tool('krun')} -o disk/a/b {program('worker')}", "nr_inodes=2")
    assert result.stdout == "done\n"
    assert result.stderr.count("runs, but cannot be measured") == 1


def test_a_limit_on_file_size_does_not_end_the_program(program):
    result = run("sh", "-c", f"ulimit -f 0; exec {tool('krun')} -o out {program('worker')}")
    assert result.stdout == "done\n"
    (message,) = messages(result)
    assert "ulimit -f" in message


def test_an_unusual_error_of_the_file_system_is_given_by_number(program):
    result = run("krun", "-o", "out", "sh", "-c", f"mv out old; : > out; {program('worker')}")
    assert result.stdout == "done\n"
    assert f"errno {errno.ENOTDIR};" in result.stderr


def static_program():
    Path("static.c").write_text("int main(void) { return 4; }\n")
    if run("gcc", "-static", "-o", "static", "static.c", status=None).returncode:
        pytest.skip("there is no static libc")
    return "./static"


def test_a_static_program_runs_and_gets_its_reason_once():
    static = static_program()
    for result in (
        run("krun", static, status=4),
        run("krun", "sh", "-c", f"{static}; {static}", status=4),
    ):
        (message,) = messages(result)
        assert "./static" in message and "statically linked" in message
    assert mpirun(2, "krun", static, status=4).stderr.count("statically linked") == 1


def test_a_setuid_program_runs_and_gets_its_reason():
    if os.geteuid() != 0:
        pytest.skip("only root can make a program that runs as another user")
    shutil.copy(shutil.which("id"), "id")
    os.chown("id", NOBODY, NOBODY)
    os.chmod("id", 0o4755)
    if run("./id", "-u").stdout != f"{NOBODY}\n":
        pytest.skip("setuid has no effect here")
    for between in ([], ["env"]):
        result = run("krun", *between, "./id", "-u")
        assert result.stdout == f"{NOBODY}\n"
        (message,) = messages(result)
        assert "setuid" in message


def test_a_program_for_another_libc_is_not_given_the_sampler():
    """glibc's loader stands in for musl's, under that name."""
    need("readelf")
    loader = re.search(r"interpreter: (.*)]", run("readelf", "-l", "/bin/sh").stdout)[1]
    Path("ld-musl.so.1").symlink_to(loader)
    Path("show.c").write_text('#include <stdlib.h>\nint main(void) { return system("env"); }\n')
    show = compile_program("show.c", "-Wl,--dynamic-linker=./ld-musl.so.1")
    result = run("krun", "env", show, env={"LD_PRELOAD": "libm.so.6 libdl.so.2"})
    assert "LD_PRELOAD=libm.so.6:libdl.so.2" in result.stdout.splitlines()
    assert "KRUN_SETTINGS" not in result.stdout
    (message,) = messages(result)
    assert "glibc" in message


def test_a_program_under_thread_sanitizer_ends_as_usual():
    Path("checked.c").write_text("int main(void) { return 7; }")
    built = run("gcc", "-fsanitize=thread", "-o", "checked", "checked.c", status=None)
    if built.returncode or run("./checked", status=None).returncode != 7:
        pytest.skip("ThreadSanitizer does not work here")
    run("krun", "./checked", status=7)


def symbols(library, *options):
    need("nm")
    return {line.split()[-1] for line in run("nm", "-D", *options, library).stdout.splitlines()}


def sampler():
    return next(BUILD.glob("lib*/**/ktoolkit/libkrun.so"))


def test_the_sampler_exports_only_functions_of_libc():
    need("ldd")
    libraries = re.findall(r"=> (/\S+)", run("ldd", sampler()).stdout)
    assert all(re.match(r"lib(c|anl|dl|rt|pthread)\.so", Path(path).name) for path in libraries)
    of_libc = {name.split("@")[0] for path in libraries for name in symbols(path, "--defined-only")}
    if "epoll_pwait2" not in of_libc:
        pytest.skip("this libc lacks some of the functions that are wrapped")
    assert exported_names(sampler()) - of_libc == {"__asan_default_options", "krun_count_link"}


def test_a_program_that_probes_finds_only_what_libc_has():
    need("nm")
    check_that_probes_find_only_what_libc_has(BUILD)


def test_a_program_for_a_later_glibc_reaches_the_wrapper():
    Path("later.c").write_text("void __isoc23_fscanf(void) {}")
    Path("later.map").write_text("GLIBC_2.38 { __isoc23_fscanf; };")
    Path("main.c").write_text(
        "#define _GNU_SOURCE\n#include <dlfcn.h>\nvoid __isoc23_fscanf(void);\n"
        "int main(void) { Dl_info in; dladdr(__isoc23_fscanf, &in); __builtin_puts(in.dli_fname); }"
    )
    run("gcc", "-shared", "-fPIC", "-Wl,--version-script=later.map", "-o", "later.so", "later.c")
    run("gcc", "-fPIE", "-pie", "-o", "main", "main.c", "./later.so", "-ldl")
    assert run("krun", "-e", "IO", "./main").stdout.endswith("/libkrun-io.so\n")


@pytest.mark.parametrize(
    "library", ["libkrun.so", "libkrun-heap.so", "libkrun-io.so", "libkrun-openmp.so"]
)
def test_the_sampler_imports_no_string_function(library):
    """The program may replace them with ones that lock. system/string.c has hidden copies."""
    imports = symbols(sampler().with_name(library), "-u")
    assert imports
    pattern = r"_*(isoc\d+_)?(mem|str|stp|rawmem|wcs|wmem|bcmp|bcopy|bzero|ato[il]|v?sn?printf)"
    assert not [name for name in imports if re.match(pattern, name)]


def test_the_sampler_needs_nothing_that_glibc_2_17_lacks():
    """glibc 2.34 moved the functions of libdl and libpthread, and gave them its version."""
    imports = [name.split("@GLIBC_") for name in symbols(sampler(), "-u") if "@GLIBC_" in name]
    newer = {name for name, version in imports if int(version.split(".")[1]) > 17}
    moved = {"dlerror", "dlmopen", "dlopen", "dlsym", "dlvsym", "dladdr", "dlclose"}
    assert newer <= moved | {"pthread_key_create", "pthread_setspecific"}
