"""kstruct's command line, its measurement directories, and its refusals."""

import os
import pty
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.places import environment
from support.structure import FIXTURES, analyse, assert_valid_xml, build_app, code_of, look_up
from support.tools import assert_one_line_error, run, tool

MEASUREMENTS = Path("app.measurements")


def measure(*frames, name="0"):
    MEASUREMENTS.mkdir(exist_ok=True)
    run("write_call_path", MEASUREMENTS / f"{name}.kmeas", *frames)


def results():
    return sorted(Path().rglob("*.kstruct*"))


def test_says_what_it_wrote_and_what_comes_next():
    app = build_app()
    Path("bin").mkdir()
    kstruct = Path(shutil.copy(tool("kstruct"), "bin")).resolve()
    result = run(kstruct, "./app")
    assert re.fullmatch(
        r"kstruct: wrote app.kstruct \(\d+ functions, \d+ loops? .*\); next: kprof\n", result.stderr
    )
    assert not result.stdout
    Path("bin/kprof-mpi").touch(0o755)
    assert run(kstruct, "-o", "bin/a b", app).stderr.endswith("next: kprof-mpi -S 'bin/a b'\n")
    assert Path("bin/a b").read_bytes() == Path("app.kstruct").read_bytes()


def test_a_bare_name_is_looked_for_on_the_path():
    run("kstruct", "true")
    assert results() == [Path("true.kstruct")]


def test_help_and_version():
    assert "Examples:" in run("kstruct", "--help").stdout
    assert run("kstruct", "--version").stdout.startswith("kstruct (KToolkit) ")


def test_only_sampled_functions_are_analysed():
    app = build_app()
    main, outer, other, unused = (code_of(app, f)[0] for f in ("main", "outer", "other", "unused"))
    measure(app, main, app, outer)
    measure(app, other, app, 8, name="1")
    assert "1 structure file in app.measurements (3 sampled" in run("kstruct", MEASUREMENTS).stderr
    (structure,) = results()
    assert structure.parent == MEASUREMENTS
    assert_valid_xml(structure)
    sampled = [*code_of(app, "main", "outer", "other"), 8]
    assert look_up(structure, sampled) == look_up(analyse(app), sampled)
    assert look_up(structure, [unused])[0]["analysed"] is False


def test_a_rerun_does_only_what_is_new():
    app = build_app("-Wl,--build-id")
    main, outer, other = (code_of(app, name) for name in ("main", "outer", "other"))
    run("kstruct", "-o", "whole", app)
    expected = look_up("whole", [*main, *outer, *other, 8])
    run("objcopy", "--only-keep-debug", app, "hidden")
    shutil.copy("hidden", "app.debug")
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", app)
    Path("app.debug").unlink()
    measure(app, main[0], app, outer[0], app, 8)
    assert "(2 sampled" in run("kstruct", MEASUREMENTS).stderr
    (structure,) = results()
    written = structure.stat()
    measure(app, outer[-1], name="1")
    assert "up to date" in run("kstruct", MEASUREMENTS).stderr
    assert structure.stat().st_ino == written.st_ino
    shutil.copy("hidden", "app.debug")
    assert "(2 sampled" in run("kstruct", MEASUREMENTS).stderr
    measure(app, other[0], name="2")
    assert "(1 sampled" in run("kstruct", MEASUREMENTS).stderr
    assert look_up(structure, [*main, *outer, *other, 8]) == expected
    assert_valid_xml(structure)
    data = bytearray(structure.read_bytes())
    data[24 + int.from_bytes(data[20:24], "little") + 30] ^= 1  # in the first function frame
    structure.write_bytes(data)
    assert "(3 sampled" in run("kstruct", MEASUREMENTS).stderr


def test_a_rerun_tries_again_what_gave_a_warning():
    app = build_app("-gsplit-dwarf")
    measure(app, code_of(app, "outer")[0])
    Path("app-app.dwo").rename("hidden")
    assert ".dwo files" in run("kstruct", MEASUREMENTS).stderr
    Path("hidden").rename("app-app.dwo")
    assert "(1 sampled" in run("kstruct", MEASUREMENTS).stderr
    assert "up to date" in run("kstruct", MEASUREMENTS).stderr


def test_long_work_shows_a_progress_bar_on_a_terminal():
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    screen, terminal = pty.openpty()
    command = [tool("kstruct"), "-j1", libc]
    process = subprocess.Popen(command, stderr=terminal, env=environment({"TERM": "xterm"}))
    os.close(terminal)
    # Once results begin to reach the file, a pause makes the work long on any machine.
    while process.poll() is None and not any(p.stat().st_size for p in Path().iterdir()):
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    time.sleep(0.6)
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 0
    shown = b""
    while not shown.endswith(b"\n") or b"wrote" not in shown:
        shown += os.read(screen, 65536)
    os.close(screen)
    assert re.search(rb"\rkstruct: libc\S+ \[#+-*\] +\d+%.*\r\x1b\[Kkstruct: ", shown), shown


def test_modules_of_one_name_and_the_vdso_get_a_file_each():
    Path("elsewhere").mkdir()
    MEASUREMENTS.mkdir()
    modules = [
        build_app(),
        build_app("-O1", output="elsewhere/app"),
        build_app("-Wl,--build-id=0x0123abcd", output=MEASUREMENTS / "vdso-0123abcd.so"),
    ]
    measure(*[word for module in modules for word in (module, code_of(module, "outer")[0])])
    run("kstruct", f"{MEASUREMENTS}/")
    assert [path.name.split("-")[0] for path in results()] == ["app", "app", "vdso"]


def test_a_rebuilt_binary_is_never_used():
    app, library = build_app("-Wl,--build-id"), build_app("-O0", output="library")
    measure(app, code_of(app, "main")[0], library, code_of(library, "main")[0])
    build_app("-O1", "-Wl,--build-id")
    assert f"warning: skipped a module: {app} was rebuilt" in run("kstruct", MEASUREMENTS).stderr
    assert [path.name.split("-")[0] for path in results()] == ["library"]
    library.unlink()
    assert "cannot open" in run("kstruct", MEASUREMENTS, status=1).stderr


def test_a_binary_without_build_id_must_be_older_than_the_run():
    app = build_app("-Wl,--build-id=none")
    measure(app, code_of(app, "main")[0])
    run("kstruct", MEASUREMENTS)
    os.utime(app, (time.time() + 60,) * 2)
    assert_one_line_error(run("kstruct", MEASUREMENTS, status=1), "changed after the run began")


def test_a_run_without_samples_is_explained():
    measure()
    assert "has no samples" in run("kstruct", MEASUREMENTS).stderr
    assert not results()


@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        ("./missing", 1, "cannot open ./missing"),
        ("script", 1, "not an ELF file"),
        ("fifo", 1, "not an ELF file"),
        ("cut", 1, "truncated"),
        ("stub", 1, "truncated"),
        ("other.o", 1, "object or core file"),
        ("empty", 1, "holds no measurements"),
        ("-o nowhere/app.kstruct app", 1, "create its directory"),
        ("-o /dev/full app", 1, "free some space"),
        ("--lookup app", 1, "not a structure file"),
        ("-o app app", 2, "the binary itself"),
        ("-o script app", 2, "not a structure file"),
        ("-o x empty", 2, "-o is for a binary"),
        ("-j 0 app", 2, "-j takes"),
        ("--loops app", 2, "unknown option"),
        ("app app", 2, "name one"),
        ("", 2, "name one"),
    ],
)
def test_bad_input(arguments, status, phrase):
    whole = Path(shutil.copy(shutil.which("true"), "app")).read_bytes()
    Path("script").write_text("#!/bin/sh\n")
    Path("cut").write_bytes(whole[:-10])
    Path("stub").write_bytes(whole[:20])
    Path("empty").mkdir()
    os.mkfifo("fifo")
    if arguments == "other.o":
        run("gcc", "-c", FIXTURES / "other.c")
    assert_one_line_error(run("kstruct", *arguments.split(), status=status), phrase)
    assert not results()
    assert Path("app").read_bytes() == whole


def test_a_structure_file_of_any_name_and_a_damaged_one_are_replaced():
    Path("damaged.kstruct").write_text("rubbish")
    for output in ("map", "map", "damaged.kstruct"):
        run("kstruct", "-o", output, shutil.which("true"))
    assert Path("damaged.kstruct").read_bytes() == Path("map").read_bytes()


def test_lookup_refuses_bad_addresses_and_newer_formats():
    structure = analyse(shutil.which("true"))
    for word in ("main", "-1", "0x", "1" * 17):
        result = run("kstruct", "--lookup", structure, input=word, status=1)
        assert_one_line_error(result, "not an address")
    newer = bytearray(structure.read_bytes())
    newer[16] = 2
    structure.write_bytes(newer)
    assert_one_line_error(run("kstruct", "--lookup", structure, status=1), "format 2.0", "upgrade")
