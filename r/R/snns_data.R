# RSNNS's helpers for data: classes, normalisation, splits and SNNS's files.

decodeClassLabels <- function(x, valTrue = 1, valFalse = 0) {
  classes <- as.factor(x)
  result <- matrix(valFalse, length(classes), nlevels(classes),
                   dimnames = list(names(x), levels(classes)))
  result[cbind(seq_along(classes), as.integer(classes))] <- valTrue
  result
}

encodeClassLabels <- function(x, method = "WTA", l = 0, h = 0) {
  x <- as.matrix(x)
  by_bands <- as_choice(method, "method", c("WTA", "402040")) == 2
  winners <- cbind(seq_len(nrow(x)), max.col(x, ties.method = "first"))
  rest <- replace(x, winners[!is.na(winners[, 2]), , drop = FALSE], -Inf)
  best <- x[winners]
  second <- rest[cbind(winners[, 1], max.col(rest, ties.method = "first"))]
  is_clear <- if (by_bands) {
    best >= h & second <= l & second < h
  } else {
    best > h & second < best - l & second < best
  }
  stats::setNames(as.double(winners[, 2] * is_clear), rownames(x))
}

analyzeClassification <- function(y, method = "WTA", l = 0, h = 0) {
  class <- as.integer(encodeClassLabels(matrix(y, 1), method, l, h))
  if (isTRUE(class > 0)) stats::setNames(class, names(y)[class]) else class
}

toNumericClassLabels <- function(x) as.numeric(if (is.character(x)) as.factor(x) else x)

confusionMatrix <- function(targets, predictions) {
  classes <- function(x) if (NCOL(x) > 1) encodeClassLabels(x) else toNumericClassLabels(x)
  table(targets = classes(targets), predictions = classes(predictions))
}

# normalised = (x - shift) / scale. A constant column is not scaled, and under "0_1" not shifted.
affine_of <- function(params) {
  if (params$type == "0_1") {
    span <- params$colMaxima - params$colMinima
    return(list(shift = params$colMinima * (span != 0), scale = span + (span == 0)))
  }
  deviations <- if (params$type == "norm") params$colSds else 0 * params$colMeans
  list(shift = params$colMeans, scale = deviations + (deviations == 0))
}

by_column <- function(x, params, transform) {
  x <- unname(as.matrix(x))
  affine <- affine_of(params)
  if (ncol(x) != length(affine$shift)) {
    fail("`x` has ", ncol(x), " columns, but the parameters are for ", length(affine$shift))
  }
  result <- transform(x, rep(affine$shift, each = nrow(x)), rep(affine$scale, each = nrow(x)))
  structure(result, normParams = params)
}

normalizeData <- function(x, type = "norm") {
  x <- unname(as.matrix(x))
  if (!is.numeric(x) && !is.logical(x)) fail("`x` must hold numbers")
  each <- function(how) apply(x, 2, how, na.rm = TRUE)
  params <- if (is.list(type)) type else switch(
    as_choice(type, "type", c("0_1", "center", "norm")),
    list(colMaxima = each(max), colMinima = each(min), type = type),
    list(colMeans = each(mean), type = type),
    list(colMeans = each(mean), colSds = each(stats::sd), type = type)
  )
  by_column(x, params, function(x, shift, scale) (x - shift) / scale)
}

denormalizeData <- function(x, normParams) {
  by_column(x, normParams, function(x, shift, scale) x * scale + shift)
}

getNormParameters <- function(x) attr(x, "normParams")

splitForTrainingAndTest <- function(x, y, ratio = 0.15) {
  x <- as.matrix(x)
  y <- as.matrix(y)
  if (nrow(x) != nrow(y)) fail("`x` has ", nrow(x), " rows, but `y` has ", nrow(y))
  is_learned <- seq_len(nrow(x)) <= nrow(x) * (1 - ratio)
  list(inputsTrain = x[is_learned, ], targetsTrain = y[is_learned, ],
       inputsTest = x[!is_learned, ], targetsTest = y[!is_learned, ])
}

normTrainingAndTestSet <- function(x, dontNormTargets = TRUE, type = "norm") {
  for (part in c("inputs", if (!dontNormTargets) "targets")) {
    learned <- x[[paste0(part, "Train")]] <- normalizeData(x[[paste0(part, "Train")]], type)
    x[[paste0(part, "Test")]] <- normalizeData(x[[paste0(part, "Test")]],
                                               getNormParameters(learned))
  }
  x
}

vectorToActMap <- function(v, nrow = 0, ncol = 0) {
  if (!nrow && !ncol) fail("give `nrow` or `ncol`")
  matrix(v, if (nrow) nrow else length(v) / ncol, byrow = TRUE)
}

matrixToActMapList <- function(m, nrow = 0, ncol = 0) {
  maps <- lapply(seq_len(base::nrow(m)), function(row) vectorToActMap(m[row, ], nrow, ncol))
  stats::setNames(maps, rownames(m))
}

inputColumns <- function(patterns) grep("^in", colnames(patterns))

outputColumns <- function(patterns) grep("^out", colnames(patterns))

readPatFile <- function(filename) {
  found <- .Call(C_read_patterns, filename)
  is_target <- found[[2]]
  cells <- matrix(found[[1]], ncol = length(is_target))
  dimnames(cells) <- list(paste0("pattern", seq_len(nrow(cells))),
                          c(sprintf("in%d", seq_len(sum(!is_target))),
                            sprintf("out%d", seq_len(sum(is_target)))))
  cells
}

savePatFile <- function(inputs, targets, filename) {
  columns <- function(x, name) as_frame(unname(as_patterns(x, name)), name)
  table <- open_table(columns(inputs, "inputs"), if (!is.null(targets)) columns(targets, "targets"))
  on.exit(close_handle(table))
  invisible(suppressWarnings(.Call(C_write_patterns, table, filename)))
}

readResFile <- function(filename) {
  outputs <- t(.Call(C_read_results, filename))
  rownames(outputs) <- paste0("#", seq_len(nrow(outputs)), ".1")
  if (ncol(outputs) == 1) outputs[, 1] else outputs
}

setSnnsRSeedValue <- function(seed) set.seed(if (seed != 0) seed)
