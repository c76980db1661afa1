// The live view's HTTP server. It shares one thread with the simulation.
#include "../cli/interrupt.h"
#include "../cli/progress.h"
#include "../cli/text.h"
#include "page.h"
#include "session.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { TOKEN_BYTES = 16, REQUEST_BYTES = 16384, MOST_CONNECTIONS = 32, IDLE_SECONDS = 10 };
// A large frame goes out in pieces, which should not each wait for the simulation.
enum { ROUNDS_TO_ANSWER = 8 };

// The library brings TLS with it, and loading that would slow the start of every run. So it is loaded here.
#define EACH_FUNCTION(apply)                                                                                           \
    apply(start_daemon) apply(stop_daemon) apply(run_wait) apply(lookup_connection_value)                              \
        apply(create_response_from_buffer) apply(add_response_header) apply(queue_response) apply(destroy_response)
#define DECLARE(name) __typeof__(MHD_##name) *name; // NOLINT(bugprone-macro-parentheses)
#define FIND(name) found = found && (*(void **)&http.name = dlsym(library, "MHD_" #name));

static struct { EACH_FUNCTION(DECLARE) } http;

static bool load_library(void) {
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW | RTLD_LOCAL);
    bool found = library != NULL;
    EACH_FUNCTION(FIND)
    return found;
}

typedef struct server {
    session live;
    char token[2 * TOKEN_BYTES + 1];
    unsigned port;
} server;

// ---- Who may ask ----

static const char *header(struct MHD_Connection *connection, const char *name) {
    return http.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *parameter(void *connection, const char *name) {
    return http.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

// Another name that resolves to this address would let another site's page read the answers.
static bool names_us(const server *self, const char *text, const char *scheme) {
    static const char *const hosts[] = {"127.0.0.1", "localhost"};
    for (size_t k = 0; text && k < LENGTH(hosts); k++) {
        char own[64];
        snprintf(own, sizeof own, self->port == 80 ? "%s%s" : "%s%s:%u", scheme, hosts[k], self->port);
        if (strcmp(text, own) == 0) return true;
    }
    return false;
}

// The time taken does not tell how much of a guess was right.
static bool is_token(const server *self, const char *text) {
    if (!text || strlen(text) != strlen(self->token)) return false;
    volatile unsigned char difference = 0;
    for (size_t k = 0; text[k]; k++) difference |= (unsigned char)(text[k] ^ self->token[k]);
    return difference == 0;
}

// The status that refuses a request, or 0.
static unsigned objection_to(const server *self, struct MHD_Connection *connection, const char *method) {
    const char *origin = header(connection, "Origin"), *length = header(connection, "Content-Length");
    if (!names_us(self, header(connection, "Host"), "") || (origin && !names_us(self, origin, "http://")) ||
        !is_token(self, parameter(connection, "token")))
        return MHD_HTTP_FORBIDDEN;
    if ((length && strcmp(length, "0") != 0) || header(connection, "Transfer-Encoding"))
        return MHD_HTTP_CONTENT_TOO_LARGE;
    return strcmp(method, "GET") == 0 || strcmp(method, "POST") == 0 ? 0 : MHD_HTTP_METHOD_NOT_ALLOWED;
}

// ---- Answering ----

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type, json body) {
    struct MHD_Response *response = http.create_response_from_buffer(body.size, body.bytes, MHD_RESPMEM_MUST_COPY);
    free(body.bytes);
    if (!response) return MHD_NO;
    const char *const headers[][2] = {{"Content-Type", type},
                                      {"Cache-Control", "no-store"},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"Content-Security-Policy", "frame-ancestors 'none'"},
                                      {"Referrer-Policy", "same-origin"}};
    for (size_t k = 0; k < LENGTH(headers); k++) http.add_response_header(response, headers[k][0], headers[k][1]);
    enum MHD_Result result = http.queue_response(connection, status, response);
    http.destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status) {
    json body = {0};
    json_raw(&body, status == MHD_HTTP_FORBIDDEN ? "Open the whole address that 'sinew view' printed.\n"
                                                 : "The viewer makes no such request.\n");
    return respond(connection, status, "text/plain", body);
}

// It is called after the headers, when a refusal also closes the connection, and again at the request's end.
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *resource,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, // NOLINT(readability-non-const-parameter): the library's type
                              void **begun) {
    (void)version, (void)upload, (void)upload_size;
    server *self = context;
    if (!*begun) {
        unsigned objection = objection_to(self, connection, method);
        *begun = self;
        return objection ? refuse(connection, objection) : MHD_YES;
    }
    json body = {0};
    bool posted = strcmp(method, "POST") == 0;
    if (!posted && strcmp(resource, "/") == 0) {
        json_raw(&body, (const char *)page_head);
        json_raw(&body, "null");
        json_raw(&body, (const char *)page_tail);
        return respond(connection, MHD_HTTP_OK, "text/html; charset=utf-8", body);
    }
    if (answer(&self->live, posted, resource, parameter, connection, &body))
        return respond(connection, MHD_HTTP_OK, "application/json", body);
    free(body.bytes);
    return refuse(connection, MHD_HTTP_NOT_FOUND);
}

// ---- Serving ----

// Returns the socket, or -1 with errno set.
static int listen_on_loopback(unsigned *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0) return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, MOST_CONNECTIONS) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        int error = errno;
        close(listener);
        errno = error;
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

static sinew_status serve(server *self) {
    int listener = listen_on_loopback(&self->port);
    if (listener < 0) return complain(SINEW_FAILED, "cannot listen on port %u: %s", self->port, strerror(errno));
    struct MHD_Daemon *daemon = http.start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, handle, self, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!daemon) return complain(SINEW_FAILED, "cannot start the server");
    printf("Open http://127.0.0.1:%u/?token=%s in a browser. Ctrl-C ends the view.\n", self->port, self->token);
    fflush(stdout);
    session *live = &self->live;
    for (double checked = 0; !was_interrupted();) {
        bool behind = advance(live);
        http.run_wait(daemon, behind ? 0 : live->playing && seconds_now() - live->attended < 1 ? 2 : 100);
        for (int round = 0; behind && round < ROUNDS_TO_ANSWER; round++) http.run_wait(daemon, 0);
        if (seconds_now() - checked < 0.1) continue;
        reload_if_saved(live);
        checked = seconds_now();
    }
    http.stop_daemon(daemon);
    return SINEW_OK;
}

sinew_status serve_live_view(live_source source, uint16_t port) {
    server self = {.live = {.source = source, .playing = true}, .port = port};
    unsigned char random[TOKEN_BYTES];
    if (!load_library()) return complain(SINEW_FAILED, "the live view needs libmicrohttpd: %s", dlerror());
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return complain(SINEW_FAILED, "cannot make a token: %s", strerror(errno));
    for (size_t k = 0; k < TOKEN_BYTES; k++) snprintf(self.token + 2 * k, 3, "%02x", random[k]);
    sinew_status status = load_model(&self.live) ? serve(&self) : SINEW_INVALID;
    end_session(&self.live);
    return status;
}
