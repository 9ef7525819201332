/* Names of units, sets and states, and the selections that are made of them. */
#include "dynamics/simulation.h"

#define DIGITS "0123456789"
#define MARKS ",&![] \t"

/* Marks on each unit. */
enum { IN_TERM = 1, IN_PRODUCT = 2, IN_UNION = 4 };

typedef struct selecting {
    const plx_simulation *sim;
    const char *text, *at;
    uint32_t *marks;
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

static plx_status mark_word(selecting *s) {
    const plx_simulation *sim = s->sim;
    const char *word = s->at, *end = word;
    size_t length = strcspn(word, MARKS);
    range numbers = {0, SIZE_MAX};
    if (!length) return expected(s, "a name or a number");
    s->at += length;
    bool is_range = read_range(&end, &numbers) && end == s->at,
         is_all = is_named("all", word, length);
    if (is_range) PLX_TRY(check_range(s, numbers, sim->n_units));
    size_t set = find_name(sim->set_names, PLX_MOST_SETS, word, length);
    size_t state = find_name(sim->state_names, PLX_NAMED_STATES, word, length);
    bool is_known = is_range || is_all || set < PLX_MOST_SETS || state < PLX_NAMED_STATES;
    for (size_t u = 0; u < sim->n_units; u++) {
        bool is_in = is_range              ? within(numbers, u)
                     : set < PLX_MOST_SETS ? plx_unit_wholes(sim, PLX_UNIT_SETS)[u] >> set & 1
                     : state < PLX_NAMED_STATES
                         ? plx_unit_values(sim, PLX_UNIT_STATE)[u] == (float)state
                         : is_all || is_named(sim->net->units[u].name, word, length);
        s->marks[u] = (s->marks[u] & ~(uint32_t)IN_TERM) | is_in;
        is_known |= is_in;
    }
    if (is_known) return PLX_OK;
    return plx_fail(s->err, PLX_ERR_ARGUMENT, "there is no unit, set or state named \"%.*s\"",
                    (int)plx_min(length, 80), word);
}

/* One index counts the marked units. With two, a row is a run of them with the same y. */
static plx_status narrow(selecting *s, const range *indices, size_t n_indices) {
    const plx_unit_record *units = s->sim->net->units;
    size_t count = 0, row = 0, column = 0, widest = 0;
    for (size_t u = 0, last = 0; u < s->sim->n_units; u++) {
        if (!(s->marks[u] & IN_TERM)) continue;
        if (count && units[u].y != units[last].y) row++, column = 0;
        if (n_indices == 1 ? !within(indices[0], count)
                           : !within(indices[0], row) || !within(indices[1], column))
            s->marks[u] ^= IN_TERM;
        last = u, count++, widest = plx_max(widest, ++column);
    }
    if (n_indices == 1) return check_range(s, indices[0], count);
    PLX_TRY(check_range(s, indices[0], row + 1));
    return check_range(s, indices[1], widest);
}

static plx_status mark_term(selecting *s) {
    bool is_negated = false;
    range indices[2];
    size_t n_indices = 0;
    while (take(s, '!')) is_negated = !is_negated;
    PLX_TRY(mark_word(s));
    for (; n_indices < 2 && take(s, '['); n_indices++) {
        if (!read_range(&s->at, &indices[n_indices])) return expected(s, "a number");
        if (!take(s, ']')) return expected(s, "]");
    }
    if (n_indices) PLX_TRY(narrow(s, indices, n_indices));
    for (size_t u = 0; u < s->sim->n_units; u++)
        if ((s->marks[u] & IN_TERM) == is_negated) s->marks[u] &= ~(uint32_t)IN_PRODUCT;
    return PLX_OK;
}

plx_status plx_simulation_select(plx_simulation *sim, const char *selection, const plx_unit **units,
                                 size_t *count, plx_error *err) {
    *units = NULL, *count = 0;
    PLX_TRY(plx_simulation_follow(sim, err));
    sim->selected.count = 0;
    if (!plx_floats_resize(&sim->selected, sim->n_units)) return plx_fail_memory(err);
    selecting s = {sim, selection, selection, (uint32_t *)(void *)sim->selected.at, err};
    do {
        for (size_t u = 0; u < sim->n_units; u++) s.marks[u] |= IN_PRODUCT;
        do PLX_TRY(mark_term(&s));
        while (take(&s, '&'));
        for (size_t u = 0; u < sim->n_units; u++)
            if (s.marks[u] & IN_PRODUCT) s.marks[u] |= IN_UNION;
    } while (take(&s, ','));
    if (*s.at) return expected(&s, "a comma or &");
    for (plx_unit u = 0; u < sim->n_units; u++)
        if (s.marks[u] & IN_UNION) s.marks[(*count)++] = u;
    *units = s.marks;
    return PLX_OK;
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
    bool is_taken = strcmp(name, "all") == 0 ||
                    find_name(sim->set_names, PLX_MOST_SETS, name, length) < PLX_MOST_SETS ||
                    find_name(sim->state_names, PLX_NAMED_STATES, name, length) < PLX_NAMED_STATES;
    for (size_t u = 0; u < sim->n_units; u++)
        is_taken |= is_named(sim->net->units[u].name, name, length);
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
    while (set < PLX_MOST_SETS && sim->set_names[set] && strcmp(sim->set_names[set], name) != 0)
        set++;
    if (set == PLX_MOST_SETS)
        return plx_fail(err, PLX_ERR_LIMIT, "a simulation has at most %d sets", PLX_MOST_SETS);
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
    return set < PLX_MOST_SETS ? sim->set_names[set] : NULL;
}

const char *plx_simulation_name_of_state(const plx_simulation *sim, uint32_t state) {
    return state < PLX_NAMED_STATES ? sim->state_names[state] : NULL;
}
