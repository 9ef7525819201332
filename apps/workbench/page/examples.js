/** The examples: their rows, how each starts, and what to try. */
import { upTo } from "./dom.js";

/**
 * @typedef {object} Example
 * @property {string} title
 * @property {string} summary
 * @property {string} task
 * @property {string} sight
 * @property {string} file
 * @property {() => (string | Promise<string>)} table
 * @property {import("./types.js").Setup} setup
 * @property {import("./types.js").Learning} learning
 */

/**
 * Letters of 5 × 7; each digit, in base 32, is a row of five bits.
 * @type {Record<string, string>}
 */
const FONT = {
  A: "ehhvhhh", B: "uhhuhhu", C: "ehggghe", D: "uhhhhhu", E: "vgguggv", F: "vgguggg", G: "ehgnhhe",
  H: "hhhvhhh", I: "e44444e", J: "72222ic", L: "ggggggv", P: "uhhuggg", X: "hha4ahh",
};

/** @param {string} letter */
export const glyph = (letter, scale = 1) => upTo(35 * scale * scale).map((i) =>
  (parseInt(FONT[letter][Math.floor(i / (5 * scale * scale))], 32) >> (4 - Math.floor((i % (5 * scale)) / scale))) & 1);

/**
 * Park and Miller's generator, so that an example is the same each time.
 * @param {number} seed
 */
export const generator = (seed) => () => (seed = (seed * 48271) % 2147483647) / 2147483647;

/** @param {number} width @param {number} height */
export const pixelNames = (width, height) => upTo(width * height).map((i) => `r${Math.floor(i / width) + 1}c${(i % width) + 1}`);

/** @param {import("./types.js").Cell[][]} rows */
export const toCsv = (rows) => rows.map((cells) => `${cells.map((cell) =>
  (typeof cell === "string" ? `"${cell.replace(/"/g, '""')}"` : cell === null ? "NA" : cell))}\n`).join("");

/** @param {() => number} random */
export function bars(random) {
  const isOn = upTo(16).map(() => random() < 0.14);
  return upTo(64).map((i) => Number(isOn[i % 8] || isOn[8 + Math.floor(i / 8)]));
}

/** @param {string} letter */
function squareGlyph(letter) {
  const bits = glyph(letter, 2);
  return upTo(14).flatMap((y) => [0, 0, ...bits.slice(10 * y, 10 * y + 10), 0, 0]);
}

function noisyLetters() {
  const random = generator(20250);
  return toCsv([[...pixelNames(5, 7), "letter"], ...upTo(300).map((i) => {
    const letter = "ABCDEFGHIJ"[i % 10];
    return [...glyph(letter).map((bit) => (i >= 10 && random() < 0.1 ? 1 - bit : bit)), letter];
  })]);
}

/** @param {string} name */
const shipped = (name) => async () => (await fetch(`/examples/${name}`)).text();
const xor = () => "a,b,xor\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n";

/** @type {Example[]} */
export const EXAMPLES = [{
  title: "XOR",
  summary: "Four points that no straight line can separate.",
  task: "Train. Then delete hidden units until it fails, or press Walk to follow one row through the net.",
  sight: "a plateau in the loss, and its fall as the regions fold into a band.",
  file: "xor.csv", table: xor,
  setup: { kind: "net", target: "xor", hidden: [4], activation: "tanh" },
  learning: { rule: "momentum", settings: { rate: 0.5, "flat-spot": 0.1 }, epochs: 400, pace: 100 },
}, {
  title: "Two spirals",
  summary: "A hard boundary, found bit by bit.",
  task: "Train, and change the learning rate or copy some units while it runs. Then set Kind to cascade, which grows its own net.",
  sight: "the regions winding up, one turn after another.",
  file: "spirals.csv", table: shipped("spirals.csv"),
  setup: { kind: "mlp", target: "arm", hidden: [16, 16, 12], activation: "tanh", seed: 1 },
  learning: { settings: { rate: 0.005 }, epochs: 2000, pace: 300 },
}, {
  title: "Letters",
  summary: "Read ten letters through noise.",
  task: "Train, then page through the rows, or draw on one and watch the outputs change.",
  sight: "the validation loss rising above the training loss, and which letters get confused.",
  file: "letters.csv", table: noisyLetters,
  setup: { kind: "mlp", target: "letter", hidden: [9], activation: "tanh", unscaled: true, width: 5 },
  learning: { settings: { rate: 0.005 }, validation: 0.25, epochs: 200, pace: 30 },
}, {
  title: "Penguins",
  summary: "A real table, with categories and missing values.",
  task: "Train, then pick other axes for the regions, or another Target. Download gives the net as C.",
  sight: "which two measurements are enough to tell the species apart.",
  file: "penguins.csv", table: shipped("penguins.csv"),
  setup: { kind: "mlp", target: "species", hidden: [8] },
  learning: { validation: 0.2, epochs: 200, pace: 30 },
}, {
  title: "Kohonen map",
  summary: "A sheet of units lays itself over the data.",
  task: "Train. Then change the map's size, or its radius. The species only labels the units.",
  sight: "ridges in the U-matrix: the borders between the species.",
  file: "penguins.csv", table: shipped("penguins.csv"),
  setup: { kind: "som", target: "species", settings: { width: 14, height: 10, grid: 1, init: 1 } },
  learning: { epochs: 60, pace: 10 },
}, {
  title: "Hopfield memory",
  summary: "Mend a damaged picture by falling downhill.",
  task: "Train to store five letters. Then add noise to the cue, or draw on it. Compare the storage hebb.",
  sight: "the energy, which never rises, and false memories when the cue is poor.",
  file: "memories.csv",
  table: () => toCsv([pixelNames(14, 14), ...[..."PLEXA"].map(squareGlyph)]),
  setup: { kind: "hopfield", width: 14 },
  learning: {},
}, {
  title: "Boltzmann machine",
  summary: "An RBM finds the parts of pictures, unaided.",
  task: "Train on pictures of crossed bars. There are 16 bars; see how the loss rises with fewer hidden units than that.",
  sight: "filters that turn from noise into stripes: each unit stands for a few bars.",
  file: "bars.csv",
  table: () => {
    const random = generator(77777);
    return toCsv([pixelNames(8, 8), ...upTo(1000).map(() => bars(random))]);
  },
  setup: { kind: "rbm", hidden: [24], width: 8, settings: { chains: 0, rate: 0.1, decay: 0.01 } },
  learning: { epochs: 200, pace: 30 },
}, {
  title: "Build by hand",
  summary: "An empty sheet, and the rows of XOR.",
  task: "Place two inputs, three hidden units and an output. With Link, click a source and then a target. Then Train.",
  sight: "the regions, which appear once the net fits the data.",
  file: "xor.csv", table: xor,
  setup: { kind: "net", target: "xor", blank: true },
  learning: { rule: "momentum", settings: { rate: 0.5, "flat-spot": 0.1 }, epochs: 1000, pace: 300 },
}];
