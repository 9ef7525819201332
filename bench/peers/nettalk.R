# Loads SNNS's NETtalk example into SNNS's kernel, and trains it. The caller is native.py.
#
#     Rscript nettalk.R FOLDER EPOCHS RULE PARAMETER...
#
# It prints the seconds for loading, the seconds for one epoch, and the first and the last SSE.
suppressPackageStartupMessages(library(RSNNS))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
epochs <- as.integer(arguments[2])
parameters <- c(as.numeric(arguments[-(1:3)]), rep(0, 5))[1:5]
snns <- SnnsRObjectFactory()
now <- function() proc.time()[["elapsed"]]

start <- now()
stopifnot(snns$loadNet("nettalk.net")$err == 0, snns$loadNewPatterns("nettalk.pat")$err == 0)
invisible(c(snns$setLearnFunc(arguments[3]), snns$shufflePatterns(FALSE), snns$DefTrainSubPat()))
loaded <- now()
sse <- vapply(seq_len(epochs), function(epoch) snns$learnAllPatterns(parameters)[[2]], 0)
cat(loaded - start, (now() - loaded) / epochs, sse[1], sse[epochs], "\n")
