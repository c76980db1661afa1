// Points, and the edges and polygons between them, as Mesh gets them from a model or a file. All memory is the hook's
// scratch.
#ifndef SINEW_STRUCTURES_WIREFRAME_H
#define SINEW_STRUCTURES_WIREFRAME_H

#include <sinew/services.h>

typedef struct sinew_polygon {
    uint32_t count;        // of its corners
    const char *statement; // in `source`; or else
    const sinew_value *listed;
} sinew_polygon;

typedef struct sinew_wireframe {
    const sinew_source *source;
    double (*points)[3];
    uint32_t (*edges)[2];
    size_t point_count, edge_count;
    uint32_t *corners; // of each polygon in turn
    sinew_polygon *polygons;
    size_t corner_count, polygon_count;
} sinew_wireframe;

// The vertices of a Wavefront OBJ file and the sides of its faces and lines, repeats and all. Coordinates beyond the
// model's dimensions must be the same for every vertex. Its faces are kept as polygons only if they are wanted.
sinew_wireframe sinew_read_obj(sinew_module *module, const sinew_source *source, bool polygons);
// Keeps the first of equal points and the first of the edges between two points, and drops edges of no length.
void sinew_weld(sinew_module *module, sinew_wireframe *frame);
// The same for the edges alone.
void sinew_weld_edges(sinew_module *module, sinew_wireframe *frame);

#endif
