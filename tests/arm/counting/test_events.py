"""Events of an aarch64 kernel and its PMU driver. Every file is read and merged on the host."""

import pytest

from memory.made import memory
from support.sampled import Sampled
from support.tools import run

CYCLES = "arm/programs/cycles.c"


def measure(guest, *arguments):
    """Measures into the guest's memory, and copies that to out/. The guest's clock leaps while it
    waits for the host's files, so a write there can outlast the time that new threads wait."""
    script = 'folder=$(mktemp -d) && krun -o "$folder/out" "$@" && cp -r "$folder/out" .'
    return guest.run("/bin/sh", "-c", script, "sh", *arguments)


@pytest.mark.parametrize(
    "event",
    ["cycles@1000000", "cycles:u@1000000", "r11@1000000", "armv8_pmuv3/cpu_cycles/@1000000"],
)
def test_cycle_overflows_are_sampled(counting_guest, program, event):
    measure(counting_guest, "-e", event, program(CYCLES))
    profile = Sampled().profile()
    assert profile.inclusive("main", "longer") == pytest.approx(90e6, abs=3e6), profile
    assert profile.inclusive("main", "shorter") == pytest.approx(30e6, abs=3e6), profile
    assert profile.partial == 0


def test_cycles_by_frequency_agree_with_the_clock(counting_guest, program):
    measure(counting_guest, "-e", "CPUTIME@1000", "-e", "cycles@f1000", program(CYCLES))
    sampled = Sampled()
    cycles, time = (sampled.profile("--metric", name) for name in ("cycles", "CPUTIME"))
    for function, count in (("longer", 90e6), ("shorter", 30e6)):
        assert cycles.inclusive("main", function) == pytest.approx(count, abs=8e6), cycles
        assert time.inclusive("main", function) == pytest.approx(count / 1000, abs=8000), time


def test_the_list_has_what_the_core_counts_and_no_more(counting_guest):
    listed = counting_guest.krun("--list-events").stdout
    assert "\ncycles " in listed
    assert "\ncache-misses " not in listed


@pytest.mark.parametrize("event", ["cache-misses", "spe"])
def test_an_event_that_the_core_lacks_is_refused(counting_guest, event):
    result = counting_guest.krun("-e", event, "-o", "out", "echo", "ran", status=2)
    assert not result.stdout
    assert event in result.stderr.lower()


def test_faults_have_their_paths_in_either_mode(counting_guest, program):
    """A fault in the kernel is unwound from a copy of the stack, and read() is a leaf."""
    measure(counting_guest, "-e", "page-faults@1", program("run/programs/faults.c"))
    profile = Sampled().profile()
    assert profile.inclusive("main", "first_touch", "touch") == 3000, profile
    assert profile.inclusive("in_thread", "touch") == 200, profile
    assert profile.inclusive("in_child", "touch") == 500, profile
    assert profile.inclusive("main", "in_kernel") == pytest.approx(1000, abs=10), profile

    run("kprof", "-o", "app.kdb", "out")
    largest = max(found["faults"] for found in memory()["objects"])
    assert largest == pytest.approx(3000, abs=10)
