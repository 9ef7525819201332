# Times SNNS's kernel through RSNNS's low-level calls, and prints the seconds of a pass and an
# answer.
#
#     Rscript prototypes.R FILE ROWS WIDTH art1 CATEGORIES VIGILANCE
#     Rscript prototypes.R FILE ROWS WIDTH rbf CENTRES BIAS LEAST_SECONDS
suppressPackageStartupMessages(library(RSNNS))
arguments <- commandArgs(trailingOnly = TRUE)
number <- as.numeric(arguments[-c(1, 4)])
width <- number[2]
units <- number[3]
rows <- matrix(readBin(arguments[1], "double", number[1] * width, size = 4), ncol = width,
               byrow = TRUE)
snns <- SnnsRObjectFactory()
now <- function() proc.time()[["elapsed"]]
take <- function(patterns) {
  snns$setCurrPatSet(patterns$set_no)
  snns$shufflePatterns(FALSE)
  snns$DefTrainSubPat()
}
learn <- function(parameters) {
  result <- snns$learnAllPatterns(parameters)
  stopifnot(result[[1]] == 0)
  if (length(result) > 1) result[[2]]
}

if (arguments[4] == "art1") {
  stopifnot(snns$art1_createNet(width, 28, units, 28)$err == 0)
  snns$setLearnFunc("ART1")
  snns$setUpdateFunc("ART1_Stable")
  take(snns$createPatSet(rows))
  snns$initializeNet(c(1, 1, 0, 0, 0), "ART1_Weights")
  start <- now()
  learn(c(number[4], 0, 0, 0, 0))
  seconds <- now() - start
  top_down <- snns$getWeightMatrix(2 * width + units + 1:units, width + 1:width)
  cat("\n", seconds, sum(rowSums(top_down) < width), "\n")
} else {
  snns$createNet(c(width, units, 1), fullyConnectedFeedForward = TRUE)
  snns$setTTypeUnitsActFunc("UNIT_HIDDEN", "Act_RBF_Gaussian")
  snns$setTTypeUnitsActFunc("UNIT_OUTPUT", "Act_IdentityPlusBias")
  snns$initializeNet(c(0, 0, 0, 0, 0), "Randomize_Weights")
  for (j in 1:units) {
    snns$setUnitBias(width + j, number[4])
    snns$setCurrentUnit(width + j)
    for (i in 1:width) if (snns$isConnected(i)) snns$setLinkWeight(rows[j, i])
  }
  take(snns$createPatSet(rows, rows[, 1, drop = FALSE]^2))
  snns$setLearnFunc("RadialBasisLearning")
  rates <- c(1e-5, 1e-7, 1e-5, 0, 0.8)
  first <- learn(rates)
  start <- now()
  passes <- 0
  while ((elapsed <- now() - start) < number[5]) {
    last <- learn(rates)
    passes <- passes + 1
  }
  cat("\n", elapsed / passes, first, last, "\n")
}
