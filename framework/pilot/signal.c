#include "pilot/signal.h"

#include <math.h>

// ---- One signal for each distinct expression ----

static bool same_signal(const sinew_signal *a, const sinew_signal *b) {
    if (a->kind != b->kind || a->opcode != b->opcode) return false;
    if (a->kind == SINEW_NUMBER_SIGNAL) return a->value == b->value || (isnan(a->value) && isnan(b->value));
    if (a->kind == SINEW_CELL_SIGNAL) return a->detail == b->detail;
    return memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

// The entry that holds the signal's index plus one, or else the free entry for it.
static uint32_t *entry_for(const sinew_signals *signals, const sinew_signal *signal) {
    const uint64_t golden = 0x9E3779B97F4A7C15U;
    uint64_t hash = signal->kind == SINEW_CELL_SIGNAL ? signal->detail : signal->opcode;
    if (signal->kind == SINEW_NUMBER_SIGNAL) memcpy(&hash, &signal->value, sizeof hash);
    for (size_t k = 0; k < 3; k++) hash = ((hash ^ (hash >> 32)) + signal->operands[k]) * golden;
    for (size_t k = hash >> 32;; k++) {
        uint32_t *entry = &signals->table[k & (signals->table_size - 1)];
        if (!*entry || same_signal(&signals->all.items[*entry - 1], signal)) return entry;
    }
}

static uint32_t append(sinew_signals *signals, sinew_signal signal) {
    uint32_t index = (uint32_t)signals->all.count;
    if (signal.kind >= SINEW_ZERO_LOOKOUT) {
        signal.detail = (uint32_t)signals->lookouts.count;
        SINEW_APPEND(&signals->model->scratch, signals->lookouts,
                     (sinew_lookout){.signal = index, .kink = true, .source = signals->source});
    }
    SINEW_APPEND(&signals->model->scratch, signals->all, signal);
    return index;
}

static uint32_t intern(sinew_signals *signals, sinew_signal signal) {
    if (2 * signals->all.count >= signals->table_size) {
        signals->table_size = signals->table_size ? 4 * signals->table_size : 64;
        signals->table = SINEW_NEW(&signals->model->scratch, uint32_t, signals->table_size);
        for (uint32_t k = 0; k < signals->all.count; k++) *entry_for(signals, &signals->all.items[k]) = k + 1;
    }
    uint32_t *entry = entry_for(signals, &signal);
    if (!*entry) *entry = append(signals, signal) + 1;
    return *entry - 1;
}

uint32_t sinew_number_signal(sinew_signals *signals, double number) {
    return intern(signals, (sinew_signal){.kind = SINEW_NUMBER_SIGNAL, .linear = true, .value = number});
}

uint32_t sinew_cell_signal(sinew_signals *signals, uint32_t cell, bool moving) {
    return intern(signals, (sinew_signal){.kind = SINEW_CELL_SIGNAL, .moving = moving, .linear = true, .detail = cell});
}

static bool moves(const sinew_signals *signals, uint32_t signal) {
    return signals->all.items[signal].moving;
}

static bool keeps_linear(sinew_opcode opcode, const sinew_signal *a, const sinew_signal *b) {
    if (opcode == SINEW_OP_MULTIPLY) return !a->moving || !b->moving;
    if (opcode == SINEW_OP_DIVIDE) return !b->moving;
    return opcode == SINEW_OP_NEGATE || opcode == SINEW_OP_ADD || opcode == SINEW_OP_SUBTRACT || opcode == SINEW_OP_IF;
}

static uint32_t ternary(sinew_signals *signals, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t c) {
    const sinew_signal *x = &signals->all.items[a], *y = &signals->all.items[b], *z = &signals->all.items[c];
    if (opcode == SINEW_OP_IF && x->kind == SINEW_NUMBER_SIGNAL) return x->value != 0 ? b : c;
    if (opcode == SINEW_OP_SUBTRACT && b == SINEW_ZERO_SIGNAL) return a;
    // As in a sum over all pairs. No enclosure could show it.
    if (opcode == SINEW_OP_SUBTRACT && a == b && x->kind == SINEW_CELL_SIGNAL && x->moving) return SINEW_ZERO_SIGNAL;
    if (x->kind == SINEW_NUMBER_SIGNAL && y->kind == SINEW_NUMBER_SIGNAL && z->kind == SINEW_NUMBER_SIGNAL)
        return sinew_number_signal(signals, sinew_operations[opcode].scalar(x->value, y->value, z->value));
    bool moving = x->moving || y->moving || z->moving;
    bool linear = !moving || (x->linear && y->linear && z->linear && keeps_linear(opcode, x, y));
    return intern(signals, (sinew_signal){SINEW_OPERATION_SIGNAL, moving, linear, opcode, .operands = {a, b, c}});
}

static uint32_t binary(sinew_signals *signals, sinew_opcode opcode, uint32_t a, uint32_t b) {
    return ternary(signals, opcode, a, b, a);
}

static uint32_t unary(sinew_signals *signals, sinew_opcode opcode, uint32_t a) {
    return ternary(signals, opcode, a, a, a);
}

// ---- Writing operations with lookouts ----

typedef struct cooking {
    sinew_signals *signals;
    const struct sinew_signal_recipe *recipe;
    sinew_opcode opcode;
    uint32_t a, b, c, guard;
} cooking;

typedef struct sinew_signal_recipe {
    const char *name;
    sinew_effect effect;
    sinew_signal_kind lookout;
    uint32_t (*cook)(const cooking *work);   // NULL if the operation can stand as it is
    uint32_t (*height)(const cooking *work); // of a pulse
    const char *rounding;                    // of a remainder's quotient
} sinew_signal_recipe;

static uint32_t look_out(const cooking *work, sinew_signal_kind kind, sinew_opcode opcode, uint32_t operand) {
    sinew_signals *signals = work->signals;
    operand = ternary(signals, SINEW_OP_IF, work->guard, operand, SINEW_NO_NUMBER);
    if (!moves(signals, operand)) return binary(signals, opcode, operand, SINEW_ZERO_SIGNAL);
    uint32_t signal =
        intern(signals, (sinew_signal){.kind = kind, .linear = true, .opcode = opcode, .operands = {operand}});
    signals->lookouts.items[signals->all.items[signal].detail].kink &= work->recipe->effect == SINEW_KINK;
    return signal;
}

static uint32_t compare(const cooking *work, sinew_opcode opcode, uint32_t a, uint32_t b) {
    return look_out(work, SINEW_ZERO_LOOKOUT, opcode, binary(work->signals, SINEW_OP_SUBTRACT, a, b));
}

static uint32_t truth(const cooking *work, uint32_t a) {
    return compare(work, SINEW_OP_NOT_EQUAL, a, SINEW_ZERO_SIGNAL);
}

static uint32_t comparison(const cooking *work) {
    return compare(work, work->opcode, work->a, work->b);
}

static uint32_t logic(const cooking *work) {
    return binary(work->signals, work->opcode, truth(work, work->a), truth(work, work->b));
}

static uint32_t choice(const cooking *work) {
    return ternary(work->signals, SINEW_OP_IF, truth(work, work->a), work->b, work->c);
}

static uint32_t stairs(const cooking *work) {
    return look_out(work, work->recipe->lookout, work->opcode, work->a);
}

static uint32_t sawtooth(const cooking *work) {
    sinew_signals *signals = work->signals;
    uint32_t teeth = look_out(work, work->recipe->lookout, sinew_function_named(work->recipe->rounding),
                              binary(signals, SINEW_OP_DIVIDE, work->a, work->b));
    uint32_t rest = binary(signals, SINEW_OP_SUBTRACT, work->a, binary(signals, SINEW_OP_MULTIPLY, work->b, teeth));
    return ternary(signals, SINEW_OP_IF, teeth, rest, work->a); // the divisor may be infinite
}

static uint32_t signed_by(const cooking *work, uint32_t a, uint32_t sign) {
    return ternary(work->signals, SINEW_OP_IF, compare(work, SINEW_OP_LESS, sign, SINEW_ZERO_SIGNAL),
                   unary(work->signals, SINEW_OP_NEGATE, a), a);
}

static uint32_t absolute(const cooking *work) {
    return signed_by(work, work->a, work->a);
}

static uint32_t copied_sign(const cooking *work) {
    return signed_by(work, absolute(work), work->b);
}

static uint32_t angle(const cooking *work) {
    compare(work, SINEW_OP_LESS, work->a, SINEW_ZERO_SIGNAL);
    return binary(work->signals, work->opcode, work->a, work->b);
}

static uint32_t extreme(const cooking *work, sinew_opcode beats, uint32_t a, uint32_t b) {
    return ternary(work->signals, SINEW_OP_IF, compare(work, beats, a, b), a, b);
}

static uint32_t minimum(const cooking *work) {
    return extreme(work, SINEW_OP_LESS, work->a, work->b);
}

static uint32_t maximum(const cooking *work) {
    return extreme(work, SINEW_OP_GREATER, work->a, work->b);
}

static uint32_t clamped(const cooking *work) {
    return extreme(work, SINEW_OP_LESS, maximum(work), work->c);
}

static uint32_t excess(const cooking *work) {
    return binary(work->signals, SINEW_OP_SUBTRACT, maximum(work), work->b);
}

static uint32_t hypotenuse(const cooking *work) {
    sinew_signals *signals = work->signals;
    return unary(signals, SINEW_OP_SQRT,
                 binary(signals, SINEW_OP_ADD, binary(signals, SINEW_OP_MULTIPLY, work->a, work->a),
                        binary(signals, SINEW_OP_MULTIPLY, work->b, work->b)));
}

static uint32_t multiply_add(const cooking *work) {
    return binary(work->signals, SINEW_OP_ADD, binary(work->signals, SINEW_OP_MULTIPLY, work->a, work->b), work->c);
}

static uint32_t log_of_magnitude(sinew_signals *signals, uint32_t a) {
    return unary(signals, sinew_function_named("log"), unary(signals, SINEW_OP_ABS, a));
}

static uint32_t log_of_power(const cooking *work) {
    return binary(work->signals, SINEW_OP_MULTIPLY, work->b, log_of_magnitude(work->signals, work->a));
}

static uint32_t power(const cooking *work) {
    if (moves(work->signals, work->b)) return unary(work->signals, sinew_function_named("exp"), log_of_power(work));
    return binary(work->signals, SINEW_OP_POWER, work->a, work->b);
}

// ---- The logarithms of pulses' heights ----

// A step, such as tanh(x), happens where x is small.
static uint32_t height_of_step(const cooking *work) {
    return unary(work->signals, SINEW_OP_NEGATE, unary(work->signals, SINEW_OP_ABS, work->a));
}

// With a linear exponent it has no peak, but it is the edge of one.
static uint32_t height_of_exponential(const cooking *work) {
    return work->signals->all.items[work->a].linear ? height_of_step(work) : work->a;
}

static uint32_t height_of_quotient(const cooking *work) {
    if (work->signals->all.items[work->b].linear) return SINEW_ZERO_SIGNAL;
    return unary(work->signals, SINEW_OP_NEGATE, log_of_magnitude(work->signals, work->b));
}

static uint32_t height_of_power(const cooking *work) {
    if (!moves(work->signals, work->b) && work->signals->all.items[work->a].linear) return SINEW_ZERO_SIGNAL;
    cooking exponential = *work;
    exponential.a = log_of_power(work);
    return height_of_exponential(&exponential);
}

// clang-format off
#define SWITCH(text, kind, function) {text, SINEW_##kind, .cook = (function)}
#define STAIRS(text, kind) {text, SINEW_JUMP, SINEW_##kind##_LOOKOUT, .cook = stairs}
#define SAWTOOTH(text, kind, function) {text, SINEW_JUMP, SINEW_##kind##_LOOKOUT, sawtooth, .rounding = (function)}
#define PULSE(text, function, its_height) {text, SINEW_PULSE, .cook = (function), .height = (its_height)}

static const sinew_signal_recipe smooth = {.effect = SINEW_SMOOTH}, unknown = {.effect = SINEW_UNKNOWN_EFFECT}, recipes[] = {
    SWITCH("<", JUMP, comparison), SWITCH("<=", JUMP, comparison), SWITCH("==", JUMP, comparison),
    SWITCH(">", JUMP, comparison), SWITCH(">=", JUMP, comparison), SWITCH("!=", JUMP, comparison),
    SWITCH("and", JUMP, logic), SWITCH("or", JUMP, logic), SWITCH("not", JUMP, logic), SWITCH("if", JUMP, choice),
    SWITCH("copysign", JUMP, copied_sign), SWITCH("atan2", JUMP, angle),
    STAIRS("sign", ZERO), STAIRS("floor", WHOLE), STAIRS("ceil", WHOLE), STAIRS("trunc", WHOLE),
    STAIRS("round", HALF), STAIRS("rint", HALF), STAIRS("nearbyint", HALF),
    SAWTOOTH("%", WHOLE, "floor"), SAWTOOTH("fmod", WHOLE, "trunc"), SAWTOOTH("remainder", HALF, "rint"),
    SWITCH("abs", KINK, absolute), SWITCH("fabs", KINK, absolute), SWITCH("clamp", KINK, clamped),
    SWITCH("min", KINK, minimum), SWITCH("fmin", KINK, minimum), SWITCH("fdim", KINK, excess),
    SWITCH("max", KINK, maximum), SWITCH("fmax", KINK, maximum),
    SWITCH("hypot", SMOOTH, hypotenuse), SWITCH("fma", SMOOTH, multiply_add),
    PULSE("/", NULL, height_of_quotient), PULSE("^", power, height_of_power), PULSE("pow", power, height_of_power),
    PULSE("exp", NULL, height_of_exponential), PULSE("exp2", NULL, height_of_exponential),
    PULSE("expm1", NULL, height_of_exponential), PULSE("tanh", NULL, height_of_step),
    PULSE("atan", NULL, height_of_step), PULSE("erf", NULL, height_of_step), PULSE("erfc", NULL, height_of_step),
};
// clang-format on

void sinew_begin_signals(sinew_signals *signals, sinew_model *model) {
    *signals = (sinew_signals){
        .model = model, .recipes = SINEW_NEW(&model->scratch, const sinew_signal_recipe *, sinew_operation_count)};
    for (size_t opcode = 0; opcode < sinew_operation_count; opcode++) {
        signals->recipes[opcode] = sinew_operations[opcode].enclosure ? &smooth : &unknown;
        for (size_t k = 0; k < sizeof recipes / sizeof *recipes; k++)
            if (sinew_same_text(recipes[k].name, sinew_operations[opcode].name)) signals->recipes[opcode] = &recipes[k];
    }
    sinew_number_signal(signals, 1);
    sinew_number_signal(signals, 0);
    sinew_number_signal(signals, NAN);
    intern(signals, (sinew_signal){.kind = SINEW_TIME_SIGNAL, .moving = true, .linear = true});
}

sinew_effect sinew_effect_of(const sinew_signals *signals, sinew_opcode opcode) {
    return signals->recipes[opcode]->effect;
}

uint32_t sinew_operation_signal(sinew_signals *signals, sinew_opcode opcode, const uint32_t operands[3],
                                uint32_t guard) {
    cooking work = {signals, signals->recipes[opcode], opcode, operands[0], operands[1], operands[2], guard};
    bool moving = moves(signals, work.a) || moves(signals, work.b) || moves(signals, work.c);
    return moving && work.recipe->cook ? work.recipe->cook(&work) : ternary(signals, opcode, work.a, work.b, work.c);
}

void sinew_add_peak_lookout(sinew_signals *signals, sinew_opcode opcode, const uint32_t operands[3], uint32_t guard) {
    cooking work = {signals, signals->recipes[opcode], opcode, operands[0], operands[1], operands[2], guard};
    look_out(&work, SINEW_PEAK_LOOKOUT, SINEW_OP_COPY, work.recipe->height(&work));
}

sinew_lookout *sinew_add_break_lookout(sinew_signals *signals, const sinew_breaks *breaks, uint32_t operand) {
    append(signals,
           (sinew_signal){.kind = breaks->next ? SINEW_CALLED_LOOKOUT : SINEW_LISTED_LOOKOUT, .operands = {operand}});
    sinew_lookout *lookout = &signals->lookouts.items[signals->lookouts.count - 1];
    lookout->breaks = breaks;
    lookout->kink = breaks->kind == SINEW_KINKS;
    return lookout;
}
