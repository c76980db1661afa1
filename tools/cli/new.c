// `sinew new module NAME`.
#include "api/host.h"
#include "base/folder.h"
#include "request.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_NAME = 64 };

static const char *module_text(const char *name) {
    return text_of("#include <sinew/module.h>\n"
                   "\n"
                   "// The variables and links, each with its unit and meaning.\n"
                   "SINEW_MODULE(%s, \"Pulls a body toward a fixed point\",\n"
                   "    INPUT(real, k, \"N/m\", \"stiffness\", REQUIRED, NOT_NEGATIVE),\n"
                   "    INPUT(vec, anchor, \"m\", \"the point\"),\n"
                   "    OUTPUT(real, potential, \"J\", \"stored energy\"),\n"
                   "    LINK(body, READ(vec, s), ADD(vec, f)))\n"
                   "\n"
                   "// The law for one instance, in any number of dimensions. It may change nothing but `self`.\n"
                   "SINEW_UPDATE(%s) {\n"
                   "    vec gap = sub(self->anchor, self->body.s);\n"
                   "    self->potential = self->k * dot(gap, gap) / 2;\n"
                   "    push(&self->body.f, self->k, gap);\n"
                   "}\n",
                   name, name);
}

static const char *model_text(const char *name) {
    return text_of("# sinew run %s.yaml --plugin %s.c\n"
                   "run: {dt: 0.01, end: 5}\n"
                   "modules:\n"
                   "  body: {type: Body, m: 1, s: 1}\n"
                   "  pull: {type: %s, body: body, k: 4}\n"
                   "  motion: {type: Tracker, track: [body.s, pull.potential]}\n",
                   name, name, name);
}

static bool is_identifier(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') length++;
    return isalpha((unsigned char)*name) && !name[length] && length <= LONGEST_NAME;
}

typedef struct trial {
    sinew_compiler with;
    const char *name;
    bool clashes;
} trial;

static bool compiles_cleanly(sinew_compiler *with, const char *code) {
    const char *path = sinew_put_file(with, "trial.c", code, strlen(code));
    return sinew_run_compiler(with, (const char *[]){"-fsyntax-only", "-Wall", "-Wshadow", "-Werror", path, NULL});
}

static void try_name(void *context) {
    trial *job = context;
    const char *code = text_of("%s#ifdef %s\n#error\n#endif\n", module_text(job->name), job->name);
    job->clashes = !compiles_cleanly(&job->with, code) && compiles_cleanly(&job->with, module_text("Tether"));
}

static void hold_trial(void *context) {
    trial *job = context;
    job->with = sinew_find_compiler(job->with.arena, "the module to check it");
    sinew_in_fresh_folder(&job->with, NULL, try_name, job);
}

// Only the compiler knows every keyword, macro and declaration that the name could meet.
static bool clashes_in_c(sinew_sim *sim, const char *name) {
    trial job = {.with.arena = sinew_sim_arena(sim), .name = name};
    if (sinew_try(job.with.arena->fault, hold_trial, &job) != SINEW_OK)
        fprintf(stderr, "sinew: warning%s\n", strchr(sinew_error(sim), ':'));
    return job.clashes;
}

static sinew_status check_name(sinew_sim *sim, const char *name) {
    const sinew_type *type = NULL;
    if (!is_identifier(name))
        return complain(SINEW_INVALID,
                        "'%s' cannot name a type: use up to %d ASCII letters, digits and underscores, starting with a "
                        "letter, as in Thruster",
                        name, LONGEST_NAME);
    if (sinew_find_type(sim, name, &type) == SINEW_OK)
        return complain(SINEW_INVALID, "'%s' is a built-in type; choose another name, such as My%s", name, name);
    if (strncasecmp(name, "sinew_", strlen("sinew_")) == 0 || clashes_in_c(sim, name))
        return complain(SINEW_INVALID, "'%s' already means something in C or in sinew's headers; try My%c%s", name,
                        toupper((unsigned char)*name), name + 1);
    return SINEW_OK;
}

static sinew_status create_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST) return complain(SINEW_INVALID, "%s exists already; nothing was written", path);
    if (!file) return complain(SINEW_FAILED, "cannot create %s: %s", path, strerror(errno));
    bool written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && written) return SINEW_OK;
    complain(SINEW_FAILED, "cannot write %s: %s", path, strerror(errno));
    remove(path);
    return SINEW_FAILED;
}

sinew_status write_new_module(sinew_sim *sim, const request *asked) {
    const char *kind = asked->operands.items[0], *name = asked->operands.items[1];
    if (strcmp(kind, "module") != 0)
        return complain(SINEW_INVALID, "cannot make a new '%s'; did you mean 'sinew new module %s'?", kind, name);
    sinew_status status = check_name(sim, name);
    if (status != SINEW_OK) return status;
    const char *folder = option_value(asked, OPTION_OUT);
    const int made = sinew_folder_open(folder ? folder : ".");
    if (made < 0)
        return complain(SINEW_FAILED, "cannot make the folder %s: %s", folder ? folder : ".", strerror(errno));
    close(made);

    const char *stem = folder ? text_of("%s/%s", folder, name) : name;
    const char *source = text_of("%s.c", stem), *model = text_of("%s.yaml", stem);
    status = create_file(source, module_text(name));
    if (status != SINEW_OK) return status;
    status = create_file(model, model_text(name));
    if (status == SINEW_OK)
        printf("wrote %s and %s; try them with\n    sinew run %s --plugin %s\n", source, model, model, source);
    else
        remove(source);
    return status;
}
