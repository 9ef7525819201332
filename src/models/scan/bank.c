#include <inttypes.h>

#include "backend/devices.h"
#include "core/error.h"
#include "core/options.h"
#include "models/scan/expert.h"

struct plx_bank {
    plx_scanner *scanner;
    plx_expert **experts; /* by number; NULL where one was removed */
    size_t count, capacity;
};

static plx_status open_device(plx_bank *bank, const plx_bank_options *options, plx_error *err) {
    const plx_device *device;
    PLX_TRY(plx_device_find_for("response maps", options->device, &device, err));
    if ((unsigned)options->variant > PLX_VARIANT_VECTOR)
        return plx_fail(err, PLX_ERR_ARGUMENT, "unknown variant");
    if (device->driver)
        return plx_scanner_on_gpu(&bank->scanner, device->entry.name, options->variant, err);
    if (options->variant) return plx_fail(err, PLX_ERR_ARGUMENT, "only a GPU has variants");
    if (device == &plx_device_reference) return plx_scanner_plain(&bank->scanner, err);
    return plx_scanner_on_cpu(&bank->scanner, options->threads, err);
}

plx_status plx_bank_create(plx_bank **out, const plx_bank_options *given, plx_error *err) {
    plx_bank_options options;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    plx_bank *bank = plx_calloc(1, sizeof *bank);
    if (!bank) return plx_fail_memory(err);
    plx_status status = open_device(bank, &options, err);
    if (status == PLX_OK)
        *out = bank;
    else
        plx_bank_destroy(bank);
    return status;
}

static void free_expert(plx_expert *expert) {
    if (expert) plx_arena_free(&expert->owned);
    free(expert);
}

void plx_bank_destroy(plx_bank *bank) {
    if (!bank) return;
    if (bank->scanner) bank->scanner->destroy(bank->scanner);
    for (size_t i = 0; i < bank->count; i++) free_expert(bank->experts[i]);
    free((void *)bank->experts);
    free(bank);
}

plx_status plx_bank_add(plx_bank *bank, const plx_model *model, const plx_expert_options *given,
                        const plx_expert_info **info, plx_error *err) {
    plx_expert_options options;
    size_t number = 0;
    if (info) *info = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    while (number < bank->count && bank->experts[number]) number++;
    if (!plx_reserve_bytes((void *)&bank->experts, &bank->capacity, number + 1,
                           sizeof(plx_expert *)))
        return plx_fail_memory(err);
    plx_expert *expert = plx_calloc(1, sizeof *expert);
    if (!expert) return plx_fail_memory(err);
    plx_status status = plx_expert_read(expert, model, &options, err);
    if (status == PLX_OK) status = plx_expert_fold(expert, err);
    if (status == PLX_OK) status = bank->scanner->add(bank->scanner, expert, err);
    if (status != PLX_OK) {
        free_expert(expert);
        return status;
    }
    expert->info.number = number;
    bank->experts[number] = expert, bank->count = plx_max(bank->count, number + 1);
    if (info) *info = &expert->info;
    return PLX_OK;
}

static plx_status check_expert(const plx_bank *bank, size_t number, plx_error *err) {
    if (number < bank->count && bank->experts[number]) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "the bank has no expert %zu", number);
}

plx_status plx_bank_remove(plx_bank *bank, size_t expert, plx_error *err) {
    PLX_TRY(check_expert(bank, expert, err));
    if (bank->scanner->remove) bank->scanner->remove(bank->scanner, bank->experts[expert]);
    free_expert(bank->experts[expert]);
    bank->experts[expert] = NULL;
    return PLX_OK;
}

static bool lies_within(int64_t start, size_t length, size_t limit) {
    return start >= 0 && (uint64_t)start < limit && length <= limit - (size_t)start;
}

static plx_status check_region(const plx_bank *bank, const plx_image *image, const plx_region *r,
                               plx_error *err) {
    PLX_TRY(check_expert(bank, r->expert, err));
    const plx_expert_info *e = &bank->experts[r->expert]->info;
    PLX_TRY(plx_check_patch_fits(image, e->patch_width, e->patch_height, err));
    if (!lies_within(r->x, r->width, image->width) || !lies_within(r->y, r->height, image->height))
        return plx_fail(err, PLX_ERR_DATA,
                        "the region of %zu x %zu at (%" PRId64 ", %" PRId64
                        ") for expert %zu runs off the image of %zu x %zu",
                        r->width, r->height, r->x, r->y, r->expert, image->width, image->height);
    size_t width = r->width ? r->width : image->width - (size_t)r->x;
    size_t height = r->height ? r->height : image->height - (size_t)r->y;
    if (width < e->patch_width || height < e->patch_height)
        return plx_fail(err, PLX_ERR_DATA,
                        "the region of %zu x %zu for expert %zu is smaller than the patch of %zu x "
                        "%zu",
                        width, height, r->expert, e->patch_width, e->patch_height);
    if (!r->map || (r->map_stride && r->map_stride <= width - e->patch_width))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the region for expert %zu needs a map with lines of %zu floats", r->expert,
                        width - e->patch_width + 1);
    return PLX_OK;
}

plx_status plx_bank_scan(plx_bank *bank, const plx_image *image, const plx_region *regions,
                         size_t count, plx_error *err) {
    plx_scan_frame frame = {.experts = bank->experts, .regions = regions, .count = count};
    PLX_TRY(plx_image_read(&frame.image, image, err));
    if (count && !regions) return plx_fail(err, PLX_ERR_ARGUMENT, "`regions` is NULL");
    for (size_t r = 0; r < count; r++) PLX_TRY(check_region(bank, &frame.image, &regions[r], err));
    return count ? bank->scanner->scan(bank->scanner, &frame, err) : PLX_OK;
}
