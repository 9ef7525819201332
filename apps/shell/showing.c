/* Commands that show the simulation, and record it. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cells.h"
#include "cli/guard.h"
#include "shell/shell.h"

enum { MAX_SHOWN = 40 }; /* where the user picked none */

typedef struct label {
    char text[128];
} label;

static float value_of(shell *sh, plx_quantity quantity, uint64_t which) {
    float value = NAN;
    plx_simulation_read(sh->sim, quantity, which, 1, &value, NULL);
    return value;
}

static const char *name_of(shell *sh, plx_unit unit) {
    const char *name = unit_spec(sh, unit).name;
    return name ? name : "";
}

static int by_name(const void *a, const void *b, void *sh) {
    plx_unit x = *(const plx_unit *)a, y = *(const plx_unit *)b;
    int order = strcmp(name_of(sh, x), name_of(sh, y));
    return order ? order : (x > y) - (x < y);
}

/* For each unit its place among those of its name, plus 1; or 0 if it has the name alone. */
static plx_unit *rank_units(shell *sh) {
    size_t n = plx_net_unit_count(net_of(sh));
    plx_unit *ranks = calloc(2 * n + 1, sizeof *ranks);
    if (!ranks) return NULL;
    plx_unit *order = ranks + n;
    for (plx_unit u = 0; u < n; u++) order[u] = u;
    qsort_r(order, n, sizeof *order, by_name, sh);
    for (size_t i = 1; i < n; i++) {
        if (strcmp(name_of(sh, order[i - 1]), name_of(sh, order[i])) != 0) continue;
        if (!ranks[order[i - 1]]) ranks[order[i - 1]] = 1;
        ranks[order[i]] = ranks[order[i - 1]] + 1;
    }
    return ranks;
}

static label label_of(shell *sh, const plx_unit *ranks, plx_unit unit) {
    label out;
    const char *name = name_of(sh, unit);
    if (!*name || strlen(name) > 100)
        snprintf(out.text, sizeof out.text, "%u", unit);
    else if (ranks[unit])
        snprintf(out.text, sizeof out.text, "%s[%u]", name, ranks[unit] - 1);
    else
        snprintf(out.text, sizeof out.text, "%s", name);
    return out;
}

static void show_unit(shell *sh, const plx_unit *ranks, plx_unit u) {
    plx_unit_spec spec = unit_spec(sh, u);
    const char *callback = plx_simulation_attached(sh->sim, PLX_ON_UNIT, u);
    float state = value_of(sh, PLX_UNIT_STATE, u), data = value_of(sh, PLX_UNIT_DATA, u);
    const char *state_name =
        state >= 0 && state < 256 ? plx_simulation_name_of_state(sh->sim, (uint32_t)state) : NULL;
    printf("%6u  ", u);
    print_text(stdout, label_of(sh, ranks, u).text, 16);
    printf(" %10.6g %10.6g %10.6g %10.6g  ", value_of(sh, PLX_UNIT_POTENTIAL, u),
           value_of(sh, PLX_UNIT_OUTPUT, u), value_of(sh, PLX_UNIT_INPUT, u), spec.bias);
    print_text(stdout, callback ? callback : spec.activation, 0);
    if (spec.role != PLX_HIDDEN) printf(" role=%s", roles[spec.role]);
    if (state_name)
        fputs(" state=", stdout), print_text(stdout, state_name, 0);
    else if (state != 0)
        printf(" state=%g", state);
    if (data != 0) printf(" data=%g", data);
    puts(value_of(sh, PLX_UNIT_CLAMPED, u) != 0 ? " clamped" : "");
}

bool do_show(shell *sh, const line *l) {
    if (!pick(sh, word_at(l, 1), 0)) return false;
    plx_unit *ranks = rank_units(sh);
    if (!ranks) return refuse(sh, "out of memory");
    size_t count = sh->picked->count,
           shown = l->n_words == 1 && count > MAX_SHOWN ? MAX_SHOWN : count;
    printf("%6s  %-16s %10s %10s %10s %10s  function\n", "unit", "name", "potential", "output",
           "input", "bias");
    for (size_t i = 0; i < shown && !interrupted; i++) show_unit(sh, ranks, sh->picked->units[i]);
    if (shown < count) printf("and %zu more, which `show all` lists\n", count - shown);
    free(ranks);
    return true;
}

bool do_links(shell *sh, const line *l) {
    if (!pick(sh, l->words[1], 0)) return false;
    plx_unit *ranks = rank_units(sh);
    if (!ranks) return refuse(sh, "out of memory");
    for (plx_link link = 0; !interrupted && (link = plx_net_next_link(net_of(sh), link));) {
        plx_link_info info = link_info(sh, link);
        plx_site_info site = {.struct_size = sizeof site};
        if (!holds(*sh->picked, info.target)) continue;
        const char *function = plx_simulation_attached(sh->sim, PLX_ON_LINK, link);
        print_text(stdout, label_of(sh, ranks, info.source).text, 16);
        fputs(" -> ", stdout);
        print_text(stdout, label_of(sh, ranks, info.target).text, 16);
        printf(" %10.6g", info.weight);
        if (plx_net_get_site(net_of(sh), info.site, &site, NULL) == PLX_OK)
            fputs(" site=", stdout), print_text(stdout, site.name ? site.name : site.function, 0);
        if (function) {
            fputs(" function=", stdout), print_text(stdout, function, 0);
            printf(" data=%g", value_of(sh, PLX_LINK_DATA, link));
        }
        putchar('\n');
    }
    free(ranks);
    return true;
}

bool do_grid(shell *sh, const line *l) {
    if (!pick(sh, word_at(l, 1), 0)) return false;
    size_t width = width_of(sh, *sh->picked);
    for (size_t i = 0; i < sh->picked->count; i++)
        printf("%6.2f%s", value_of(sh, PLX_UNIT_OUTPUT, sh->picked->units[i]),
               (i + 1) % width ? "" : "\n");
    return true;
}

bool do_status(shell *sh, const line *l) {
    const plx_schedule *schedule = plx_simulation_get_schedule(sh->sim);
    const char *name;
    (void)l;
    printf("units: %zu\nlinks: %zu\ntime: %" PRIu64 "\norder: %s", plx_net_unit_count(net_of(sh)),
           plx_net_link_count(net_of(sh)), plx_simulation_time(sh->sim),
           (const char *const[]){"sync", "async", "fair"}[schedule->order]);
    if (schedule->order == PLX_FAIR) printf(" %g %u", schedule->share, schedule->limit);
    printf("\nseed: %" PRIu64 "\ndevice: %s\n", schedule->seed, plx_simulation_device(sh->sim));
    for (size_t i = 0; (name = plx_simulation_name_of_set(sh->sim, i)); i++)
        fputs("set: ", stdout), print_text(stdout, name, 0), putchar('\n');
    return true;
}

bool record_row(shell *sh) {
    if (!sh->recording) return true;
    fprintf(sh->recording, "%" PRIu64, plx_simulation_time(sh->sim));
    for (size_t i = 0; i < sh->recorded.count; i++)
        fprintf(sh->recording, ",%.9g", value_of(sh, sh->recorded_quantity, sh->recorded.units[i]));
    putc('\n', sh->recording);
    return !ferror(sh->recording) || stop_recording(sh);
}

bool stop_recording(shell *sh) {
    FILE *file = sh->recording;
    free(sh->recorded.units);
    sh->recording = NULL, sh->recorded = (selection){0};
    bool was_whole = !file || !ferror(file);
    return ((!file || fclose(file) == 0) && was_whole) ||
           refuse(sh, "cannot write the recording: %s", strerror(errno));
}

bool do_record(shell *sh, const line *l) {
    int quantity = PLX_UNIT_OUTPUT;
    if (strcmp(l->words[1], "off") == 0) return stop_recording(sh);
    if (guard_output(l->words[1], ".csv", &sh->err) != PLX_OK) return false;
    if (!take_word(sh, option_of(l, "of"), quantities, &quantity) || !pick(sh, word_at(l, 2), 0) ||
        !stop_recording(sh))
        return false;
    plx_unit *ranks = rank_units(sh);
    if (!ranks || !(sh->recording = fopen(l->words[1], "w"))) {
        refuse(sh, "cannot write %.200s: %s", l->words[1], strerror(errno));
        free(ranks);
        return false;
    }
    sh->recorded = *sh->picked, *sh->picked = (selection){0};
    sh->recorded_quantity = (plx_quantity)quantity;
    fputs("time", sh->recording);
    for (size_t i = 0; i < sh->recorded.count; i++)
        putc(',', sh->recording),
            print_cell(sh->recording, label_of(sh, ranks, sh->recorded.units[i]).text);
    putc('\n', sh->recording);
    free(ranks);
    return record_row(sh);
}
