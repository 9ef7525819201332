/* Random selections in a net that keeps changing, against their definition on bit masks. */
#include <stdio.h>
#include <string.h>

#include "support/check.h"
#include "support/tables.h"

enum { MOST = 60, N_NAMES = 4, LONGEST = 400 };

static const char *const names[] = {"a", "ab", "b", "B", NULL};

/* What the test knows of the net. A unit's state is 1 if it is `on`, and 0 if not. */
typedef struct scene {
    plx_simulation *sim;
    uint64_t seed;
    size_t count;
    struct {
        size_t name;
        int32_t y;
        bool is_on;
    } units[MOST];
    char text[LONGEST];
    bool is_valid;
} scene;

static size_t draw(scene *s, size_t limit) { return table_draw(&s->seed, limit); }

#define SAY(s, ...) snprintf(strchr((s)->text, 0), LONGEST - strlen((s)->text), __VA_ARGS__)

static void edit(scene *s) {
    plx_net *net = plx_simulation_net(s->sim);
    size_t what = s->count < 8 ? 0 : draw(s, 4), u = what ? draw(s, s->count) : s->count;
    size_t name = draw(s, N_NAMES + 1);
    plx_unit_spec spec = {
        .struct_size = sizeof spec, .name = names[name], .y = (int32_t)draw(s, 2)};
    if (what == 0) {
        for (size_t n = draw(s, 4); n-- && s->count < MOST; s->count++) {
            assert_ok(plx_net_add_units(net, 1, &spec, NULL, &err));
            s->units[s->count].name = name, s->units[s->count].y = spec.y;
            s->units[s->count].is_on = false;
        }
    } else if (what == 1) {
        assert_ok(plx_net_remove_unit(net, (plx_unit)u, &err));
        memmove(&s->units[u], &s->units[u + 1], (--s->count - u) * sizeof *s->units);
    } else if (what == 2) {
        assert_ok(plx_net_set_unit(net, (plx_unit)u, &spec, &err));
        s->units[u].name = name, s->units[u].y = spec.y;
    } else {
        assert_ok(plx_simulation_write(s->sim, PLX_UNIT_STATE, u, 1, &(float){1}, &err));
        s->units[u].is_on = true;
    }
}

static uint64_t draw_word(scene *s) {
    size_t kind = draw(s, N_NAMES + 3), first = draw(s, s->count), last = first + draw(s, 9);
    uint64_t mask = 0;
    if (kind == N_NAMES + 2)
        SAY(s, "%zu..%zu", first, last), s->is_valid &= last < s->count;
    else
        SAY(s, "%s", kind < N_NAMES ? names[kind] : kind == N_NAMES ? "all" : "on");
    for (size_t u = 0; u < s->count; u++)
        mask |= (uint64_t)(kind < N_NAMES        ? s->units[u].name == kind
                           : kind == N_NAMES     ? true
                           : kind == N_NAMES + 1 ? s->units[u].is_on
                                                 : u >= first && u <= last)
                << u;
    s->is_valid &= mask || kind >= N_NAMES;
    return mask;
}

/* One index is a column of a single row. */
static uint64_t draw_indices(scene *s, uint64_t mask, bool has_rows) {
    size_t row = has_rows ? draw(s, 2) : 0, first = draw(s, 2), last = first + draw(s, 2);
    size_t r = 0, c = 0, widest = 0, before = MOST;
    if (has_rows) SAY(s, "[%zu]", row);
    SAY(s, "[%zu..%zu]", first, last);
    for (size_t u = 0; u < s->count; u++) {
        if (!(mask >> u & 1)) continue;
        if (has_rows && before < MOST && s->units[before].y != s->units[u].y) r++, c = 0;
        if (r != row || c < first || c > last) mask ^= (uint64_t)1 << u;
        before = u, c++, widest = c > widest ? c : widest;
    }
    s->is_valid &= row <= r && last < widest;
    return mask;
}

static uint64_t draw_selection(scene *s) {
    uint64_t all = ((uint64_t)1 << s->count) - 1, sum = 0, product = all;
    s->text[0] = 0, s->is_valid = true;
    for (size_t left = 1 + draw(s, 4); left--;) {
        size_t negations = draw(s, 3), n_indices = draw(s, 3);
        SAY(s, "%.*s", (int)negations, "!!");
        uint64_t term = draw_word(s);
        if (n_indices) term = draw_indices(s, term, n_indices == 2);
        product &= negations % 2 ? ~term : term;
        bool goes_on = left && draw(s, 2);
        if (left) SAY(s, "%s", goes_on ? "&" : ",");
        if (!goes_on) sum |= product, product = all;
    }
    return sum;
}

static void selections_follow_their_definition_through_edits(void **state) {
    (void)state;
    scene s = {.seed = 1};
    size_t n_valid = 0, count;
    const plx_unit *units;
    assert_ok(plx_simulation_create(&s.sim, NULL, NULL, &err));
    assert_ok(plx_simulation_name_state(s.sim, 1, "on", &err));
    for (int turn = 0; turn < 20000; turn++) {
        for (size_t n = draw(&s, 3); s.count < 8 || n; n -= n > 0) edit(&s);
        uint64_t want = draw_selection(&s), got = 0;
        plx_status status = plx_simulation_select(s.sim, s.text, &units, &count, &err);
        for (size_t i = 0; i < count; i++) {
            assert_true(i == 0 || units[i] > units[i - 1]);
            got |= (uint64_t)1 << units[i];
        }
        if (status != (s.is_valid ? PLX_OK : PLX_ERR_ARGUMENT) || got != (s.is_valid ? want : 0))
            fail_msg("turn %d: \"%s\" gives status %d", turn, s.text, status);
        n_valid += s.is_valid;
    }
    assert_in_range(n_valid, 4000, 19000);
    plx_simulation_destroy(s.sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selections_follow_their_definition_through_edits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
