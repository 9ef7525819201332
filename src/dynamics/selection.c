/* Names of units, sets and states, and the selections that are made of them. */
#include "dynamics/simulation.h"

#define DIGITS "0123456789"
#define MARKS ",&![] \t"

/* A selection is a sum (,) of products (&) of terms. */
typedef struct selecting {
    plx_simulation *sim;
    const char *text, *at;
    plx_runs term, narrowed, product, sum;
    plx_error *err;
} selecting;

typedef struct range {
    size_t first, last;
} range;

static plx_status expected(const selecting *s, const char *what) {
    return plx_fail(s->err, PLX_ERR_ARGUMENT,
                    "in the selection \"%.80s\", expected %s at \"%.20s\"", s->text, what, s->at);
}

static bool take(selecting *s, char mark) {
    s->at += strspn(s->at, " \t");
    return *s->at == mark && s->at++;
}

static bool read_range(const char **text, range *r) {
    char *end;
    if (!strspn(*text, DIGITS)) return false;
    r->first = r->last = strtoull(*text, &end, 10);
    if (end[0] == '.' && end[1] == '.' && strspn(end + 2, DIGITS))
        r->last = strtoull(end + 2, &end, 10);
    *text = end;
    return true;
}

static plx_status check_range(const selecting *s, range r, size_t count) {
    if (r.first <= r.last && r.last < count) return PLX_OK;
    return plx_fail(s->err, PLX_ERR_ARGUMENT,
                    "the selection \"%.80s\" asks for %zu to %zu of %zu, which count from 0",
                    s->text, r.first, r.last, count);
}

static bool within(range r, size_t number) { return number >= r.first && number <= r.last; }

static bool is_named(const char *name, const char *word, size_t length) {
    return name && strncmp(name, word, length) == 0 && !name[length];
}

static size_t find_name(char *const *names, size_t count, const char *word, size_t length) {
    size_t index = 0;
    while (index < count && !is_named(names[index], word, length)) index++;
    return index;
}

static plx_status stored(const selecting *s, bool has_room) {
    return has_room ? PLX_OK : plx_fail_memory(s->err);
}

/* The members of a set if there is one, else the units in a state. */
static plx_status gather(selecting *s, size_t set, size_t state) {
    const uint32_t *sets = plx_unit_wholes(s->sim, PLX_UNIT_SETS);
    const float *states = plx_unit_values(s->sim, PLX_UNIT_STATE);
    for (size_t u = 0; u < s->sim->n_units; u++)
        if (set < PLX_MAX_SETS ? sets[u] >> set & 1 : states[u] == (float)state)
            PLX_TRY(stored(s, plx_runs_append(&s->term, u, u + 1)));
    return PLX_OK;
}

static plx_status read_word(selecting *s) {
    plx_simulation *sim = s->sim;
    const char *word = s->at, *end = word;
    size_t length = strcspn(word, MARKS);
    range numbers;
    if (!length) return expected(s, "a name or a number");
    s->at += length, s->term.count = 0;
    if (read_range(&end, &numbers) && end == s->at) {
        PLX_TRY(check_range(s, numbers, sim->n_units));
        return stored(s, plx_runs_append(&s->term, numbers.first, numbers.last + 1));
    }
    size_t set = find_name(sim->set_names, PLX_MAX_SETS, word, length);
    size_t state = find_name(sim->state_names, PLX_NAMED_STATES, word, length);
    if (set < PLX_MAX_SETS || state < PLX_NAMED_STATES) return gather(s, set, state);
    if (is_named("all", word, length)) return stored(s, plx_runs_append(&s->term, 0, sim->n_units));
    PLX_TRY(stored(s, plx_name_index_follow(&sim->unit_names, sim->net)));
    const plx_runs *named = plx_name_index_find(&sim->unit_names, word, length);
    if (named) return stored(s, plx_runs_combine(&s->term, named, PLX_A_OR_B));
    return plx_fail(s->err, PLX_ERR_ARGUMENT, "there is no unit, set or state named \"%.*s\"",
                    (int)plx_min(length, 80), word);
}

/* Of `count` units from `unit` on, which stand at `place` and on, keeps those at wanted places. */
static plx_status keep(selecting *s, size_t unit, size_t count, size_t place, range wanted) {
    size_t first = plx_max(place, wanted.first), last = plx_min(place + count - 1, wanted.last);
    return stored(s, first > last || plx_runs_append(&s->narrowed, unit + first - place,
                                                     unit + last - place + 1));
}

static plx_status narrow_by_place(selecting *s, range places) {
    size_t place = 0;
    for (size_t i = 0; i < s->term.count; i += 2) {
        size_t first = s->term.edges[i], count = s->term.edges[i + 1] - first;
        PLX_TRY(keep(s, first, count, place, places));
        place += count;
    }
    return check_range(s, places, place);
}

/* A row is units in a run with the same y. */
static plx_status narrow_by_row(selecting *s, range rows, range columns) {
    const plx_unit_record *units = s->sim->net->units, *last = NULL;
    size_t row = 0, column = 0, widest = 0;
    for (size_t i = 0; i < s->term.count; i += 2)
        for (size_t u = s->term.edges[i]; u < s->term.edges[i + 1]; last = &units[u++]) {
            if (last && units[u].y != last->y) row++, column = 0;
            if (within(rows, row)) PLX_TRY(keep(s, u, 1, column, columns));
            widest = plx_max(widest, ++column);
        }
    PLX_TRY(check_range(s, rows, row + 1));
    return check_range(s, columns, widest);
}

/* Takes what the next term leaves out from the product. */
static plx_status read_term(selecting *s) {
    bool is_negated = false;
    range indices[2];
    size_t n_indices = 0;
    while (take(s, '!')) is_negated = !is_negated;
    PLX_TRY(read_word(s));
    for (; n_indices < 2 && take(s, '['); n_indices++) {
        if (!read_range(&s->at, &indices[n_indices])) return expected(s, "a number");
        if (!take(s, ']')) return expected(s, "]");
    }
    s->narrowed.count = 0;
    if (n_indices == 1) PLX_TRY(narrow_by_place(s, indices[0]));
    if (n_indices == 2) PLX_TRY(narrow_by_row(s, indices[0], indices[1]));
    return stored(s, plx_runs_combine(&s->product, n_indices ? &s->narrowed : &s->term,
                                      is_negated ? PLX_A_WITHOUT_B : PLX_A_AND_B));
}

static plx_status read_sum(selecting *s) {
    do {
        s->product.count = 0;
        PLX_TRY(stored(s, plx_runs_append(&s->product, 0, s->sim->n_units)));
        do PLX_TRY(read_term(s));
        while (take(s, '&'));
        PLX_TRY(stored(s, plx_runs_combine(&s->sum, &s->product, PLX_A_OR_B)));
    } while (take(s, ','));
    return *s->at ? expected(s, "a comma or &") : PLX_OK;
}

static plx_status list_sum(const selecting *s, const plx_unit **units, size_t *count) {
    plx_simulation *sim = s->sim;
    PLX_TRY(stored(s, plx_reserve(&sim->selected, &sim->selected_capacity, sim->n_units + 1)));
    for (size_t i = 0; i < s->sum.count; i += 2)
        for (plx_unit u = s->sum.edges[i]; u < s->sum.edges[i + 1]; u++)
            sim->selected[(*count)++] = u;
    *units = sim->selected;
    return PLX_OK;
}

plx_status plx_simulation_select(plx_simulation *sim, const char *selection, const plx_unit **units,
                                 size_t *count, plx_error *err) {
    *units = NULL, *count = 0;
    PLX_TRY(plx_simulation_follow(sim, err));
    selecting s = {.sim = sim, .text = selection, .at = selection, .err = err};
    plx_status status = read_sum(&s);
    if (status == PLX_OK) status = list_sum(&s, units, count);
    free(s.term.edges), free(s.narrowed.edges), free(s.product.edges), free(s.sum.edges);
    return status;
}

/* `place` is where the name is to go, and may have it already. */
static plx_status give_name(plx_simulation *sim, char **place, const char *name, plx_error *err) {
    size_t length = strlen(name);
    if (is_named(*place, name, length)) return PLX_OK;
    if (!length || name[strcspn(name, MARKS)] || strspn(name, DIGITS))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "\"%.80s\" is no name: one has no blank and none of ,&![] and starts with "
                        "no digit",
                        name);
    if (!plx_name_index_follow(&sim->unit_names, sim->net)) return plx_fail_memory(err);
    bool is_taken = strcmp(name, "all") == 0 ||
                    plx_name_index_find(&sim->unit_names, name, length) ||
                    find_name(sim->set_names, PLX_MAX_SETS, name, length) < PLX_MAX_SETS ||
                    find_name(sim->state_names, PLX_NAMED_STATES, name, length) < PLX_NAMED_STATES;
    if (is_taken) return plx_fail(err, PLX_ERR_ARGUMENT, "the name %.80s is taken", name);
    char *copy = strdup(name);
    if (!copy) return plx_fail_memory(err);
    free(*place);
    *place = copy;
    return PLX_OK;
}

plx_status plx_simulation_name_set(plx_simulation *sim, const char *name, const char *selection,
                                   plx_error *err) {
    const plx_unit *units;
    size_t count, set = 0;
    PLX_TRY(plx_simulation_select(sim, selection, &units, &count, err));
    while (set < PLX_MAX_SETS && sim->set_names[set] && strcmp(sim->set_names[set], name) != 0)
        set++;
    if (set == PLX_MAX_SETS)
        return plx_fail(err, PLX_ERR_LIMIT, "a simulation has at most %d sets", PLX_MAX_SETS);
    PLX_TRY(give_name(sim, &sim->set_names[set], name, err));
    uint32_t *sets = plx_unit_wholes(sim, PLX_UNIT_SETS);
    for (size_t u = 0; u < sim->n_units; u++) sets[u] &= ~(1u << set);
    for (size_t i = 0; i < count; i++) sets[units[i]] |= 1u << set;
    return PLX_OK;
}

plx_status plx_simulation_name_state(plx_simulation *sim, uint32_t state, const char *name,
                                     plx_error *err) {
    PLX_TRY(plx_simulation_follow(sim, err));
    if (state >= PLX_NAMED_STATES)
        return plx_fail(err, PLX_ERR_LIMIT, "only the states below %d may have names",
                        PLX_NAMED_STATES);
    return give_name(sim, &sim->state_names[state], name, err);
}

const char *plx_simulation_name_of_set(const plx_simulation *sim, size_t set) {
    return set < PLX_MAX_SETS ? sim->set_names[set] : NULL;
}

const char *plx_simulation_name_of_state(const plx_simulation *sim, uint32_t state) {
    return state < PLX_NAMED_STATES ? sim->state_names[state] : NULL;
}
