// The triangles and tetrahedra of a Mesh, and types that are not safe on threads.
#include "../support.h"

#include <pthread.h>
#include <sinew/module.h>

// clang-format off
SINEW_MODULE(Flap, "Measures a triangle",
    INPUT(real, given, "m^2", "as the mesh has it"),
    OUTPUT(real, area, "m^2", "anticlockwise"),
    LINK(b0, READ(vec, s)), LINK(b1, READ(vec, s)), LINK(b2, READ(vec, s)))

SINEW_UPDATE(Flap) {
    self->area = moment(sub(self->b1.s, self->b0.s), sub(self->b2.s, self->b0.s)).x / 2;
}

SINEW_MODULE(Block, "Measures a tetrahedron",
    INPUT(vec, rest3, "m", "its last corner"),
    OUTPUT(real, volume, "m^3", "right-handed"),
    LINK(b0, READ(vec, s)), LINK(b1, READ(vec, s)), LINK(b2, READ(vec, s)), LINK(b3, READ(vec, s)))

SINEW_UPDATE(Block) {
    self->volume = dot(moment(sub(self->b1.s, self->b0.s), sub(self->b2.s, self->b0.s)), sub(self->b3.s, self->b0.s)) / 6;
}

SINEW_MODULE(Loner, "Notes whether it runs on two threads",
    STATE(real, x, rate, "1", "decays", DEFAULT(1)),
    OUTPUT(real, rate, "1/s", "its derivative"))
// clang-format on

SINEW_NOT_THREAD_SAFE(Loner)

static pthread_t home;
static bool strayed;

SINEW_UPDATE(Loner) {
    if (!pthread_equal(pthread_self(), home)) strayed = true;
    self->rate = -self->x;
}

static sinew_sim *mesh(int dimensions, const char *keys) {
    sinew_sim *sim =
        load(format("dimensions: %d\nrun: {end: 1}\nmodules: {net: {type: Mesh,\n%s}}\n", dimensions, keys));
    OK(sim, sinew_register(sim, &sinew_type_Flap));
    OK(sim, sinew_register(sim, &sinew_type_Block));
    return sim;
}

static const char *refused(int dimensions, const char *keys) {
    sinew_sim *sim = mesh(dimensions, format("%s, body: {m: 1}", keys));
    cr_assert_eq(sinew_prepare(sim), SINEW_INVALID, "%s", keys);
    return sinew_error(sim);
}

// A dart, which a cut from its first corner would turn partly inside out, and a triangle with a repeated vertex.
Test(elements, cut_the_faces_of_a_file_into_triangles) {
    write_file("dart.obj", "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nv 4 0 0\nv 4 3 0\nf 1 2 3 4\nf 5 6 4\nl 1 3\n");
    sinew_sim *sim = mesh(2, "file: dart.obj, scale: 2, body: {m: layout_area}, face: {type: Flap, given: layout}");
    double areas[3];
    OK(sim, sinew_get(sim, "net.face[*].area", areas, 3));
    cr_assert(areas[0] == 8 && areas[1] == 8 && areas[2] == 12);
    NEAR(get(sim, "net.face[2].given"), 12, 0);
    NEAR(get(sim, "net.body[3].m"), 28 / 3.0, 1e-14);
    NEAR(get(sim, "sum(net.body[*].m)"), 28, 1e-14);
}

// A cube in five, some of them left-handed.
Test(elements, turn_tetrahedra_the_right_way) {
    sinew_sim *sim =
        mesh(3, "points: [0, [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]],\n"
                "tetrahedra: [[0, 1, 3, 4], [2, 1, 3, 6], [5, 1, 4, 6], [7, 3, 4, 6], [1, 3, 4, 6]],\n"
                "body: {m: layout_volume}, spring: {k: 1}, tetrahedron: {type: Block}");
    NEAR(get(sim, "min(net.tetrahedron[*].volume)"), 1 / 6.0, 1e-16);
    NEAR(get(sim, "sum(net.tetrahedron[*].volume)"), 1, 1e-15);
    NEAR(get(sim, "sum(net.body[*].m)"), 1, 1e-15);
    NEAR(get(sim, "sum(net.spring[*].k)"), 18, 0);
    NEAR(get(sim, "net.tetrahedron[0].rest3.z"), 1, 0);
}

Test(elements, refuse_what_makes_none) {
    const char *square = "points: [0, [1, 0], [1, 1], [0, 1], [2, 0]]";
    CONTAINS(refused(2, format("faces: [[0, 1, 4]], %s, face: {type: Flap}", square)),
             "4:9: error: this face has no area");
    CONTAINS(refused(2, format("faces: [[0, 2, 1, 3]], %s, face: {type: Flap}", square)), "cannot be cut");
    CONTAINS(refused(2, format("faces: [[0, 1]], %s, face: {type: Flap}", square)), "three or more");
    CONTAINS(refused(2, format("faces: [[0, 1, 5]], %s, face: {type: Flap}", square)), "0 to 4");
    CONTAINS(refused(2, format("faces: [[0, 1, 2]], %s, face: {given: 1}", square)), "'face' needs a 'type'");
    CONTAINS(refused(2, format("edges: [], %s, face: {type: Flap}", square)), "'face' needs 'faces'");
    CONTAINS(refused(2, format("faces: [[0, 1, 2]], %s, tetrahedron: {type: Block}", square)), "'dimensions: 3'");
    CONTAINS(refused(3, "tetrahedra: [[0, 1, 2, 2]], points: [0, [1, 0, 0], [0, 1, 0]], tetrahedron: {type: Block}"),
             "no volume");
    write_file("flat.obj", "v 0 0 0\nv 1 0 0\nv 1 0 0\nf 1 2 3\n");
    CONTAINS(refused(2, "file: flat.obj, face: {type: Flap}"), "flat.obj:4:1: error: this face has no area");
}

Test(threads, are_not_used_with_a_type_that_is_unsafe_on_them) {
    static const char *const runs[] = {"end: 0.2, dt: 0.01", "end: 0.2"};
    home = pthread_self();
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = load(format("run: {%s}\nmodules: {a: {type: Loner, count: 40000}}", runs[k]));
        OK(sim, sinew_register(sim, &sinew_type_Loner));
        OK(sim, sinew_set_threads(sim, 4));
        NEAR(get(run_to_end(sim), "a[-1].x"), exp(-0.2), 1e-8);
    }
    cr_assert_not(strayed);
}
