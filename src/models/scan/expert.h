/* What banks and collections of patches share. */
#ifndef PLX_MODELS_SCAN_EXPERT_H
#define PLX_MODELS_SCAN_EXPERT_H

#include "backend/scan/scan.h"

/* Fills a zeroed expert from a model, up to the folding. Free `owned` in any case. */
plx_status plx_expert_read(plx_expert *expert, const plx_model *model,
                           const plx_expert_options *options, plx_error *err);

/* Copies and checks the caller's view, and sets its stride. */
plx_status plx_image_read(plx_image *image, const plx_image *given, plx_error *err);
plx_status plx_check_patch(size_t width, size_t height, plx_error *err);
plx_status plx_check_patch_fits(const plx_image *image, size_t width, size_t height,
                                plx_error *err);

#endif
