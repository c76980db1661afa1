// How a module is drawn by the viewer: a list of marks, each of which names variables of the module or of its links.
//
//     SINEW_DRAW(Tether, DRAW_ROD(b0.s, b1.s, COLOURED_BY(tension)))
#ifndef SINEW_DRAW_H
#define SINEW_DRAW_H

#include <sinew/dialect.h>

// clang-format off
#define SINEW_DRAW(Name, ...) \
    static const sinew_drawn_mark Name##_mark_list[] = {__VA_ARGS__, {NULL, {NULL}}}; \
    SINEW_FULFIL(const sinew_drawn_mark *, Name##_marks, Name##_mark_list)

// ---- Marks. Options follow the variables. ----

// At a position. The viewer can drag it if the position is the module's own state or constant input.
#define DRAW_BALL(...) SINEW_MARK_OF_ONE("ball", __VA_ARGS__, )
#define DRAW_SUPPORT(...) SINEW_MARK_OF_ONE("support", __VA_ARGS__, )
// The uniform disc, or in three dimensions box, that has the mass and the inertia given by WEIGHING and SIZED_BY.
#define DRAW_SOLID(...) SINEW_MARK_OF_ONE("solid", __VA_ARGS__, )
// A level floor at a height.
#define DRAW_FLOOR(...) SINEW_MARK_OF_ONE("floor", __VA_ARGS__, )
// The plane normal.s = height, from a height and then a normal.
#define DRAW_WALL(...) SINEW_MARK_OF_TWO("wall", __VA_ARGS__, )
// Between two positions.
#define DRAW_ROD(...) SINEW_MARK_OF_TWO("rod", __VA_ARGS__, )
#define DRAW_COIL(...) SINEW_MARK_OF_TWO("coil", __VA_ARGS__, )
#define DRAW_DASHPOT(...) SINEW_MARK_OF_TWO("dashpot", __VA_ARGS__, )
#define DRAW_SPINDLE(...) SINEW_MARK_OF_TWO("spindle", __VA_ARGS__, )
// A position, then a vector.
#define DRAW_RAIL(...) SINEW_MARK_OF_TWO("rail", __VA_ARGS__, )
#define DRAW_VELOCITY(...) SINEW_MARK_OF_TWO("velocity", __VA_ARGS__, )
#define DRAW_FORCE(...) SINEW_MARK_OF_TWO("force", __VA_ARGS__, )

// ---- Options ----

#define COLOURED_BY(name) SINEW_DOT(operands[SINEW_MARK_COLOUR]) = #name
// A ball's radius; where it is 0 the ball is a dot, and a spindle is a plain line.
#define SIZED_BY(name) SINEW_DOT(operands[SINEW_MARK_SIZE]) = #name
// Where the mass is 0 the ball is a fixed support.
#define WEIGHING(name) SINEW_DOT(operands[SINEW_MARK_MASS]) = #name
// An angle in two dimensions, or a quaternion (w, x, y, z) in three.
#define TURNED_BY(name) SINEW_DOT(operands[SINEW_MARK_TURN]) = #name

#define SINEW_MARK_OF_ONE(figure_, at, ...) \
    SINEW_COMPOSE(sinew_drawn_mark, SINEW_DOT(figure) = (figure_), SINEW_DOT(operands[SINEW_MARK_AT]) = #at, __VA_ARGS__)
#define SINEW_MARK_OF_TWO(figure_, at, to, ...) SINEW_MARK_OF_ONE(figure_, at, SINEW_DOT(operands[SINEW_MARK_TO]) = #to, __VA_ARGS__)
// clang-format on

#endif
