/* Time-delay nets in SNNS's layout: every step has its units, but only those of the first step
 * have links. A unit's note says "delay=LAYER,NUMBER,TO_LENDER,SHIFT,BORROWS". */
#include <string.h>

#include "core/error.h"
#include "graph/fan_in.h"

enum { LAYER, NUMBER, TO_LENDER, SHIFT, BORROWS, N_NUMBERS };

typedef struct lined_unit {
    long numbers[N_NUMBERS];
    plx_unit unit;
} lined_unit;

static bool may_borrow(const plx_unit_record *unit) {
    const plx_entry *function = plx_activation_entry(unit->activation);
    return unit->note && function && plx_is_computed(unit) && !strncmp(function->name, "delay-", 6);
}

bool plx_has_shared_weights(const plx_net *net) {
    for (size_t u = 0; u < net->n_units; u++)
        if (may_borrow(&net->units[u])) return true;
    return false;
}

static lined_unit read_note(const plx_net *net, plx_unit u) {
    lined_unit lined = {.unit = u};
    const char *note = net->units[u].note;
    char *at = note ? strstr(note, "delay=") : NULL;
    if (at) at += strlen("delay");
    for (size_t i = 0; at && i < N_NUMBERS && (*at == '=' || *at == ','); i++)
        lined.numbers[i] = (int32_t)strtol(at + 1, &at, 10);
    if (!may_borrow(&net->units[u]) || !lined.numbers[BORROWS])
        lined.numbers[TO_LENDER] = lined.numbers[SHIFT] = 0;
    return lined;
}

static int by_place(const void *left, const void *right) {
    const lined_unit *a = left, *b = right;
    for (size_t i = LAYER; i <= NUMBER; i++)
        if (a->numbers[i] != b->numbers[i]) return a->numbers[i] < b->numbers[i] ? -1 : 1;
    return (a->unit > b->unit) - (a->unit < b->unit);
}

static bool is_in_line(const plx_fan_in *index, int64_t place) {
    return place >= 0 && place < (int64_t)index->net->n_units;
}

static bool borrow(plx_fan_in *index, plx_loan *loans, const lined_unit *lined, size_t place) {
    plx_loan *loan = &loans[lined[place].unit];
    int64_t from = (int64_t)place + lined[place].numbers[TO_LENDER];
    if (!is_in_line(index, from) || lined[from].numbers[TO_LENDER]) return false;
    loan->lender = lined[from].unit, loan->shift = (int32_t)lined[place].numbers[SHIFT];
    loans[loan->lender].n_sharers++;
    for (size_t i = loan->shift ? plx_fan_in_list(index, loan->lender) : 0; i--;)
        if (!is_in_line(index, (int64_t)loans[index->list[i].source].place + loan->shift))
            return false;
    return true;
}

plx_status plx_fan_in_share(plx_fan_in *index, plx_error *err) {
    size_t count = index->net->n_units;
    if (!plx_has_shared_weights(index->net)) return PLX_OK;
    lined_unit *lined = plx_arena_alloc(&index->arena, count, sizeof *lined);
    plx_loan *loans = plx_arena_alloc(&index->arena, count, sizeof *loans);
    index->line = plx_arena_alloc(&index->arena, count, sizeof *index->line);
    if (index->arena.failed) return plx_fail_memory(err);
    for (plx_unit u = 0; u < count; u++) lined[u] = read_note(index->net, u);
    qsort(lined, count, sizeof *lined, by_place);
    for (uint32_t place = 0; place < count; place++) {
        index->line[place] = lined[place].unit;
        loans[lined[place].unit] =
            (plx_loan){.place = place, .layer = (int32_t)lined[place].numbers[LAYER]};
    }
    for (size_t place = 0; place < count; place++)
        if (!borrow(index, loans, lined, place))
            return plx_fail(err, PLX_ERR_GRAPH,
                            "the time delay offsets of unit %u, counted from 1, lead outside the "
                            "net or to a unit that has no weights of its own",
                            lined[place].unit + 1);
    index->loans = loans;
    return PLX_OK;
}
