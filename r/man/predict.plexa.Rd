\name{predict.plexa}
\alias{predict.plexa}
\alias{plexa_scores}
\alias{plexa_importances}
\title{Predictions, Forecasts, Scores and Importances}
\description{
Columns are found by name. A permutation importance is the rise in loss when a column is shuffled.
}
\usage{
\method{predict}{plexa}(object, newdata, type = c("response", "class", "prob"),
  interval = c("none", "prediction"), level = 0.9, steps = NULL, since = NULL,
  threads = getOption("plexa.threads"), ...)
plexa_scores(model, data, y = NULL, since = NULL, threads = getOption("plexa.threads"))
plexa_importances(model, data, y = NULL, threads = getOption("plexa.threads"))
}
\arguments{
\item{object}{a model.}
\item{newdata}{the rows to predict, or the series to continue.}
\item{type}{\code{"prob"} for the probabilities of the classes.}
\item{interval}{\code{"prediction"} for a regression's bounds.}
\item{level}{their coverage: the fraction of new rows that they hold.}
\item{steps}{how many rows to forecast past the end of each series; by default the horizon. A
recurrent net predicts for each row unless \code{steps} or \code{since} is given.}
\item{since}{a date from which to forecast, or to score forecasts. Without dates it is a row number.}
\item{threads}{how many threads; by default one for each core. It never changes the result.}
\item{...}{not used.}
\item{model}{a model.}
\item{data}{a data frame.}
\item{y}{the targets, unless the data has them.}
}
\value{
\code{predict} gives a factor or numbers, with a column for each of several targets; or a matrix
of probabilities; or one of \code{fit}, \code{lwr} and \code{upr}. A forecast is a data frame
with the series, the \code{step}, the date and the targets, and with an interval \code{lower_} and
\code{upper_} columns. The others give named vectors.
}
\examples{
model <- plexa(Ozone ~ ., airquality[!is.na(airquality$Ozone), ], threads = 2)
predict(model, airquality[1:5, ], interval = "prediction")
}
