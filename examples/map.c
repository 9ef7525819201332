/* Learns a self-organising map from a table, and prints its U-matrix and its hits. */
#include <plexa/plexa.h>
#include <stdio.h>

static void print_grid(const plx_map_info *map, const char *title, const double *values,
                       int decimals) {
    puts(title);
    for (size_t unit = 0; unit < map->width * map->height; unit++)
        printf("%5.*f%s", decimals, values[unit], (unit + 1) % map->width ? "" : "\n");
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("usage: map TABLE\n", stderr), 2;
    const plx_setting size[] = {{"width", 8}, {"height", 6}};
    plx_model_options options = {
        .struct_size = sizeof options, .kind = "som", .settings = size, .n_settings = 2};
    plx_data *data = NULL;
    plx_model *model = NULL;
    plx_map *map = NULL;
    plx_error err;
    bool ok = plx_data_open(&data, argv[1], NULL, &err) == PLX_OK &&
              plx_model_create(&model, data, &options, &err) == PLX_OK &&
              plx_model_fit(model, data, NULL, &err) == PLX_OK &&
              plx_map_create(&map, model, NULL, &err) == PLX_OK;
    if (ok) {
        const plx_map_info *info = plx_map_describe(map);
        print_grid(info, "U-matrix", info->u_matrix, 1);
        print_grid(info, "hits", info->hits, 0);
    } else {
        fprintf(stderr, "%s\n", err.message);
    }
    plx_map_destroy(map);
    plx_model_destroy(model);
    plx_data_destroy(data);
    return !ok;
}
