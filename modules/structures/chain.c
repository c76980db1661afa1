#include "spline.h"
#include "structure.h"

SINEW_MODULE(Chain, "Bodies evenly spaced on a line or a curve, each joined to the next by a spring",
             SETTING(bodies, "how many bodies, 2 or more", REQUIRED, POSITIVE),
             SETTING(from, "the position of the first body"), SETTING(to, "the position of the last body"),
             SETTING(through, "in place of from and to, a list of points for a cubic spline"), SINEW_STRUCTURE_SETTINGS)

static void place_on_line(sinew_structure *chain, size_t count) {
    vec from = sinew_read_vector(chain->module, sinew_setting(chain->module, "from"));
    vec to = sinew_read_vector(chain->module, sinew_setting(chain->module, "to"));
    double last = (double)(count - 1);
    for (size_t k = 0; k + 1 < count; k++) {
        // Dividing last keeps whole positions whole, so that conditions such as `layout.x == 3` hold.
        vec far = scale((double)k, sub(to, from));
        sinew_place_body(chain, add(from, vec_like(far, far.x / last, far.y / last, far.z / last)));
    }
    sinew_place_body(chain, to);
}

static void place_on_spline(sinew_structure *chain, size_t count) {
    sinew_module *module = chain->module;
    const sinew_value *through = sinew_setting(module, "through"), *list = sinew_list(module, through);
    if (list->count < 2) sinew_fail(module, &through->place, "'through' needs a list of at least 2 points");
    vec *points = sinew_scratch(module, list->count, sizeof *points);
    for (size_t k = 0; k < list->count; k++) {
        points[k] = sinew_read_vector(module, &list->items[k]);
        if (k > 0 && norm(sub(points[k], points[k - 1])) == 0)
            sinew_fail(module, &list->items[k].place, "this point repeats the one before it; remove one of them");
    }
    sinew_spline *spline = sinew_fit_spline(module, points, list->count);
    for (size_t k = 0; k + 1 < count; k++)
        sinew_place_body(chain, sinew_advance_on_spline(spline, (double)k / (double)(count - 1)));
    sinew_place_body(chain, points[list->count - 1]);
}

SINEW_BUILD(Chain) {
    bool curved = sinew_has_single_form(module, "through", "from", "to");
    const sinew_value *bodies = sinew_setting(module, "bodies");
    size_t count = sinew_whole_number(module, bodies, 2);
    sinew_structure chain = sinew_begin_structure(module, (double)count, (double)(count - 1), &bodies->place);
    if (curved)
        place_on_spline(&chain, count);
    else
        place_on_line(&chain, count);
    for (size_t k = 0; k + 1 < count; k++) sinew_join_bodies(&chain, k, k + 1);
}
