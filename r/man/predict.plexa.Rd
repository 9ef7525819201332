\name{predict.plexa}
\alias{predict.plexa}
\alias{plexa_scores}
\alias{plexa_importances}
\title{Predictions, Scores and Importances}
\description{
Columns are found by name. An importance is the rise in loss when a column is shuffled.
}
\usage{
\method{predict}{plexa}(object, newdata, type = c("response", "class", "prob"),
  interval = c("none", "prediction"), level = 0.9,
  threads = getOption("plexa.threads"), ...)
plexa_scores(model, data, y = NULL, threads = getOption("plexa.threads"))
plexa_importances(model, data, y = NULL, threads = getOption("plexa.threads"))
}
\arguments{
\item{object}{a model.}
\item{newdata}{the rows to predict.}
\item{type}{\code{"prob"} for the probabilities of the classes.}
\item{interval}{\code{"prediction"} for a regression's bounds.}
\item{level}{the share of new rows that they hold.}
\item{threads}{how many threads; by default one for each core. It never changes the result.}
\item{...}{not used.}
\item{model}{a model.}
\item{data}{a data frame.}
\item{y}{the targets, unless the data has them.}
}
\value{
\code{predict} gives a factor or numbers, with a column for each of several targets; or a matrix
of probabilities; or one of \code{fit}, \code{lwr} and \code{upr}. The others give named vectors.
}
\examples{
model <- plexa(Ozone ~ ., airquality[!is.na(airquality$Ozone), ], threads = 2)
predict(model, airquality[1:5, ], interval = "prediction")
}
