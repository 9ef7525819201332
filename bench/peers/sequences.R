# Times SNNS's kernel through RSNNS's low-level calls. The caller is rsnns_sequences.py.
#
#     Rscript sequences.R JE_BP|TimeDelayBackprop|CC COUNT INPUTS OUTPUTS RATE LEAST_SECONDS
#
# It reads the files "net" and "patterns", and writes the seconds and the answer to "result".
source("open_net.R")
arguments <- commandArgs(trailingOnly = TRUE)
rule <- arguments[1]
number <- setNames(as.list(as.numeric(arguments[-1])),
                   c("count", "inputs", "outputs", "rate", "least_seconds"))
patterns <- read_patterns(number)

epoch <- function(snns, parameters) {
  result <- snns$learnAllPatterns(parameters)
  stopifnot(result[[1]] == 0)
  result[[2]]
}

now <- function() as.numeric(Sys.time())

time_epochs <- function() {
  snns <- open_net(rule, patterns)
  parameters <- c(number$rate, 0, 0, 0, 0)
  first <- epoch(snns, parameters)
  start <- now()
  passes <- 0
  while ((elapsed <- now() - start) < number$least_seconds) {
    last <- epoch(snns, parameters)
    passes <- passes + 1
  }
  c(elapsed / passes, first, last)
}

# Quickprop inside, or Rprop if RATE is 0; the default cascade settings; cached activations.
grow <- function(seed) {
  set.seed(seed)
  snns <- open_net(rule, patterns)
  snns$initializeNet(c(-1, 1), "CC_Weights")
  inner <- if (number$rate > 0) c(number$rate, 2, 1e-4, 7e-4, 2, 0, 0.2, 2) else
    c(0.5, 1.2, 0, 0.5, 1.2, 0, 0.2, 3)
  parameters <- c(inner, 0, 0.04, 25, 200, 8, 1, 0.01, 50, 200, rep(0, 10), 1)
  seconds <- 0
  for (units in 1:40) {
    start <- now()
    epoch(snns, parameters)
    if (snns$getNoOfUnits() < 4 + units) break
    seconds <- seconds + now() - start
  }
  c(seconds, max(abs(snns$predictCurrPatSet("output", c(0)) - patterns$targets)))
}

if (rule == "CC") {
  runs <- sapply(1:5, grow)
  writeBin(c(median(runs[1, ]), runs[2, ]), "result", size = 4)
} else {
  writeBin(time_epochs(), "result", size = 4)
}
