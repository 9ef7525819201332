# The main job in the installed R package.
library(plexa)

model <- plexa(species ~ ., read.csv("penguins.csv"))
saveRDS(model, "model.rds")
new <- read.csv("penguins-held-out.csv")
stopifnot(mean(predict(readRDS("model.rds"), new) == new$species) >= 0.9)

set.seed(1)
net <- mlp(normalizeData(iris[1:4]), decodeClassLabels(iris$Species))
stopifnot(mean(encodeClassLabels(fitted(net)) == as.integer(iris$Species)) >= 0.9)
