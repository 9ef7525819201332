/* A model is a net with its whole pipeline: column names, categories, scaling, labels, and the
 * trainer's state. Raw rows go in, and answers come out in the user's units. */
#ifndef PLEXA_MODEL_H
#define PLEXA_MODEL_H

#include "plexa/data.h"
#include "plexa/runner.h"
#include "plexa/trainer.h"

typedef struct plx_model plx_model;

#endif
