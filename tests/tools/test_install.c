#include "shell.h"

#include <math.h>

// The files land somewhere other than the configured prefix, as if it had been moved.
static void install(void) {
    shell(0, "meson install -C \"$SINEW_BUILT\" --no-rebuild --destdir \"$PWD/staged\"");
    shell(0, "prefix=$(PKG_CONFIG_PATH=\"$SINEW_BUILT/meson-private\" pkg-config --variable=prefix sinew)\n"
             "mv \"staged$prefix\" moved");
}

TestSuite(install, .init = install);

Test(install, the_command_compiles_plugins_with_the_headers_that_it_carries) {
    shell(0, "rm -r moved/include; moved/bin/sinew new module Leash; moved/bin/sinew run Leash.yaml --plugin Leash.c");
    NEAR(cell(read_table("motion.csv"), -1, "body.s"), cos(2 * 5), 1e-7);
}

Test(install, the_manual_finds_the_files_that_it_links_to) {
    const char *links = shell(0, "cd moved/share/doc/sinew; for page in README.md docs/*.md; do\n"
                                 "    for link in $(grep -o '](\\([^)#: ]*\\)[)#]' $page | tr -d ']()#'); do\n"
                                 "        ls -d \"$(dirname $page)/$link\" || exit\n"
                                 "    done\n"
                                 "done");
    CONTAINS(links, "../models/crawler.yaml");
}

static void expect_program_works(const char *preparation, const char *mode) {
    copy_example();
    write_file("main.c", "#include <sinew/sinew.h>\n"
                         "int main(void) {\n"
                         "    sinew_sim *sim = sinew_create();\n"
                         "    int failed = sinew_load_file(sim, \"model.yaml\") || sinew_run(sim);\n"
                         "    sinew_destroy(sim);\n"
                         "    return failed;\n"
                         "}\n");
    shell(0, format("export PKG_CONFIG_PATH=$(find \"$PWD/moved\" -name pkgconfig)\n"
                    "export LD_LIBRARY_PATH=$(dirname \"$PKG_CONFIG_PATH\"); %s\n"
                    "$SINEW_CC main.c $(pkg-config --define-variable=prefix=\"$PWD/moved\" %s --cflags --libs sinew)\n"
                    "./a.out",
                    preparation, mode));
    cr_assert_eq(read_table("b0vsb1.csv").rows, 151);
}

Test(install, cmake_builds_a_program_and_a_traced_plugin) {
    write_file("main.c", "#include <sinew/sinew.h>\nint main(void) { return !sinew_version(); }\n");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(leash C CXX)\n"
                                 "find_package(sinew 0.1 REQUIRED)\n"
                                 "sinew_add_plugin(leash TRACE Leash.c)\n"
                                 "add_executable(host main.c)\ntarget_link_libraries(host sinew::sinew)\n");
    const char *output =
        shell(0, "sinew new module Leash\n"
                 "CC=$SINEW_CC cmake -GNinja -B b -DCMAKE_BUILD_TYPE=Debug -DCMAKE_PREFIX_PATH=$PWD/moved\n"
                 "ninja -C b; b/host; sinew modules Leash --plugin b/leash.so\n"
                 "sinew run Leash.yaml --plugin b/leash.so");
    cr_assert_null(strstr(output, "opaque"), "%s", output);
    NEAR(cell(read_table("motion.csv"), -1, "body.s"), cos(2 * 5), 1e-7);
}

Test(install, pkg_config_links_the_shared_library) {
    expect_program_works("rm \"$LD_LIBRARY_PATH\"/libsinew.a", "");
}

Test(install, pkg_config_links_the_static_library) {
    expect_program_works("rm \"$LD_LIBRARY_PATH\"/libsinew.so*", "--static");
}
