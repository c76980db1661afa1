// What other people's code sees of the library: its headers, in both languages, and its symbols.
#include "shell.h"

#include <math.h>

static const char *const compilers[] = {"gcc -xc -std=c11", "clang -xc -std=c11", "g++ -xc++ -std=c++17",
                                        "clang++ -xc++ -std=c++20"};
static const char strictly[] = "-Wall -Wextra -Wpedantic -Werror -I\"$SINEW_SOURCE/framework/include\"";

Test(headers, each_stands_alone_in_both_languages, .disabled = SANITIZED) {
    shell(0, "for header in $(ls \"$SINEW_SOURCE/framework/include/sinew\"); do\n"
             "    printf '#include <sinew/%s>\\nint unit;\\n' \"$header\" >\"$header.c\"\n"
             "done");
    for (size_t k = 0; k < sizeof compilers / sizeof *compilers; k++)
        shell(0, format("%s %s -fsyntax-only *.h.c", compilers[k], strictly));
}

Test(headers, a_module_means_the_same_in_both_languages) {
    write_file("model.yaml", "run: {dt: 0.001, end: 1}\n"
                             "modules:\n"
                             "  dog: {type: Body, m: 1, s: 3}\n"
                             "  leash: {type: Leash, body: dog, k: 2}\n"
                             "  crowd: {type: Crowd}\n"
                             "  log: {type: Tracker, track: [dog.s, leash.ticks, leash.start, n: sum(crowd.total)]}\n");
    const char *first = NULL;
    for (size_t k = 0; k < sizeof compilers / sizeof *compilers; k++) {
        shell(0, format("%s %s -shared -fPIC \"$SINEW_SOURCE/tests/tools/bilingual.c\" -o leash.so\n"
                        "sinew run model.yaml --plugin leash.so",
                        compilers[k], strictly));
        NEAR(cell(read_table("log.csv"), -1, "dog.s"), 3 * cos(2), 1e-10);
        NEAR(cell(read_table("log.csv"), -1, "leash.ticks"), 5, 0);
        NEAR(cell(read_table("log.csv"), -1, "leash.start"), 3, 0);
        NEAR(cell(read_table("log.csv"), -1, "n"), 1, 0);
        const char *declared = shell(0, "sinew modules Leash --plugin leash.so");
        if (!first) first = declared;
        cr_assert_str_eq(declared, first, "%s", compilers[k]);
    }
}

// The command is built with the private headers in reach, and these are parts of it.
Test(headers, the_fmu_and_the_viewer_use_only_the_public_ones) {
    shell(0, "cc -M -D_GNU_SOURCE -MG -I\"$SINEW_SOURCE/framework/include\" -I\"$SINEW_SOURCE/framework\" "
             "\"$SINEW_SOURCE\"/tools/fmu/*.c \"$SINEW_SOURCE\"/tools/viewer/*.c >used\n"
             "grep -q /framework/include/sinew/couple.h used");
    cr_assert_str_eq(shell(0, "grep -oP '/(framework/(?!include/)|modules/)[\\w/]+[.]h' used | sort -u"), "");
}

// AddressSanitizer adds a marker for each exported variable.
Test(headers, the_libraries_define_only_their_own_names) {
    const char *names = "nm --defined-only --just-symbols -D \"$SINEW_BUILT/libsinew.so\" >names\n"
                        "nm --defined-only --just-symbols -g \"$SINEW_BUILT/libsinew.a\" >>names\n"
                        "grep -c '^sinew_create$' names; sed -E '/^(__odr_asan.)?sinew_|^$|:$/d' names";
    cr_assert_str_eq(shell(0, names), "2\n");
}

Test(headers, the_shared_library_has_a_version) {
    shell(0, "version=$(sinew --version | cut -d' ' -f2); test -f \"$SINEW_BUILT/libsinew.so.$version\"\n"
             "readelf -d \"$SINEW_BUILT/libsinew.so\" | grep -F \"soname: [libsinew.so.${version%%.*}]\"");
}

// In the order that data flows.
Test(headers, a_folder_of_the_framework_includes_only_those_before_it) {
    const char *script =
        "cd \"$SINEW_SOURCE/framework\"; earlier=sinew\n"
        "for folder in base solve expr law model plan unknowns derive step event island native api load study; do\n"
        "    earlier=\"$earlier|$folder\"\n"
        "    grep -rE '^#include \"' $folder | grep -vE \"include .($earlier)/\" || true\n"
        "done\n"
        "ls -d */ | grep -vE \"^(include|$earlier)/\" || echo end";
    cr_assert_str_eq(shell(0, script), "end\n");
}
