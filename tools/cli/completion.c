// `sinew completion`: a script for a shell, from the tables of verbs and options. What an argument completes to
// follows from its name in those tables.
#include "request.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

typedef enum argument { FREE_TEXT, FOLDER, ANY_FILE, MODEL_FILE, TYPE_NAME, CHOICE, ARGUMENT_KINDS } argument;

#define LIST_TYPES "sinew modules 2>/dev/null | grep -o \"^[A-Z][^ ]*\" | uniq"

static argument kind_of(const char *name) {
    static const char *const names[] = {
        [FOLDER] = "DIR", [ANY_FILE] = "FILE", [MODEL_FILE] = "MODEL", [TYPE_NAME] = "TYPE"};
    for (argument kind = FOLDER; kind < CHOICE; kind++)
        if (strcmp(name, names[kind]) == 0) return kind;
    return islower((unsigned char)*name) || strchr(name, '|') ? CHOICE : FREE_TEXT;
}

// A shell's way to complete each kind. The choices, parted by blanks, stand between the last two.
typedef const char *const actions[ARGUMENT_KINDS + 1];

static const char *action_for(const char *name, actions shell) {
    if (kind_of(name) != CHOICE) return shell[kind_of(name)];
    words choices = {0};
    append_split(&choices, name, "|");
    return text_of("%s%s%s", shell[CHOICE], joined(choices, " "), shell[CHOICE + 1]);
}

static words operands_of(const verb *chosen) {
    words names = {0};
    append_split(&names, chosen->operands, "[] ");
    return names;
}

// For the inside of single quotes, with a backslash before each special character.
static const char *escaped(const char *text, const char *special) {
    words parts = {0};
    for (; *text; text++)
        append(&parts, *text == '\'' ? "'\\''" : text_of("%s%c", strchr(special, *text) ? "\\" : "", *text));
    return joined(parts, "");
}

// ---- bash ----

static actions bash_actions = {":",
                               "_sinew_paths -d",
                               "_sinew_paths -f",
                               "_sinew_paths -o plusdirs -f -X '!*.y*ml'",
                               "_sinew_offer -W \"$(" LIST_TYPES ")\"",
                               "_sinew_offer -W '",
                               "'"};

static void print_bash_verb(const verb *chosen) {
    words names = {0}, operands = operands_of(chosen);
    for (option_id option = 0; option < OPTION_COUNT; option++)
        if (takes(chosen, option)) append(&names, options[option].name);
    printf("    %s:-*) _sinew_offer -W '%s' ;;\n", chosen->name, joined(names, " "));
    for (size_t k = 0; k < operands.count; k++)
        printf("    %s:%zu) %s ;;\n", chosen->name, k, action_for(operands.items[k], bash_actions));
}

// bash makes three words of "--out=DIR", and of "k=1".
static void print_bash(void) {
    words valued = {0}, names = {0};
    for (option_id option = 0; option < OPTION_COUNT; option++)
        if (options[option].value) append(&valued, options[option].name);
    printf("_sinew_offer() { mapfile -t COMPREPLY < <(compgen \"$@\" -- \"$current\"); }\n"
           "_sinew_paths() { compopt -o filenames 2>/dev/null; _sinew_offer \"$@\"; }\n"
           "_sinew() {\n"
           "    local current=$2 word pending= place=0\n"
           "    COMPREPLY=()\n"
           "    for word in \"${COMP_WORDS[@]:2:COMP_CWORD > 2 ? COMP_CWORD - 2 : 0}\"; do\n"
           "        case $word in\n"
           "        = | :) pending=${pending:-text} ;;\n"
           "        %s) pending=$word ;;\n"
           "        -*) pending= ;;\n"
           "        *) [[ $pending ]] || ((++place)); pending= ;;\n"
           "        esac\n"
           "    done\n"
           "    [[ $current != -* ]] || place=-\n"
           "    ((COMP_CWORD > 1)) || pending=verb\n"
           "    case ${pending:-${COMP_WORDS[1]}:$place} in\n",
           joined(valued, " | "));
    for (option_id option = 0; option < OPTION_COUNT; option++)
        if (options[option].value && kind_of(options[option].value) != FREE_TEXT)
            printf("    %s) %s ;;\n", options[option].name, action_for(options[option].value, bash_actions));
    for (const verb *each = verbs; each->name; each++) {
        print_bash_verb(each);
        append(&names, each->name);
    }
    printf("    verb) _sinew_offer -W '%s --help --version' ;;\n    esac\n}\ncomplete -F _sinew sinew\n",
           joined(names, " "));
}

// ---- zsh ----

static actions zsh_actions = {" ", "_files -/", "_files", "_files -g \"*.(yaml|yml)\"", "_sinew_types", "(", ")"};

static void print_zsh_verb(const verb *chosen) {
    words operands = operands_of(chosen);
    printf("  %s) _arguments -S", chosen->name);
    for (const option_entry *each = options; each < options + OPTION_COUNT; each++) {
        if (!takes(chosen, (option_id)(each - options))) continue;
        printf(" \\\n    '%s%s%s[%s]%s'", each->value ? "*" : "", each->name, each->value ? "=" : "",
               escaped(each->summary, "[]\\"),
               each->value ? text_of(":%s:%s", escaped(each->value, ":"), action_for(each->value, zsh_actions)) : "");
    }
    for (size_t k = 0; k < operands.count; k++)
        printf(" \\\n    '%zu:%s:%s'", k + 1, operands.items[k], action_for(operands.items[k], zsh_actions));
    puts(" ;;");
}

// The end serves a file that zsh loads as a function, and one that is sourced.
static void print_zsh(void) {
    puts("#compdef sinew\n"
         "_sinew_types() { compadd -- ${(f)\"$(" LIST_TYPES ")\"} }\n"
         "_sinew() {\n  local -a verbs=(");
    for (const verb *each = verbs; each->name; each++)
        printf("    '%s:%s'\n", each->name, escaped(each->summary, "\\"));
    puts("  )\n  if ((CURRENT == 2)); then _describe command verbs; return; fi\n"
         "  shift words\n  ((CURRENT--))\n  case $words[1] in");
    for (const verb *each = verbs; each->name; each++) print_zsh_verb(each);
    puts("  esac\n}\nif [[ $funcstack[1] == _sinew ]]; then _sinew \"$@\"; else compdef _sinew sinew; fi");
}

// ---- fish ----

static actions fish_actions = {
    "-f",
    "-f -a '(__fish_complete_directories (commandline -ct | string replace -r -- \"^--[^=]*=\" \"\"))'",
    "-F",
    "-f -k -a '(__fish_complete_suffix .yaml)'",
    "-f -a '(" LIST_TYPES ")'",
    "-f -a '",
    "'"};

static void print_fish(void) {
    puts("function __sinew_verb\n    set -l words (commandline -opc)\n    test \"$words[2]\" = \"$argv[1]\"\nend\n"
         "complete -c sinew -f");
    for (const verb *each = verbs; each->name; each++) {
        const char *start = text_of("complete -c sinew -n '__sinew_verb %s'", each->name);
        words operands = operands_of(each);
        printf("complete -c sinew -n __sinew_verb -a %s -d '%s'\n", each->name, escaped(each->summary, "\\"));
        if (operands.count) printf("%s %s\n", start, action_for(operands.items[0], fish_actions));
        for (option_id option = 0; option < OPTION_COUNT; option++) {
            const char *value = options[option].value;
            if (takes(each, option))
                printf("%s -l %s -d '%s'%s\n", start, options[option].name + strlen("--"),
                       escaped(options[option].summary, "\\"),
                       value ? text_of(" -r %s", action_for(value, fish_actions)) : "");
        }
    }
}

sinew_status print_completion(sinew_sim *sim, const request *asked) {
    static const struct {
        const char *name;
        void (*print)(void);
    } shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    (void)sim;
    const char *wanted = asked->operands.items[0];
    words names = {0};
    for (size_t k = 0; k < LENGTH(shells); k++) {
        append(&names, shells[k].name);
        if (strcmp(wanted, shells[k].name) != 0) continue;
        shells[k].print();
        return SINEW_OK;
    }
    return complain(SINEW_INVALID, "there is no completion for '%s'%s", wanted, advice(wanted, names));
}
