// The input is a series of requests to the live view, one a line: "POST /turn&path=k&value=2&Origin=...". Headers are
// written like parameters, and the proper Host and token stand in for any left out. A stand-in takes libmicrohttpd's
// place, so there is no socket.
#include "harness.h"

#include "../../tools/viewer/server.c" // NOLINT(bugprone-suspicious-include): what answers a request is static

enum { MOST_REQUESTS = 12, MOST_FIELDS = 16, PORT = 8000 };

const unsigned char page_head[] = "<script>", page_tail[] = "</script>";

#define SCENE                                                                                                          \
    "params: {k: 10, n: 3}\nmodules:\n  gravity: {type: Gravity}\n"                                                    \
    "  rope: {type: Chain, bodies: n, from: 0, to: [1, 0], pin: i == 0, body: {m: 1}, spring: {k: k}}\n"

static const char *const models[] = {
    "dimensions: 2\nrun: {dt: 0.01, end: 0.03}\n" SCENE "  log: {type: Tracker, track: ['rope.body[*].s']}\n",
    "dimensions: 2\nrun: {end: 1}\n" SCENE "  ball: {type: RigidBody, m: 1, inertia: 1}\n"
    "  bell: {type: Event, when: ball.s.y < -1, set: {ball.v: 0}}\n",
};

static const char *const seeds[] = {
    "GET /\nGET /state&version=1&kind=0&row=1\nPOST /step\nGET /tables\nPOST /reset\n",
    "POST /turn&path=k&value=20\nPOST /step\nPOST /turn&path=n&value=4.2\nPOST /turn&path=run.dt&value=0.02\n",
    "POST /step\nPOST /switch&path=gravity&value=0\nPOST /turn&path=gravity.g&value=1\nPOST /reset\nGET /state\n",
    "POST /drag&path=rope.body[1].s&velocity=rope.body[1].v&x=1&y=2&z=0&keep=1\nPOST /step\nPOST /release\n",
    "POST /drag&path=rope.body[0].s&x=1&y=2&z=0&fixed=1\nPOST /turn&path=k&value=2\nPOST /undo&path=k\nPOST /undo\n",
    "POST /speed&value=2\nPOST /steps&value=3\nPOST /play\nGET /state\nPOST /pause\n",
    "PUT /state&Host=localhost:8000&Origin=http://127.0.0.1:8000&Content-Length=0&token=secret\n",
};

struct MHD_Connection {
    const char *names[MOST_FIELDS], *values[MOST_FIELDS];
    size_t count;
    unsigned status;
};

static const char *look_up(struct MHD_Connection *request, enum MHD_ValueKind kind, const char *name) {
    (void)kind;
    for (size_t k = 0; k < request->count; k++)
        if (strcmp(request->names[k], name) == 0) return request->values[k];
    return strcmp(name, "Host") == 0 ? "127.0.0.1:8000" : strcmp(name, "token") == 0 ? "secret" : NULL;
}

static struct MHD_Response *copy_body(size_t size, void *body, enum MHD_ResponseMemoryMode mode) {
    (void)mode;
    const char *text = body;
    for (size_t k = 0; k < size && *text == '{'; k++)
        insist(text[k] != '<' && (unsigned char)text[k] >= ' ', "JSON holds a character that needs an escape");
    return memcpy(zeroed(size + 1, 1), body, size);
}

static enum MHD_Result ignore_header(struct MHD_Response *response, const char *name, const char *value) {
    (void)response, (void)name, (void)value;
    return MHD_YES;
}

static enum MHD_Result note_status(struct MHD_Connection *request, unsigned status, struct MHD_Response *response) {
    (void)response;
    request->status = status;
    return MHD_YES;
}

static void free_body(struct MHD_Response *response) {
    free(response);
}

void set_up(void) {
    http.lookup_connection_value = look_up;
    http.create_response_from_buffer = copy_body;
    http.add_response_header = ignore_header;
    http.queue_response = note_status;
    http.destroy_response = free_body;
    for (size_t k = 0; k < LENGTH(seeds); k++) plant_seed(seeds[k], strlen(seeds[k]));
}

static sinew_status open_model(sinew_sim *sim, const void *yaml) {
    confine(sim);
    return sinew_load_text(sim, "harness.yaml", yaml);
}

static void send_request(server *self, char *line) {
    struct MHD_Connection request = {0};
    const char *method = strsep(&line, " "), *resource = line ? strsep(&line, "&") : "";
    for (; line && request.count < MOST_FIELDS; request.count++) {
        char *field = strsep(&line, "&");
        request.names[request.count] = strsep(&field, "=");
        request.values[request.count] = field;
    }
    void *begun = NULL;
    for (int call = 0; call < 2 && !request.status; call++)
        handle(self, &request, resource, method, "HTTP/1.1", NULL, &(size_t){0}, &begun);
    const char *token = look_up(&request, MHD_GET_ARGUMENT_KIND, "token");
    insist(request.status != 0, "a request got no answer");
    insist(request.status == MHD_HTTP_FORBIDDEN || (token && strcmp(token, self->token) == 0), "a wrong token passed");
}

void try_input(char *input, size_t size) {
    server self = {.live = {.source = {"harness.yaml", NULL, open_model, models[size % LENGTH(models)]}, .speed = 1},
                   .token = "secret",
                   .port = PORT};
    insist(load_model(&self.live), self.live.file_error);
    for (int k = 0; input && k < MOST_REQUESTS; k++) {
        send_request(&self, strsep(&input, "\n"));
        advance(&self.live);
    }
    end_session(&self.live);
}
