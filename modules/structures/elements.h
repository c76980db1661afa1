// The triangles and tetrahedra of a Mesh, as children that link to three or four of its bodies.
#ifndef SINEW_STRUCTURES_ELEMENTS_H
#define SINEW_STRUCTURES_ELEMENTS_H

#include "structure.h"
#include "wireframe.h"

// Both need the bodies to have been placed. The first cuts polygons into triangles.
void sinew_add_faces(const sinew_structure *mesh, const sinew_wireframe *frame);
// `solids` has a polygon of four corners for each.
void sinew_add_tetrahedra(const sinew_structure *mesh, const sinew_wireframe *solids);

#endif
