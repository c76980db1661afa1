// The scene as JSON, in the shape that page/data.ts declares.
#include "frame.h"

// The page draws no more of a diagram or of sliders than this.
enum { MOST_VERTICES = 150, MOST_EDGES = 1500, MOST_KNOBS = 400 };

static size_t at_most(size_t count, size_t most) {
    return count < most ? count : most;
}

static void describe_constant(json *out, const double *numbers, size_t rows) {
    size_t alike = 0;
    while (alike < rows && numbers[alike] == numbers[0]) alike++;
    json_bytes(out, NULL, numbers, (alike == rows ? 1 : rows) * sizeof *numbers);
}

static void describe_column(json *out, const frame_layout *layout, const sinew_kind *kind, const sinew_column *column,
                            const double *numbers) {
    json_open(out, NULL, '{');
    json_text(out, "name", column->name);
    json_text(out, "unit", column->unit);
    json_text(out, "rate", column->rate);
    json_count(out, "width", column->width);
    json_flag(out, "writable", column->role == SINEW_STATE || (column->role == SINEW_INPUT && !column->varies));
    json_count(out, "precision", column->varies && is_sent(layout, column) ? precision_of(layout, kind, column) : 0);
    json_open(out, "constants", '[');
    for (size_t axis = 0; !column->varies && is_sent(layout, column) && axis < column->width; axis++)
        describe_constant(out, numbers + column->first + axis * column->stride, kind->rows);
    json_close(out, ']');
    json_close(out, '}');
}

static void describe_drawing(json *out, const sinew_drawing *drawing, size_t rows) {
    static const char *const keys[SINEW_MARK_OPERANDS] = {"at", "to", "size", "colour", "mass", "turn"};
    json_open(out, NULL, '{');
    json_text(out, "figure", drawing->figure);
    for (size_t k = 0; k < SINEW_MARK_OPERANDS; k++) {
        const sinew_operand *operand = &drawing->operands[k];
        if (!operand->name) continue;
        json_open(out, keys[k], '{');
        json_text(out, "name", operand->name);
        if (operand->targets) json_bytes(out, "targets", operand->targets, rows * sizeof *operand->targets);
        json_close(out, '}');
    }
    json_close(out, '}');
}

static void describe_kind(json *out, const frame_layout *layout, const sinew_kind *kind, const double *numbers) {
    json_open(out, NULL, '{');
    json_text(out, "type", kind->type);
    json_count(out, "index", (size_t)(kind - layout->scene->kinds));
    json_count(out, "rows", kind->rows);
    if (kind->instances) json_bytes(out, "instances", kind->instances, kind->rows * sizeof *kind->instances);
    json_open(out, "namings", '[');
    for (const sinew_naming *naming = kind->namings; naming < kind->namings + kind->naming_count; naming++) {
        json_open(out, NULL, '[');
        json_text(out, NULL, naming->path);
        json_count(out, NULL, naming->count);
        json_flag(out, NULL, naming->indexed);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_open(out, "columns", '[');
    for (size_t k = 0; k < kind->column_count; k++) describe_column(out, layout, kind, &kind->columns[k], numbers);
    json_close(out, ']');
    json_open(out, "drawings", '[');
    for (size_t k = 0; k < kind->drawing_count; k++) describe_drawing(out, &kind->drawings[k], kind->rows);
    json_close(out, ']');
    json_close(out, '}');
}

static void describe_graph(json *out, const sinew_scene *scene) {
    json_count(out, "vertexCount", scene->vertex_count);
    json_open(out, "vertices", '[');
    for (size_t k = 0; k < at_most(scene->vertex_count, MOST_VERTICES); k++) {
        const sinew_vertex *vertex = &scene->vertices[k];
        json_open(out, NULL, '{');
        json_text(out, "path", vertex->path);
        json_text(out, "type", vertex->type);
        json_count(out, "count", vertex->count);
        json_count(out, "parent", vertex->parent);
        json_count(out, "turn", vertex->turn);
        json_flag(out, "switchable", vertex->switchable);
        json_flag(out, "off", vertex->off);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "edges", '[');
    for (size_t k = 0, count = 0; k < scene->edge_count && count < MOST_EDGES; k++) {
        const sinew_edge *edge = &scene->edges[k];
        if (edge->user >= MOST_VERTICES || edge->used >= MOST_VERTICES || !edge->variable) continue;
        count++;
        json_open(out, NULL, '{');
        json_count(out, "from", edge->writes ? edge->user : edge->used);
        json_count(out, "to", edge->writes ? edge->used : edge->user);
        json_text(out, "variable", edge->variable);
        json_flag(out, "isLink", edge->is_link);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_texts(out, "order", scene->order, at_most(scene->order_count, MOST_VERTICES));
}

static void describe_knobs(json *out, const sinew_scene *scene) {
    json_open(out, "knobs", '[');
    for (size_t k = 0; k < at_most(scene->knob_count, MOST_KNOBS); k++) {
        const sinew_knob *knob = &scene->knobs[k];
        json_open(out, NULL, '{');
        json_text(out, "path", knob->path);
        json_text(out, "unit", knob->unit);
        json_number(out, "value", knob->value);
        json_flag(out, "isParam", knob->is_param);
        json_flag(out, "uneven", knob->uneven);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void describe_knob_values(json *out, const sinew_scene *scene) {
    json_open(out, "knobValues", '[');
    for (size_t k = 0; k < at_most(scene->knob_count, MOST_KNOBS); k++) json_number(out, NULL, scene->knobs[k].value);
    json_close(out, ']');
}

void describe_scene(json *out, const frame_layout *layout, const double *numbers) {
    const sinew_scene *scene = layout->scene;
    json_open(out, "scene", '{');
    json_count(out, "dimensions", (size_t)scene->dimensions);
    json_number(out, "step", scene->step);
    json_count(out, "frameSize", layout->size);
    json_open(out, "kinds", '[');
    for (size_t k = 0; k < scene->kind_count; k++)
        if (is_shown(&scene->kinds[k])) describe_kind(out, layout, &scene->kinds[k], numbers);
    json_close(out, ']');
    describe_graph(out, scene);
    describe_knobs(out, scene);
    json_close(out, '}');
}
