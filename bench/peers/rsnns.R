# Times SNNS's kernel, through RSNNS's low-level calls: one call an epoch. The caller is native.py.
#
#     Rscript rsnns.R online|rprop INPUTS HIDDEN OUTPUTS COUNT RATE LEAST_SECONDS
#
# It reads the files "net" and "patterns", and writes "result" as fann.c does.
source("open_net.R")
arguments <- commandArgs(trailingOnly = TRUE)
rprop <- arguments[1] == "rprop"
number <- setNames(as.list(as.numeric(arguments[-1])),
                   c("inputs", "hidden", "outputs", "count", "rate", "least_seconds"))

snns <- open_net(if (rprop) "Rprop" else "Std_Backpropagation", read_patterns(number))
parameters <- c(number$rate, if (rprop) 1 else 0, 0, 0, 0)
epoch <- function() stopifnot(snns$learnAllPatterns(parameters)[[1]] == 0)

epoch()
start <- proc.time()[["elapsed"]]
passes <- 0
while ((elapsed <- proc.time()[["elapsed"]] - start) < number$least_seconds) {
  epoch()
  passes <- passes + 1
}
outputs <- snns$predictCurrPatSet("output", c(0))
writeBin(c(elapsed / passes, t(outputs)), "result", size = 4)
