#include "base/machine.h"
#include "../support.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void write_nested(const char *path, const char *text) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(scratch_path(format("%.*s", (int)(slash - path), path)), 0700);
    write_file(path, text);
}

Test(machine, unified_groups_are_bound_by_those_above) {
    cr_assert_eq(sinew_group_cpus(scratch_path("")), UINT64_MAX);
    write_nested("proc/self/cgroup", "0::/a/b\n");
    write_nested("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
    write_nested("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
    write_nested("sys/fs/cgroup/a/b/memory.max", "5000\n");
    write_nested("sys/fs/cgroup/memory.max", "max\n");
    cr_assert_eq(sinew_group_cpus(scratch_path("")), 3);
    cr_assert_eq(sinew_group_memory(scratch_path("")), 5000);
}

Test(machine, older_groups_are_read_inside_a_container) {
    write_nested("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/host/box\n3:memory:/\n");
    write_nested("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1\n");
    write_nested("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "1\n");
    write_nested("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write_nested("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    write_nested("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
    cr_assert_eq(sinew_group_cpus(scratch_path("")), UINT64_MAX);
    write_nested("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
    cr_assert_eq(sinew_group_cpus(scratch_path("")), 2);
    cr_assert_eq(sinew_group_memory(scratch_path("")), 7000);
}

Test(machine, the_affinity_mask_limits_the_cpus) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cr_assert_eq(sinew_machine_cpus(), 1);
}

// A mask is written as bits, and the shares as digits.
static const char *shares_of(uint64_t quota, size_t count, const unsigned *bits) {
    sinew_cpu_mask masks[4] = {0};
    int shares[4];
    for (size_t k = 0; k < count; k++)
        for (size_t cpu = 0; cpu < 16; cpu++)
            if (bits[k] >> cpu & 1) CPU_SET_S(cpu, sizeof *masks, masks[k].sets);
    sinew_share_cpus(masks, count, quota, shares);
    const char *digits = "";
    for (size_t k = 0; k < count; k++) digits = format("%s%d", digits, shares[k]);
    return digits;
}

Test(machine, processes_share_every_cpu_once) {
    cr_assert_str_eq(shares_of(UINT64_MAX, 3, (unsigned[]){0xFF, 0xFF, 0xFF}), "332");
    cr_assert_str_eq(shares_of(UINT64_MAX, 2, (unsigned[]){0x0F, 0xF0}), "44");
    cr_assert_str_eq(shares_of(UINT64_MAX, 3, (unsigned[]){0x0F, 0xF0, 0x0F}), "242");
    cr_assert_str_eq(shares_of(UINT64_MAX, 2, (unsigned[]){0x0F, 0x01}), "31");
    cr_assert_str_eq(shares_of(UINT64_MAX, 3, (unsigned[]){0x03, 0x03, 0x03}), "110");
    cr_assert_str_eq(shares_of(3, 2, (unsigned[]){0x0F, 0xF0}), "21");
}

Test(machine, a_resource_limit_lowers_the_memory) {
    struct rlimit before;
    cr_assert_eq(getrlimit(RLIMIT_AS, &before), 0);
    size_t half = sinew_machine_memory() / 2;
    setrlimit(RLIMIT_AS, &(struct rlimit){half, before.rlim_max});
    size_t limited = sinew_machine_memory();
    setrlimit(RLIMIT_AS, &before);
    cr_assert_eq(limited, half);
}

// NOLINTBEGIN(concurrency-mt-unsafe): the test has a process to itself
Test(machine, the_environment_can_only_narrow_the_instruction_set) {
    unsetenv("SINEW_ISA");
    sinew_isa widest = sinew_machine_isa();
    setenv("SINEW_ISA", "avx512", 1);
    cr_assert_eq(sinew_machine_isa(), widest);
    setenv("SINEW_ISA", "baseline", 1);
    cr_assert_eq(sinew_machine_isa(), SINEW_BASELINE);
}
// NOLINTEND(concurrency-mt-unsafe)
