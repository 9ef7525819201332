# A script for RSNNS's high-level functions. test_rsnns.R runs it under plexa, and compares its
# results with rsnns_results.R, which RSNNS 0.4-17 gave:
#
#   Rscript -e 'library(RSNNS); dput(source("rsnns_script.R")$value, "rsnns_results.R")'

rows <- c(1:8, 51:58, 101:108)[c(matrix(1:24, 3, byrow = TRUE))]
set <- splitForTrainingAndTest(iris[rows, 1:4], decodeClassLabels(iris[rows, 5]), ratio = 0.25)
set <- normTrainingAndTestSet(set)
x <- set$inputsTrain
y <- set$targetsTrain
bits <- 1 * (cbind(x, -x)[1:9, 1:6] > 0)
wave <- sin(1:21 / 2) / 2 + 0.5

unit <- function(rows) rows / sqrt(rowSums(rows^2))

results <- function(model, new = set$inputsTest) {
  force(model)
  fields <- model[names(model) != "snnsObject"]
  list(fields = fields, class = class(model)[1], predicted = predict(model, new))
}

with_net <- function(model, ...) {
  info <- extractNetInfo(model)
  units <- info$unitDefinitions[c("unitName", "unitBias", "type", "posX", "posY", "actFunc")]
  c(results(model, ...),
    list(units = units, weights = info$fullWeightMatrix, header = info$infoHeader))
}

learned_by <- function(name, parameters, ...) {
  mlp(x, y, size = 3, maxit = 6, learnFunc = name, learnFuncParams = parameters,
      ...)$IterativeFitError
}

cases <- alist(
  mlp = with_net(mlp(x, y, size = 2, maxit = 6, inputsTest = set$inputsTest,
                     targetsTest = set$targetsTest)),
  deep = results(mlp(x, y[, 1], c(3, 2), 5, linOut = TRUE, hiddenActFunc = "Act_TanH",
                     learnFuncParams = 0.05)),
  momentum = learned_by("BackpropMomentum", c(0.2, 0.5, 0.1, 0.05)),
  batch = learned_by("BackpropBatch", 2),
  chunk = learned_by("BackpropChunk", c(0.5, 0, 6)),
  decay = learned_by("BackpropWeightDecay", c(0.3, 0.001), shufflePatterns = FALSE),
  rprop = learned_by("Rprop", c(0.1, 1, 4)),
  quickprop = learned_by("Quickprop", c(0.1, 2, 0.0001, 0.1)),
  scg = learned_by("SCG", c(0, 0, 0, 0)),
  elman = with_net(elman(wave[1:20], wave[2:21], c(2, 1), 5, outContext = TRUE), cbind(wave[1:3])),
  jordan = with_net(jordan(wave[1:15], wave[2:16], 2, 5, learnFuncParams = 0.1, linOut = FALSE,
                           inputsTest = wave[16:20], targetsTest = wave[17:21]), cbind(wave[1:3])),
  rbf = with_net(rbf(x, y, 4, 5, initFuncParams = c(0, 1, 0, 0.3, 0),
                     learnFuncParams = c(0.01, 0, 0.01, 0.1, 0.8))),
  rbfDDA = results(rbfDDA(x, y, shufflePatterns = FALSE)),
  som = results(som(x[1:9, ], 3, 2, 4, calculateActMaps = TRUE, calculateSpanningTree = TRUE,
                    saveWinnersPerPattern = TRUE, targets = iris$Species[rows[1:9]])),
  assoz = results(assoz(bits, 3, 2, 3), bits[1:2, ]),
  # RSNNS's predict contradicts its own fitted values here.
  dlvq = results(dlvq(unit(x), max.col(y) %/% 2))$fields,
  art1 = results(art1(bits, 3, 2, 5, 3), bits[1:2, ]),
  art2 = results(art2(abs(x[1:9, ]), 4, 3), abs(x[1:2, ])),
  artmap = results(artmap(cbind(diag(3), 1 - diag(3), y[1:3, ]), 6, 3, 5, 3),
                   cbind(diag(3), 1 - diag(3), 0, 0, 0)),
  split = set,
  normalised = lapply(c("norm", "0_1", "center"), function(type) {
    normal <- normalizeData(cbind(c(1, 2, 4), 5), type)
    list(normal, denormalizeData(normal + 1, getNormParameters(normal))[, 1])
  }),
  classes = list(
    decodeClassLabels(c(u = "b", v = "a"), 0.9, 0.1), encodeClassLabels(x),
    analyzeClassification(c(a = 1, b = 2)),
    encodeClassLabels(x, "402040", 0.4, 0.6), encodeClassLabels(x, "WTA", 0.3, 0.5),
    toNumericClassLabels(iris$Species[rows]), confusionMatrix(y, x)
  ),
  maps = list(vectorToActMap(1:6, nrow = 2), matrixToActMapList(unname(bits[1:2, ]), nrow = 2)),
  patterns = {
    savePatFile(round(x[1:3, ], 3), y[1:3, ], file <- tempfile())
    patterns <- readPatFile(file)
    list(patterns, inputColumns(patterns), outputColumns(patterns))
  }
)

lapply(cases, function(case) {
  set.seed(1)
  rapply(list(eval(case)), signif, c("numeric", "matrix"), how = "replace", digits = 6)[[1]]
})
