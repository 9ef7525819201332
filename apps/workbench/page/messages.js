/** The library's messages name the command's flags. Here they name the page's controls. */

/** @type {Record<string, string>} */
const CONTROLS = {
  target: "Target", ignore: "the role “Leave out”", keep: "the role “Input”", categorical: "the type “categories”",
  group: "the role “Group”", future: "the role “Known in advance”", sequence: "Series", date: "Date",
  missing: "Missing values", header: "Header", separator: "Separator", decimal: "Decimal mark", encoding: "Encoding",
  "date-order": "Date order", subpattern: "Subpattern", task: "Target holds", model: "Model", time: "Time limit",
  labels: "a file of labels on the command line", flash: "Flash budget", steps: "Steps ahead", hidden: "Hidden layers",
};

/** @type {Record<string, string>} */
const VALUES = { classification: "classes", regression: "amounts" };
const TAKE_VALUES = ["header", "separator", "decimal", "date-order", "task", "model", "set", "scaling", "activation", "validation"];
const VALUE = /^(yes|no|dmy|mdy|ymd|classification|regression|[,.]|[\w-]+=\S+|0|none|logistic|tabular|mlp|forecast|cascade)$/;

/** @param {string} flag @param {string} value */
function nameControl(flag, value) {
  if (flag === "set") return value ? `the option ${value.replace("=", ": ")}` : "the options";
  const name = CONTROLS[flag] || flag.charAt(0).toUpperCase() + flag.slice(1);
  return value ? `${name} “${VALUES[value] || value}”` : name;
}

/**
 * What stands in double quotes is the user's own text.
 * @param {string} message
 */
export const inPageTerms = (message) => message.replace(/"[^"]*"|(?<![^\s(])((?:say|give|name the column in) )?--([a-z][a-z-]*)(?: ([,.](?=[\s)]|$)|[^\s,;)]+))?/g,
  (all, verb, flag, next = "") => {
    if (!flag) return all;
    const isValue = TAKE_VALUES.includes(flag) && VALUE.test(next);
    return `${!verb ? "" : verb.startsWith("name") ? "give the column " : "choose "}${nameControl(flag, isValue ? next : "")}${next && !isValue ? ` ${next}` : ""}`;
  });

/**
 * Whether an option for reading could settle it.
 * @param {string} message
 */
export const isAboutReading = (message) => /--(header|separator|decimal|encoding|date-order|missing|subpattern)\b/.test(message);
