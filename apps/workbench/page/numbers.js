/** Numbers and scores, as people read them. */

/**
 * Four digits, but every digit of a large whole part. Years get no comma.
 * @param {?number | undefined} value
 */
export function amount(value, digits = 4) {
  if (typeof value !== "number" || !isFinite(value)) return "–";
  const size = Math.abs(value);
  const text = size && (size < 1e-4 || size >= 1e13) ? value.toExponential(2)
    : value.toLocaleString("en", { useGrouping: size >= 1e4, ...(size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits }) });
  return text.replace("-", "−");
}

/** @param {?number | undefined} share */
export const percent = (share) => (typeof share === "number" && isFinite(share) ? `${(100 * share).toFixed(1)}%` : "–");

/**
 * As flash is counted: a kB is 1024 bytes.
 * @param {number} count
 */
export const bytes = (count) => (count < 1024 ? `${count} bytes` : count < 2 ** 20 ? `${amount(count / 1024, 3)} kB` : `${amount(count / 2 ** 20, 3)} MB`);

/** @param {number} seconds since 1970 */
export const isoTime = (seconds) => (Math.abs(seconds) < 2e11 ? new Date(1000 * seconds).toISOString().slice(0, 16).replace("T", " ").replace(" 00:00", "") : amount(seconds));

/**
 * Each score's name, and what it means.
 * @type {Record<string, string[]>}
 */
const METRICS = {
  accuracy: ["Accuracy", "rows predicted rightly"],
  balanced_accuracy: ["Balanced accuracy", "the same, with all classes counting alike"],
  log_loss: ["Log loss", "error of the probabilities; lower is better"],
  auc: ["AUC", "how well rows are ranked; 0.5 is a guess"],
  average_precision: ["Average precision", "of the second class, or the mean over more"],
  brier: ["Brier score", "squared error of the probabilities"],
  rmse: ["RMSE", "root mean squared error"],
  mae: ["MAE", "mean absolute error"],
  max_error: ["Largest error", ""],
  r2: ["R²", "share of the variance explained"],
  smape: ["sMAPE", "mean error in percent"],
  mase: ["MASE", "error over that of a naive step"],
  f1: ["F1", ""],
};

/** @param {string} name */
export const metricName = (name) => (name in METRICS ? METRICS[name][0] : name.charAt(0).toUpperCase() + name.slice(1).replace(/_/g, " "));
/** @param {string} name */
export const metricHelp = (name) => (name in METRICS ? METRICS[name][1] : "");
/** @param {string} name @param {?number | undefined} value */
export const score = (name, value) => (/accuracy|^recall|^precision/.test(name) ? percent(value) : amount(value));
