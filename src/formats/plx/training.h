/* A model's recipe and checkpoint in a .plx file. */
#ifndef PLX_FORMATS_PLX_TRAINING_H
#define PLX_FORMATS_PLX_TRAINING_H

#include "formats/plx/net.h"
#include "models/model.h"

/* A new reference, or NULL if memory runs out. */
json_t *plx_training_to_json(const plx_recipe *recipe, const plx_checkpoint *checkpoint);
void plx_write_training(plx_tensor_writer *writer, const plx_net_image *image,
                        const plx_model *model, const plx_checkpoint *checkpoint);

/* The model has its net and pipeline already. */
plx_status plx_read_training(plx_model *model, plx_container *file, json_t *description);

/* The second net of a model that grows. */
bool plx_describe_growth(json_t *description, const plx_growth *growth, const plx_net_image *image);
void plx_write_growth(plx_tensor_writer *writer, const plx_net_image *image);

/* JSON's integers stop at 2^63, so a full 64 bits go as decimal text. */
json_t *plx_bits_to_json(uint64_t bits);
bool plx_bits_from_json(const json_t *json, uint64_t *bits);

#endif
