# For rsnns.R and sequences.R: the files "patterns" and "net", as native.py writes them.
suppressPackageStartupMessages(library(RSNNS))

read_patterns <- function(number) {
  patterns <- file("patterns", "rb")
  on.exit(close(patterns))
  read_rows <- function(width) {
    matrix(readBin(patterns, "double", number$count * width, size = 4), ncol = width, byrow = TRUE)
  }
  list(inputs = read_rows(number$inputs), targets = read_rows(number$outputs))
}

open_net <- function(rule, patterns) {
  snns <- SnnsRObjectFactory()
  stopifnot(snns$loadNet("net")$err == 0)
  snns$setLearnFunc(rule)
  snns$setCurrPatSet(snns$createPatSet(patterns$inputs, patterns$targets)$set_no)
  snns$shufflePatterns(FALSE)
  snns$DefTrainSubPat()
  snns
}
