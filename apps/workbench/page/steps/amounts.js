/** Evaluating a regression: its predictions against the truth, and its residuals. */
import { drawAxes, drawGuide, spanOf } from "../chart.js";
import { Stage, colours, disc } from "../paint.js";
import { canEvaluate, evaluationRequest, nameRows, shownRows, shownScores, subject, subjects } from "./evaluated.js";

/** @param {string} id @param {string} title @param {boolean} isResidual @returns {import("../types.js").Card} */
function scatter(id, title, isResidual) {
  const stage = new Stage(title, draw);

  function draw() {
    const [pairs, rows] = [shownScores()?.pairs || [], shownScores()?.rows || 0];
    const name = subjects()[subject()];
    const points = pairs.map(([actual, predicted]) => [predicted, isResidual ? actual - predicted : actual]);
    const span = spanOf(isResidual ? points.map(([x]) => x) : pairs.flat());
    const frame = drawAxes(stage, { title: `predicted ${name}`, span },
      isResidual ? { title: "actual − predicted", span: spanOf([0, ...points.map(([, y]) => y)]) } : { title: `actual ${name}`, span },
      [[`${nameRows(shownRows())}${pairs.length < rows ? `, ${pairs.length} rows drawn` : ""}`, colours.positive]]);
    frame.pen.globalAlpha = points.length > 300 ? 0.4 : 0.8;
    for (const [x, y] of points) disc(frame.pen, frame.x(x), frame.y(y), points.length > 300 ? 2 : 3, colours.positive);
    frame.pen.globalAlpha = 1;
    drawGuide(frame, span.map((value) => [value, isResidual ? 0 : value]));
  }

  return { id, title, size: "half", content: [stage.element], suits: () => canEvaluate() && "pairs" in (shownScores() || {}), requests: evaluationRequest, draw };
}

export const amountCards = [scatter("predicted", "Actual against predicted", false), scatter("residuals", "Residuals", true)];
