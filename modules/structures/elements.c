#include "elements.h"

enum { MOST_APEXES = 64 }; // to try for one polygon

static const double flat = 1e-12; // a sine below which only rounding is left

typedef struct element_set {
    uint32_t *corners[4];
    double *sizes, *shares; // by element, and by body
    int corner_count;
    size_t count;
} element_set;

static element_set begin_elements(const sinew_structure *mesh, const char *name, size_t count, int corners,
                                  const char *share) {
    static const char *const names[][3] = {
        {"b0", "layout0", "rest0"}, {"b1", "layout1", "rest1"}, {"b2", "layout2", "rest2"}, {"b3", "layout3", "rest3"}};
    sinew_children *children = sinew_add_children(mesh->module, name, count);
    element_set set = {.corner_count = corners};
    set.sizes = sinew_local(children, "layout", 1);
    set.shares = sinew_local(mesh->bodies, share, 1);
    for (int k = 0; k < corners; k++) {
        set.corners[k] = sinew_join(children, names[k][0], mesh->bodies);
        sinew_borrow(children, names[k][1], names[k][0], "layout");
        sinew_default(children, names[k][2], names[k][1]);
    }
    return set;
}

static void add_element(element_set *set, const uint32_t corners[4], double size) {
    for (int k = 0; k < set->corner_count; k++) {
        set->corners[k][set->count] = corners[k];
        set->shares[corners[k]] += size / set->corner_count;
    }
    set->sizes[set->count++] = size;
}

static vec side(const sinew_structure *mesh, uint32_t from, uint32_t to) {
    vec gap = sub(sinew_position_of(mesh, to), sinew_position_of(mesh, from));
    gap.n = 3;
    return gap;
}

__attribute__((noreturn)) static void refuse(const sinew_structure *mesh, const sinew_wireframe *frame,
                                             const sinew_polygon *polygon, const char *reason) {
    const sinew_place place =
        polygon->listed ? polygon->listed->place : sinew_place_in(frame->source, polygon->statement);
    sinew_fail(mesh->module, &place, "%s", reason);
}

// ---- Faces ----

// Twice the area, as a vector, of triangle k of the fan from corner `apex`. Zero if it is flat.
static vec fan_triangle(const sinew_structure *mesh, const uint32_t *corners, size_t count, size_t apex, size_t k,
                        uint32_t triangle[4]) {
    triangle[0] = corners[apex];
    triangle[1] = corners[(apex + k + 1) % count];
    triangle[2] = corners[(apex + k + 2) % count];
    const vec a = side(mesh, triangle[0], triangle[1]), b = side(mesh, triangle[0], triangle[2]), area = moment(a, b);
    return norm(area) > flat * norm(a) * norm(b) ? area : scale(0, area);
}

// The first corner from which every triangle faces the way that the polygon does; or else `count`.
static size_t find_apex(const sinew_structure *mesh, const uint32_t *corners, size_t count) {
    uint32_t triangle[4];
    vec whole = {0, 0, 0, 3};
    for (size_t k = 0; k + 2 < count; k++) whole = add(whole, fan_triangle(mesh, corners, count, 0, k, triangle));
    for (size_t apex = 0; apex < count && apex < MOST_APEXES; apex++) {
        size_t k = 0;
        while (k + 2 < count && dot(whole, fan_triangle(mesh, corners, count, apex, k, triangle)) > 0) k++;
        if (k + 2 == count) return apex;
    }
    return count;
}

void sinew_add_faces(const sinew_structure *mesh, const sinew_wireframe *frame) {
    element_set set = begin_elements(mesh, "face", frame->corner_count - 2 * frame->polygon_count, 3, "layout_area");
    const uint32_t *corners = frame->corners;
    for (const sinew_polygon *polygon = frame->polygons; polygon < frame->polygons + frame->polygon_count; polygon++) {
        const size_t count = polygon->count, apex = find_apex(mesh, corners, count);
        if (apex == count)
            refuse(mesh, frame, polygon,
                   count == 3 ? "this face has no area"
                              : "this face cannot be cut into triangles from one corner; give it as triangles");
        for (size_t k = 0; k + 2 < count; k++) {
            uint32_t triangle[4];
            const double area = norm(fan_triangle(mesh, corners, count, apex, k, triangle)) / 2;
            add_element(&set, triangle, area);
        }
        corners += count;
    }
}

// ---- Tetrahedra ----

void sinew_add_tetrahedra(const sinew_structure *mesh, const sinew_wireframe *solids) {
    element_set set = begin_elements(mesh, "tetrahedron", solids->polygon_count, 4, "layout_volume");
    for (size_t k = 0; k < solids->polygon_count; k++) {
        const uint32_t *at = &solids->corners[4 * k];
        const vec a = side(mesh, at[0], at[1]), b = side(mesh, at[0], at[2]), c = side(mesh, at[0], at[3]);
        const double volume = dot(moment(a, b), c) / 6;
        if (!(6 * fabs(volume) > flat * norm(a) * norm(b) * norm(c)))
            refuse(mesh, solids, &solids->polygons[k], "this tetrahedron has no volume");
        // Its law may count on a positive volume.
        add_element(&set, (uint32_t[]){at[0], at[1], at[volume > 0 ? 2 : 3], at[volume > 0 ? 3 : 2]}, fabs(volume));
    }
}
