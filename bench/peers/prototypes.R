# Times R's kohonen, or SNNS's kernel through RSNNS's low-level calls, and prints the seconds of a
# pass and an answer.
#
#     Rscript prototypes.R FILE ROWS WIDTH som online|batch
#     Rscript prototypes.R FILE ROWS WIDTH rbf CENTRES BIAS LEAST_SECONDS
arguments <- commandArgs(trailingOnly = TRUE)
width <- as.numeric(arguments[3])
rows <- matrix(readBin(arguments[1], "double", as.numeric(arguments[2]) * width, size = 4),
               ncol = width, byrow = TRUE)
now <- function() proc.time()[["elapsed"]]

# One more epoch, so that the set-up is left out.
time_map <- function(mode) {
  seconds <- sapply(1:2, function(epochs) {
    start <- now()
    map <- kohonen::som(rows, kohonen::somgrid(20, 20), rlen = epochs, radius = c(3, 1),
                        mode = mode, dist.fcts = "euclidean", normalizeDataLayers = FALSE)
    c(now() - start, mean(map$distances))
  })
  c(seconds[1, 2] - seconds[1, 1], seconds[2, 2])
}

time_rbf <- function(units, bias, least_seconds) {
  suppressPackageStartupMessages(library(RSNNS))
  snns <- RSNNS::SnnsRObjectFactory()
  learn <- function() {
    result <- snns$learnAllPatterns(c(1e-5, 1e-7, 1e-5, 0, 0.8))
    stopifnot(result[[1]] == 0)
    result[[2]]
  }
  snns$createNet(c(width, units, 1), fullyConnectedFeedForward = TRUE)
  snns$setTTypeUnitsActFunc("UNIT_HIDDEN", "Act_RBF_Gaussian")
  snns$setTTypeUnitsActFunc("UNIT_OUTPUT", "Act_IdentityPlusBias")
  snns$initializeNet(c(0, 0, 0, 0, 0), "Randomize_Weights")
  for (j in 1:units) {
    snns$setUnitBias(width + j, bias)
    snns$setCurrentUnit(width + j)
    for (i in 1:width) if (snns$isConnected(i)) snns$setLinkWeight(rows[j, i])
  }
  snns$setCurrPatSet(snns$createPatSet(rows, rows[, 1, drop = FALSE]^2)$set_no)
  snns$shufflePatterns(FALSE)
  snns$DefTrainSubPat()
  snns$setLearnFunc("RadialBasisLearning")
  first <- learn()
  start <- now()
  passes <- 0
  while ((elapsed <- now() - start) < least_seconds) {
    last <- learn()
    passes <- passes + 1
  }
  c(elapsed / passes, first, last)
}

result <- if (arguments[4] == "som") {
  time_map(arguments[5])
} else {
  do.call(time_rbf, as.list(as.numeric(arguments[5:7])))
}
cat("\n", result, "\n")
