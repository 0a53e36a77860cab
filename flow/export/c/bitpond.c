/* See bitpond.h. */
#include "bitpond.h"

#define FIELD(value, field) (((value) & field) >> field##_SHIFT)

#ifndef BITPOND_OWN_BUS
static uint32_t bitpond_bus_read(void *base, uint32_t offset) {
    return ((volatile uint32_t *)base)[offset / 4];
}

static void bitpond_bus_write(void *base, uint32_t offset, uint32_t value) {
    ((volatile uint32_t *)base)[offset / 4] = value;
}
#endif

static uint32_t get(struct bitpond *core, uint32_t offset) {
    return bitpond_bus_read(core->base, offset);
}

static void put(struct bitpond *core, uint32_t offset, uint32_t value) {
    bitpond_bus_write(core->base, offset, value);
}

static int is_idle(struct bitpond *core) {
    return (get(core, BITPOND_STATUS) & BITPOND_STATUS_IDLE) != 0;
}

static uint32_t queued_results(struct bitpond *core) {
    return FIELD(get(core, BITPOND_LEVELS), BITPOND_LEVELS_RESULTS);
}

/* Stop the input stream and let the core finish. A read outlasts a clock, so no timer is needed. */
static int hold(struct bitpond *core, const struct bitpond_design *design, int drop_results) {
    put(core, BITPOND_CONTROL, core->route | BITPOND_PUSH);
    for (uint32_t polls = 0; polls < design->patience; polls++) {
        if (is_idle(core)) return BITPOND_OK;
        if (drop_results && queued_results(core)) get(core, BITPOND_RESULT);
    }
    return BITPOND_BUSY;
}

static int release(struct bitpond *core, int status) {
    put(core, BITPOND_CONTROL, core->route);
    return status;
}

/* Leaves the stream held. A row that does not finish is cut off. */
static int restart(struct bitpond *core, const struct bitpond_design *design) {
    hold(core, design, 1);
    put(core, BITPOND_RESET, 1);
    put(core, BITPOND_EVENTS, UINT32_MAX);
    return hold(core, design, 1);
}

static void seek(struct bitpond *core, uint32_t column) {
    put(core, BITPOND_ADDRESS, column << BITPOND_ADDRESS_COLUMN_SHIFT);
}

static int check_shape(struct bitpond *core, const struct bitpond_design *design) {
    if (get(core, BITPOND_ID) != BITPOND_MAGIC) return BITPOND_NO_CORE;
    if (get(core, BITPOND_SHAPE_LOW) != design->shape[0]) return BITPOND_OTHER_SHAPE;
    return get(core, BITPOND_SHAPE_HIGH) != design->shape[1] ? BITPOND_OTHER_SHAPE : BITPOND_OK;
}

/* Rows may run again only once the core is seen to hold the design. */
static int adopt(struct bitpond *core, const struct bitpond_design *design, int write) {
    int status = check_shape(core, design);
    if (status) return status;
    core->design = 0;
    if ((status = restart(core, design))) return status;
    for (uint32_t n = 0; n < design->columns; n++) {
        const struct bitpond_column *column = &design->contents[n];
        if (write) {
            seek(core, n + 1);
            for (uint32_t row = 0; row < column->rows; row++)
                put(core, BITPOND_DATA, column->words[row]);
        } else if (column->learns) {
            continue;
        }
        seek(core, n + 1);
        for (uint32_t row = 0; row < column->rows; row++)
            if (get(core, BITPOND_DATA) != column->words[row]) return BITPOND_OTHER_CONTENTS;
    }
    core->design = design;
    return bitpond_reset(core);
}

int bitpond_open(struct bitpond *core, void *base, const struct bitpond_design *design,
                 uint32_t route) {
    core->base = base;
    core->design = 0;
    core->route = route & (BITPOND_PUSH | BITPOND_POP);
    return adopt(core, design, 0);
}

int bitpond_load(struct bitpond *core, const struct bitpond_design *design) {
    return adopt(core, design, 1);
}

int bitpond_reset(struct bitpond *core) {
    if (!core->design) return BITPOND_OTHER_CONTENTS;
    return release(core, restart(core, core->design));
}

static int usable(struct bitpond *core, uint32_t sides) {
    if (!core->design) return BITPOND_OTHER_CONTENTS;
    return (core->route & sides) == sides ? BITPOND_OK : BITPOND_NOT_ROUTED;
}

int bitpond_push(struct bitpond *core, const int32_t *words, uint32_t marks) {
    int status = usable(core, BITPOND_PUSH);
    if (status) return status;
    uint32_t count = core->design->input_words;
    if (FIELD(get(core, BITPOND_LEVELS), BITPOND_LEVELS_ROOM) < count) return BITPOND_FULL;
    put(core, BITPOND_MARKS, marks);
    for (uint32_t n = 0; n < count; n++) put(core, BITPOND_INPUT, (uint32_t)words[n]);
    return BITPOND_OK;
}

static int64_t as_signed(uint32_t word, int bits) {
    int64_t sign = (int64_t)1 << (bits - 1);
    return (word ^ sign) - sign;
}

int bitpond_pop(struct bitpond *core, int64_t *words) {
    int status = usable(core, BITPOND_POP);
    if (status) return status;
    const struct bitpond_design *design = core->design;
    if (queued_results(core) < design->output_words) return BITPOND_EMPTY;
    for (uint32_t n = 0; n < design->output_words; n++) {
        uint32_t low = get(core, BITPOND_RESULT);
        if (design->outputs && design->outputs[n].high <= INT32_MAX)
            words[n] = as_signed(low, 32);
        else
            words[n] = as_signed(get(core, BITPOND_RESULT_HIGH), 32) * ((int64_t)1 << 32) + low;
    }
    return BITPOND_OK;
}

int bitpond_finish(struct bitpond *core) {
    int status = usable(core, BITPOND_PUSH);
    return status ? status : hold(core, core->design, 0);
}

int bitpond_step(struct bitpond *core, const int32_t *words, uint32_t marks, int64_t *answer) {
    int status = usable(core, BITPOND_PUSH | BITPOND_POP);
    if (status || (status = bitpond_push(core, words, marks))) return status;
    for (uint32_t polls = 0; polls < core->design->patience; polls++) {
        int finished = is_idle(core);
        status = bitpond_pop(core, answer);
        if (finished || status == BITPOND_OK) return status;
    }
    return BITPOND_BUSY;
}

static int read_column(struct bitpond *core, uint32_t index, int is_states, uint16_t *words) {
    const struct bitpond_design *design = core->design;
    if (!design) return BITPOND_OTHER_CONTENTS;
    if (is_states ? !design->states : index >= design->columns) return BITPOND_NO_MEMORY;
    if (hold(core, design, 0)) return release(core, BITPOND_BUSY);
    uint32_t rows = is_states ? design->states : design->contents[index].rows;
    seek(core, is_states ? 0 : index + 1);
    for (uint32_t row = 0; row < rows; row++) words[row] = (uint16_t)get(core, BITPOND_DATA);
    return release(core, BITPOND_OK);
}

int bitpond_states(struct bitpond *core, int16_t *states) {
    return read_column(core, 0, 1, (uint16_t *)states);
}

int bitpond_contents(struct bitpond *core, uint32_t index, uint16_t *words) {
    return read_column(core, index, 0, words);
}

void bitpond_interrupts(struct bitpond *core, uint32_t events) {
    put(core, BITPOND_INTERRUPTS, events);
}

uint32_t bitpond_events(struct bitpond *core) {
    uint32_t events = get(core, BITPOND_EVENTS);
    put(core, BITPOND_EVENTS, events);
    return events;
}

/* Ties go to the even word, as in the model. */
static int64_t rounded(double x) {
    int64_t word = (int64_t)x;
    double rest = x - (double)word;
    int odd = word % 2 != 0;
    return word + (rest > 0.5 || (rest == 0.5 && odd)) - (rest < -0.5 || (rest == -0.5 && odd));
}

int bitpond_encode(const struct bitpond_design *design, const double *values, int32_t *words) {
    const double limit = 1e18; /* beyond any word, and within an int64_t */
    int status = BITPOND_OK;
    for (uint32_t n = 0; n < design->input_words; n++) {
        const struct bitpond_channel *channel = &design->inputs[n];
        double x = (values[n] - channel->offset) / channel->step;
        if (x != x) return BITPOND_NOT_A_NUMBER;
        int64_t word = rounded(x > limit ? limit : x < -limit ? -limit : x);
        if (word < channel->low || word > channel->high) {
            word = word < channel->low ? channel->low : channel->high;
            status = BITPOND_CLIPPED;
        }
        words[n] = (int32_t)word;
    }
    return status;
}

int bitpond_decode(const struct bitpond_design *design, const int64_t *words, double *values) {
    int status = BITPOND_OK;
    if (!design->outputs) return BITPOND_EMPTY;
    for (uint32_t n = 0; n < design->output_words; n++) {
        const struct bitpond_channel *channel = &design->outputs[n];
        volatile double scaled = channel->step * (double)words[n]; /* not fused with the sum */
        values[n] = channel->offset + scaled;
        if (words[n] == channel->low || words[n] == channel->high) status = BITPOND_CLIPPED;
    }
    return status;
}

const char *bitpond_label(const struct bitpond_design *design, const int64_t *words) {
    int64_t best = words[design->output_words - 1];
    return best >= 0 && best < design->classes ? design->labels[best] : 0;
}

uint32_t bitpond_marks(const struct bitpond_design *design, uint32_t row, uint32_t rows) {
    if (row + 1 >= rows) return BITPOND_END_SEQUENCE;
    uint64_t before = (uint64_t)row * design->segments;
    return before % rows + design->segments >= rows ? BITPOND_END_SEGMENT : 0;
}
