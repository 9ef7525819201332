/* Plexa: a parallel simulator for neural networks of any shape. This header includes all others. */
#ifndef PLEXA_PLEXA_H
#define PLEXA_PLEXA_H

#include "plexa/anneal.h"
#include "plexa/arrays.h"
#include "plexa/base.h"
#include "plexa/catalog.h"
#include "plexa/cluster.h"
#include "plexa/data.h"
#include "plexa/dataflow.h"
#include "plexa/edges.h"
#include "plexa/export.h"
#include "plexa/growing.h"
#include "plexa/hopfield.h"
#include "plexa/map.h"
#include "plexa/model.h"
#include "plexa/net.h"
#include "plexa/patterns.h"
#include "plexa/predictor.h"
#include "plexa/projection.h"
#include "plexa/prototypes.h"
#include "plexa/rbm.h"
#include "plexa/runner.h"
#include "plexa/scan.h"
#include "plexa/sequences.h"
#include "plexa/simulation.h"
#include "plexa/snns.h"
#include "plexa/trace.h"
#include "plexa/trainer.h"
#include "plexa/trials.h"
#include "plexa/wiring.h"

#endif
