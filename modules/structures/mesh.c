#include "elements.h"

SINEW_MODULE(Mesh, "Bodies joined by springs, triangles or tetrahedra, from lists or a Wavefront OBJ file",
             SETTING(file, "an OBJ file: a body for each distinct position, a spring for each distinct edge"),
             SETTING(points, "in place of a file, a list of positions"),
             SETTING(edges, "with points, a list of pairs of their indices, from 0"),
             SETTING(faces, "with points, a list of polygons, each a list of their indices"),
             SETTING(tetrahedra, "with points, a list of fours of their indices"),
             SETTING(scale, "multiplies the positions; a number, or a list with one for each axis", DEFAULT(1)),
             SETTING(origin, "added to the positions after scaling"),
             SINEW_STRUCTURE_SETTINGS_WITH(SUPPLIES(b0, b1, l0), MAY_BE_ABSENT),
             TEMPLATE(face, , "the type and values of each triangle; sees i, last, layout and layout0 to layout2",
                      SUPPLIES(b0, b1, b2, rest0, rest1, rest2), MAY_BE_ABSENT),
             TEMPLATE(tetrahedron, , "likewise for each tetrahedron, which sees layout3 too",
                      SUPPLIES(b0, b1, b2, b3, rest0, rest1, rest2, rest3), MAY_BE_ABSENT))

static uint32_t read_index(sinew_module *module, const sinew_value *item, size_t point_count) {
    const size_t index = sinew_whole_number(module, item, 0);
    if (index >= point_count)
        sinew_fail(module, &item->place, "index %zu is out of range: the points are 0 to %zu", index, point_count - 1);
    return (uint32_t)index;
}

static void read_edge(sinew_module *module, const sinew_value *edge, size_t point_count, uint32_t ends[2]) {
    const sinew_value *pair = sinew_list(module, edge);
    if (pair->count != 2) sinew_fail(module, &edge->place, "an edge is a pair of indices into 'points', like [0, 1]");
    for (int end = 0; end < 2; end++) ends[end] = read_index(module, &pair->items[end], point_count);
    if (ends[0] == ends[1]) sinew_fail(module, &edge->place, "this edge joins point %u to itself", ends[0]);
}

static void read_polygons(sinew_module *module, const sinew_value *given, bool solid, sinew_wireframe *frame) {
    const sinew_value *list = given ? sinew_list(module, given) : &(sinew_value){0};
    size_t total = 0;
    frame->polygons = sinew_scratch(module, frame->polygon_count = list->count, sizeof *frame->polygons);
    for (size_t k = 0; k < list->count; k++) {
        const sinew_value *corners = sinew_list(module, &list->items[k]);
        if (solid ? corners->count != 4 : corners->count < 3)
            sinew_fail(module, &list->items[k].place, "%s indices into 'points', like [0, 1, 2%s]",
                       solid ? "a tetrahedron is four" : "a face is three or more", solid ? ", 3" : "");
        frame->polygons[k] = (sinew_polygon){.count = corners->count, .listed = corners};
        total += corners->count;
    }
    frame->corners = sinew_scratch(module, total, sizeof *frame->corners);
    for (const sinew_polygon *each = frame->polygons; each < frame->polygons + frame->polygon_count; each++)
        for (size_t k = 0; k < each->count; k++)
            frame->corners[frame->corner_count++] = read_index(module, &each->listed->items[k], frame->point_count);
}

static void add_edge(sinew_wireframe *frame, uint32_t from, uint32_t to) {
    frame->edges[frame->edge_count][0] = from;
    frame->edges[frame->edge_count++][1] = to;
}

static void find_sides(sinew_module *module, sinew_wireframe *frame, const sinew_wireframe *solids) {
    frame->edges = sinew_scratch(module, frame->corner_count + 6 * solids->polygon_count, sizeof *frame->edges);
    const uint32_t *at = frame->corners;
    for (size_t k = 0; k < frame->polygon_count; at += frame->polygons[k++].count)
        for (size_t j = 0; j < frame->polygons[k].count; j++)
            add_edge(frame, at[j], at[(j + 1) % frame->polygons[k].count]);
    for (at = solids->corners; at < solids->corners + solids->corner_count; at += 4)
        for (size_t from = 0; from < 4; from++)
            for (size_t to = from + 1; to < 4; to++) add_edge(frame, at[from], at[to]);
    sinew_weld_edges(module, frame);
}

static sinew_wireframe read_lists(sinew_module *module, sinew_wireframe *solids) {
    const sinew_value *points = sinew_list(module, sinew_setting(module, "points"));
    if (points->count == 0) sinew_fail(module, &points->place, "'points' is empty");
    sinew_wireframe frame = {.point_count = solids->point_count = points->count};
    frame.points = sinew_scratch(module, frame.point_count, sizeof *frame.points);
    for (size_t k = 0; k < frame.point_count; k++)
        sinew_numbers(module, &points->items[k], frame.points[k], (size_t)sinew_dimensions(module));
    read_polygons(module, sinew_setting(module, "faces"), false, &frame);
    read_polygons(module, sinew_setting(module, "tetrahedra"), true, solids);
    if (!sinew_setting(module, "edges")) {
        find_sides(module, &frame, solids);
        return frame;
    }
    const sinew_value *edges = sinew_list(module, sinew_setting(module, "edges"));
    frame.edges = sinew_scratch(module, frame.edge_count = edges->count, sizeof *frame.edges);
    for (size_t k = 0; k < frame.edge_count; k++)
        read_edge(module, &edges->items[k], frame.point_count, frame.edges[k]);
    return frame;
}

static sinew_wireframe read_file(sinew_module *module, bool polygons) {
    sinew_wireframe frame = sinew_read_obj(module, sinew_read_input(module, sinew_setting(module, "file")), polygons);
    sinew_weld(module, &frame);
    return frame;
}

// Whether the model gives the template.
static bool wants(sinew_module *module, const char *name, int dimensions) {
    const sinew_value *given = sinew_setting(module, name);
    if (given && sinew_dimensions(module) < dimensions)
        sinew_fail(module, &given->key_place, "a %s needs 'dimensions: %d'%s", name, dimensions,
                   dimensions == 2 ? " or 3" : "");
    return given != NULL;
}

SINEW_BUILD(Mesh) {
    const sinew_value *size = sinew_setting(module, "scale");
    double factors[3];
    sinew_read_factors(module, size, factors);
    if (factors[0] == 0 || factors[1] == 0 || factors[2] == 0) sinew_fail(module, &size->place, "'scale' cannot be 0");
    const vec origin = sinew_read_vector(module, sinew_setting(module, "origin"));
    const bool faces = wants(module, "face", 2), tetrahedra = wants(module, "tetrahedron", 3);
    const char *joining = sinew_setting(module, "tetrahedra") ? "tetrahedra"
                          : sinew_setting(module, "faces")    ? "faces"
                                                              : "edges";
    sinew_wireframe solids = {0};
    const sinew_wireframe frame = sinew_has_single_form(module, "file", "points", joining)
                                      ? read_file(module, faces)
                                      : read_lists(module, &solids);
    if (faces && frame.polygon_count == 0)
        sinew_fail(module, &sinew_setting(module, "face")->key_place, "'face' needs 'faces', or a file that has some");
    if (tetrahedra && solids.polygon_count == 0)
        sinew_fail(module, &sinew_setting(module, "tetrahedron")->key_place, "'tetrahedron' needs 'tetrahedra'");

    const bool springs = !(faces || tetrahedra) || sinew_setting(module, "spring") || sinew_setting(module, "edges");
    sinew_structure mesh =
        springs ? sinew_begin_structure(module, (double)frame.point_count, (double)frame.edge_count, NULL)
                : sinew_begin_bodies(module, frame.point_count);
    for (size_t k = 0; k < frame.point_count; k++)
        sinew_place_body(&mesh, sinew_transform(origin, factors, frame.points[k]));
    for (size_t k = 0; springs && k < frame.edge_count; k++)
        sinew_join_bodies(&mesh, frame.edges[k][0], frame.edges[k][1]);
    if (faces) sinew_add_faces(&mesh, &frame);
    if (tetrahedra) sinew_add_tetrahedra(&mesh, &solids);
}
