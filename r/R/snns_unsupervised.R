# RSNNS's maps, memories and adaptive resonance, with its arguments and defaults.

hidden_units <- function(net) which(net$role == roles[["hidden"]])

named_like <- function(prefix) function(net) grep(paste0("^", prefix, "[0-9]+$"), net$name)

check_grid <- function(x, width, height) {
  size <- as_count(width, "dimX", needed = TRUE) * as_count(height, "dimY", needed = TRUE)
  if (size != ncol(x)) fail("`x` has ", ncol(x), " columns, but dimX * dimY is ", size)
}

# `wanted` is the frame of som's arguments.
add_maps <- function(model, wanted) {
  distances <- model$fitted.values
  n_units <- ncol(distances)
  as_map <- function(values) vectorToActMap(as.double(values), nrow = wanted$mapX)
  winners <- max.col(-distances, ties.method = "first")
  model$fitted.values <- NULL
  if (wanted$calculateMap) model$map <- as_map(tabulate(winners, n_units))
  if (wanted$saveWinnersPerPattern) model$winnersPerPattern <- as.double(winners)
  if (!is.null(wanted$targets)) {
    if (NROW(wanted$targets) != length(winners)) fail("`targets` must have a class for each row")
    classes <- as.factor(wanted$targets)
    counts <- as.double(table(factor(winners, seq_len(n_units)), classes))
    model$labeledUnits <- matrix(counts, n_units, dimnames = list(NULL, levels(classes)))
    model$labeledMap <- as_map(encodeClassLabels(model$labeledUnits))
  }
  if (wanted$calculateActMaps) model$actMaps <- matrixToActMapList(distances, nrow = wanted$mapX)
  if (wanted$calculateSpanningTree) {
    model$spanningTree <- as_map(replace(numeric(n_units), winners, seq_along(winners)))
  }
  net <- model$snnsObject$net
  by_input <- split(net$weight[order(net$target)], net$source[order(net$target)])
  model$componentMaps <- unname(lapply(by_input, as_map))
  model
}

som <- function(x, ...) UseMethod("som")

som.default <- function(x, mapX = 16, mapY = 16, maxit = 100, initFuncParams = c(1, -1),
                        learnFuncParams = c(0.5, mapX / 2, 0.8, 0.8, mapX),
                        updateFuncParams = c(0, 0, 1), shufflePatterns = TRUE, calculateMap = TRUE,
                        calculateActMaps = FALSE, calculateSpanningTree = FALSE,
                        saveWinnersPerPattern = FALSE, targets = NULL, ...) {
  x <- as_patterns(x, "x")
  limits <- c(as_parameters(initFuncParams, "initFuncParams"), 0, 0)
  net <- map_net(ncol(x), as_count(mapX, "mapX", needed = TRUE),
                 as_count(mapY, "mapY", needed = TRUE), limits)
  fixed <- list(initFunc = "Kohonen_Weights_v3.2", learnFunc = "Kohonen",
                updateFunc = "Kohonen_Order")
  model <- new_snns("som", list2env(fixed, parent = environment()), x, FALSE,
                    list(mapX = mapX, mapY = mapY))
  model <- train_snns(model, net, x, start = function(...) NULL, answers = hidden_units)
  add_maps(model, environment())
}

assoz <- function(x, ...) UseMethod("assoz")

assoz.default <- function(x, dimX, dimY, maxit = 100, initFunc = "RM_Random_Weights",
                          initFuncParams = c(1, -1), learnFunc = "RM_delta",
                          learnFuncParams = c(0.01, 100, 0, 0, 0), updateFunc = "Auto_Synchronous",
                          updateFuncParams = c(50), shufflePatterns = TRUE, ...) {
  x <- as_patterns(x, "x")
  check_grid(x, dimX, dimY)
  model <- new_snns("assoz", environment(), x, FALSE, list(dimX = dimX, dimY = dimY))
  train_snns(model, memory_net(dimX, dimY), x, answers = hidden_units)
}

art1 <- function(x, ...) UseMethod("art1")

art1.default <- function(x, dimX, dimY, f2Units = nrow(x), maxit = 100, initFunc = "ART1_Weights",
                         initFuncParams = c(1, 1), learnFunc = "ART1",
                         learnFuncParams = c(0.9, 0, 0), updateFunc = "ART1_Stable",
                         updateFuncParams = c(0), shufflePatterns = TRUE, ...) {
  x <- as_patterns(x, "x")
  check_grid(x, dimX, dimY)
  model <- new_snns("art1", environment(), x, FALSE,
                    list(f2Units = f2Units, dimX = dimX, dimY = dimY))
  net <- art_net("ART1", c(ncol(x), as_count(f2Units, "f2Units", needed = TRUE)))
  train_snns(model, net, x, answers = named_like("rec"))
}

art2 <- function(x, ...) UseMethod("art2")

art2.default <- function(x, f2Units = 5, maxit = 100, initFunc = "ART2_Weights",
                         initFuncParams = c(0.9, 2), learnFunc = "ART2",
                         learnFuncParams = c(0.98, 10, 10, 0.1, 0), updateFunc = "ART2_Stable",
                         updateFuncParams = c(0.98, 10, 10, 0.1, 0), shufflePatterns = TRUE, ...) {
  x <- as_patterns(x, "x")
  model <- new_snns("art2", environment(), x, FALSE, list(f2Units = f2Units))
  net <- art_net("ART2", c(ncol(x), as_count(f2Units, "f2Units", needed = TRUE)))
  train_snns(model, net, x, answers = named_like("rec"))
}

artmap <- function(x, ...) UseMethod("artmap")

artmap.default <- function(x, nInputsTrain, nInputsTargets, nUnitsRecLayerTrain,
                           nUnitsRecLayerTargets, maxit = 1, nRowInputsTrain = 1,
                           nRowInputsTargets = 1, nRowUnitsRecLayerTrain = 1,
                           nRowUnitsRecLayerTargets = 1, initFunc = "ARTMAP_Weights",
                           initFuncParams = c(1, 1, 1, 1, 0), learnFunc = "ARTMAP",
                           learnFuncParams = c(0.8, 1, 1, 0, 0), updateFunc = "ARTMAP_Stable",
                           updateFuncParams = c(0.8, 1, 1, 0, 0), shufflePatterns = TRUE, ...) {
  sizes <- c(nInputsTrain, nUnitsRecLayerTrain, nInputsTargets, nUnitsRecLayerTargets)
  if (length(as_counts(sizes, "each layer's size")) != 4) fail("each layer's size is one number")
  x <- as_patterns(x, "x", nInputsTrain + nInputsTargets)
  arch <- mget(grep("^n[A-Z]", names(formals()), value = TRUE), environment())
  model <- new_snns("artmap", environment(), x, FALSE, arch)
  train_snns(model, art_net("ARTMAP", sizes), x, answers = named_like("map"))
}
