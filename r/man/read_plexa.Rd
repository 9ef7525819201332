\name{read_plexa}
\alias{read_plexa}
\alias{write_plexa}
\title{Model Files}
\description{
The files of the command \command{plexa} and of the Python package. They hold no formula.
}
\usage{
read_plexa(file)
write_plexa(model, file, format = NULL)
}
\arguments{
\item{file}{a file's name.}
\item{model}{a model.}
\item{format}{\code{"plexa"}, \code{"c"}, \code{"snns"}, \code{"fann"} or \code{"dot"}; by
default the extension tells it.}
}
\value{
The model, or the file's name.
}
\examples{
file <- write_plexa(plexa(mpg ~ ., mtcars, threads = 2), tempfile())
predict(read_plexa(file), mtcars[1:3, ])
}
