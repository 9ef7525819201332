/* Writing a pattern set as a .pat file. */
#include "core/c_locale.h"
#include "formats/float_text.h"
#include "formats/output.h"
#include "snns/files/set.h"
#include "snns/files/writing.h"

void plx_snns_write_values(FILE *stream, const float *values, size_t count) {
    for (size_t i = 1; i <= count; i++) {
        fputs(plx_float_text(values[i - 1]).text, stream);
        putc(i % PLX_SNNS_VALUES_A_LINE && i < count ? ' ' : '\n', stream);
    }
}

static void write_counts(FILE *stream, const size_t *counts, size_t n) {
    putc('[', stream);
    for (size_t i = 0; i < n; i++) fprintf(stream, " %zu", counts[i]);
    fputs(" ]\n", stream);
}

static void write_header(FILE *stream, const plx_snns_set *set) {
    const plx_snns_side *sides = set->sides;
    plx_snns_write_pattern_counts(stream, set->info.n_stored, sides[PLX_SNNS_INPUT].width,
                                  sides[PLX_SNNS_OUTPUT].width);
    for (size_t s = 0; s < PLX_SNNS_N_SIDES; s++) {
        if (!sides[s].n_dimensions) continue;
        fprintf(stream,
                "No. of variable %s dimensions : %zu\nMaximum %s dimensions : ", plx_snns_sides[s],
                sides[s].n_dimensions, plx_snns_sides[s]);
        write_counts(stream, sides[s].most, sides[s].n_dimensions);
    }
    if (set->info.n_classes) fprintf(stream, "No. of classes : %zu\n", set->info.n_classes);
    if (set->info.is_redistributed) {
        fputs("Class redistribution : ", stream);
        write_counts(stream, set->shares, set->info.n_classes);
    }
    if (set->remap->apply) fprintf(stream, "Remap function : %s\n", set->remap->name);
    if (set->remap->n_parameters) {
        fputs("Remap parameters : [", stream);
        for (size_t i = 0; i < set->remap->n_parameters; i++)
            fprintf(stream, " %s", plx_float_text(set->remap_parameters[i]).text);
        fputs(" ]\n", stream);
    }
}

static void write_pattern(FILE *stream, const plx_snns_set *set, size_t number) {
    const plx_snns_pattern *pattern = &set->patterns[number];
    for (size_t s = 0; s < PLX_SNNS_N_SIDES && set->sides[s].width; s++) {
        size_t extent[] = {pattern->extent[s][0], pattern->extent[s][1]};
        fprintf(stream, "# %s %zu\n", plx_snns_sides[s], number + 1);
        if (set->sides[s].n_dimensions)
            write_counts(stream, extent, plx_min(set->sides[s].n_dimensions, PLX_COUNT_OF(extent)));
        plx_snns_write_values(stream, set->values + pattern->first[s],
                              extent[0] * extent[1] * set->sides[s].width);
    }
    if (set->info.n_classes)
        fprintf(stream, "# class\n%s\n", set->class_names[pattern->class_number]);
}

plx_status plx_snns_set_save(const plx_snns_set *set, const char *path, plx_error *err) {
    plx_output_file out;
    PLX_TRY(plx_output_open(&out, path, err));
    plx_c_locale scope = plx_c_locale_enter();
    write_header(out.stream, set);
    putc('\n', out.stream);
    for (size_t p = 0; p < set->info.n_stored; p++) write_pattern(out.stream, set, p);
    plx_c_locale_leave(scope);
    return plx_output_finish(&out, PLX_OK, err);
}
