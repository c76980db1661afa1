// The man page and the completions.
#include "shell.h"

Test(manual, is_sound_and_has_each_command_and_option) {
    shell(0, "sinew manual >sinew.1; mandoc -Tlint -Werror sinew.1\n"
             "mandoc -Tascii sinew.1 | sed 's/.\\x08//g' >page\n"
             "for verb in $(sinew --help | sed -n 's/^  \\([a-z]*\\).*/\\1/p'); do\n"
             "    for word in \"$verb\" $(sinew \"$verb\" --help | grep -o '^  --[a-z-]*'); do\n"
             "        grep -E -- \"^       $word( |$)\" page\n"
             "    done\n"
             "done");
}

// Each line is a command line up to the cursor, and what the shell then offers.
static void expect_completions(const char *script) {
    static const char *const cases[][2] = {
        {"sinew sw", "sweep"},
        {"sinew run --real", "--realtime"},
        {"sinew check --real", ""},
        {"sinew run --set k=1 mo", "model.yaml"},
        {"sinew run --out r", "results"},
        {"sinew run model.yaml --plugin le", "leash.c"},
        {"sinew run --threads mo", ""},
        {"sinew export --fmi 2", "2.0"},
        {"sinew modules Dam", "Damper"},
        {"sinew completion z", "zsh"},
    };
    write_file("complete", script);
    shell(0, "touch model.yaml leash.c readme; mkdir results");
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *offered =
            shell(0, format("HOME=$PWD/cache sh complete '%s' | cut -f1 | tr -d '/\\r\\n'", cases[k][0]));
        cr_expect_str_eq(offered, cases[k][1], "%s: %s", cases[k][0], offered);
    }
}

Test(completion, bash) {
    expect_completions("bash -c 'eval \"$(sinew completion bash)\"; line=${1//=/ = }; COMP_WORDS=($line)\n"
                       "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _sinew sinew \"${COMP_WORDS[-1]}\"\n"
                       "echo \"${COMPREPLY[@]}\"' - \"$1\"");
}

Test(completion, fish) {
    expect_completions("fish --no-config -c 'set fish_complete_path; sinew completion fish | source\n"
                       "complete -C \"$argv[1]\"' \"$1\"");
    cr_assert_str_eq(shell(0, "HOME=$PWD/cache sh complete 'sinew run --out=r' | cut -f1"), "--out=results/\n");
}

// zsh completes only at a terminal. This one types the line and a tab, and prints the last word if it grew.
Test(completion, zsh) {
    write_file("typist", "zmodload zsh/zpty; zpty inner zsh -f\n"
                         "zpty -w inner 'autoload compinit; compinit -u -d ./dump; source <(sinew completion zsh)'\n"
                         "zpty -w inner $1$'\\t\\C-a''>typed print -l '\n"
                         "zpty -w inner exit; while zpty -r inner line; do :; done\n"
                         "[[ $(tail -n 1 typed) == ${1##* } ]] || tail -n 1 typed\n");
    expect_completions("zsh -f typist \"$1\"");
}
