#include "launcher/doctor/events.h"

#include "launcher/doctor/machine.h"
#include "launcher/doctor/verdict.h"
#include "launcher/events/events.h"
#include "perf_events/open.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PARANOIA_FOR_KERNEL_MODE = 1, PARANOIA_FOR_USER_MODE = 2, TRIAL_PERIOD = 10000000 };

/* 0, or the errno with which sampling is refused. */
static int sampling_error(unsigned type, unsigned config, bool in_kernel)
{
    int fd = machine_open_event((struct perf_event_attr){.type = type,
                                                         .config = config,
                                                         .sample_period = TRIAL_PERIOD,
                                                         .exclude_kernel = !in_kernel});
    return fd < 0 ? -fd : close(fd);
}

static int task_clock_error(bool in_kernel)
{
    return sampling_error(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, in_kernel);
}

long doctor_realtime_rate(void)
{
    return FASTEST_RATE;
}

long doctor_cputime_rate(void)
{
    if (!task_clock_error(false))
        return doctor_realtime_rate();
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec ? (1000000000 + tick.tv_nsec / 2) / tick.tv_nsec : 100;
}

void doctor_report_forbidden(const char *what, int cause)
{
    int level;
    bool has_level = machine_paranoia(&level);
    if (!has_level && cause == ENOSYS) {
        verdict_print(VERDICT_MISSING, "%s: this kernel or emulator has no perf_event_open", what);
        verdict_advise("Use a kernel built with CONFIG_PERF_EVENTS.");
    } else if (has_level && level > PARANOIA_FOR_USER_MODE && cause == EACCES) {
        verdict_print(VERDICT_MISSING, "%s: no permission, as kernel.perf_event_paranoid is %d",
                      what, level);
        verdict_advise("An administrator can let users measure their own programs:");
        verdict_command("sysctl kernel.perf_event_paranoid=2");
    } else {
        verdict_print(VERDICT_MISSING,
                      "%s: no permission, as a container or security policy forbids "
                      "perf_event_open (%s)",
                      what, strerror(cause));
        verdict_advise("Allow the call in the seccomp profile or SELinux policy, or give the "
                       "container CAP_PERFMON (before Linux 5.8, CAP_SYS_ADMIN).");
    }
}

static void report_kernel_mode(void)
{
    int level;
    bool has_level = machine_paranoia(&level), is_allowed = !task_clock_error(true);
    if (is_allowed)
        verdict_print(VERDICT_OK, "events are counted in user and kernel mode");
    else
        verdict_print(VERDICT_LIMITED, "events are counted in user mode only");
    if (has_level)
        verdict_advise("kernel.perf_event_paranoid is %d.", level);
    if (!is_allowed && has_level && level > PARANOIA_FOR_KERNEL_MODE) {
        verdict_advise(
            "For context switches and events in system calls, an administrator can run:");
        verdict_command("sysctl kernel.perf_event_paranoid=1");
    }
}

static void report_hardware_events(void)
{
    int cause = sampling_error(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false);
    if (!cause) {
        verdict_print(VERDICT_OK, "hardware events, such as cycles; see 'krun --list-events'");
    } else if (perf_is_forbidden(cause)) {
        doctor_report_forbidden("hardware events", cause);
    } else if (machine_hypervisor()) {
        verdict_print(VERDICT_MISSING, "hardware events: this virtual machine hides them");
        verdict_advise("Turn on the hypervisor's virtual PMU, or use bare metal.");
    } else if (cause == EOPNOTSUPP) {
        verdict_print(VERDICT_MISSING, "hardware events: the counters cannot raise interrupts");
        verdict_advise("Update the firmware, which must describe the PMU's interrupt.");
    } else {
        verdict_print(VERDICT_MISSING, "hardware events: the kernel refuses cycles (%s)",
                      strerror(cause));
        verdict_advise("Look for 'perfevents' or 'Performance Events' in dmesg. A kernel that is "
                       "older than the processor may not know its counters.");
    }
}

void doctor_report_events(void)
{
    int cause = task_clock_error(false);
    if (!cause) {
        verdict_print(VERDICT_OK, "CPUTIME and REALTIME, up to %ld samples a second",
                      doctor_realtime_rate());
        verdict_print(VERDICT_OK, "software events, such as page-faults");
        report_hardware_events();
        report_kernel_mode();
        return;
    }
    verdict_print(VERDICT_LIMITED,
                  "CPUTIME, up to %ld samples a second; faster rates need perf events",
                  doctor_cputime_rate());
    verdict_print(VERDICT_OK, "REALTIME, up to %ld samples a second", doctor_realtime_rate());
    if (perf_is_forbidden(cause))
        doctor_report_forbidden("perf events", cause);
    else
        verdict_print(VERDICT_MISSING, "perf events: perf_event_open fails (%s)", strerror(cause));
}
