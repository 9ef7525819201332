/** A net's wiring, with a place on the drawing for each unit. */
import { upTo } from "./dom.js";

export const ROLES = ["hidden", "input", "output", "dual", "constant"];
export const [HIDDEN, INPUT, OUTPUT, DUAL] = [0, 1, 2, 3];
const MOST_IN_COLUMN = 20;
const BLOCK_SIDE = 13;

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{units: number[], across: number, cell: number, x: number, y: number, width: number,
 *   height: number}} Block A large layer, drawn as a heat map.
 */

/**
 * The width of the picture that is nearest to a square.
 * @param {number} count
 */
export const squareWidth = (count) => Math.ceil(Math.sqrt(count));

/**
 * The width of a grid that the points fill row by row; else 0.
 * @param {Point[]} points
 */
function gridWidth(points) {
  const width = points.findIndex(({ y }) => y !== points[0].y);
  const isGrid = width > 1 && points.length % width === 0 && points.length > 8 &&
    points.every(({ x, y }, i) => x === points[i % width].x && y === points[i - (i % width)].y && (!(i % width) || x > points[i - 1].x));
  return isGrid ? width : 0;
}

/**
 * Columns are a picture if their names give rows and columns, or if they only count a large square.
 * @param {string[]} names
 */
function widthByNames(names) {
  const cells = names.map((name) => /^r(\d+)_?c(\d+)$/i.exec(name));
  if (cells.every(Boolean)) return gridWidth(cells.map((found) => ({ x: Number(found?.[2]), y: Number(found?.[1]) })));
  const side = Math.sqrt(names.length);
  return side >= 8 && Number.isInteger(side) && names.every((name) => /^(column|input|in|pixel|px)_?\d+$/i.test(name)) ? side : 0;
}

/** @param {number[]} keys @returns {number[][]} the numbers of those with the same key, by rising key */
function groups(keys) {
  /** @type {Map<number, number[]>} */
  const found = new Map([...new Set(keys)].sort((a, b) => a - b).map((key) => [key, []]));
  keys.forEach((key, u) => /** @type {number[]} */ (found.get(key)).push(u));
  return [...found.values()];
}

export class Graph {
  /** @param {import("./types.js").Wiring} wiring @param {number} [inputWidth] @param {string[]} columnsWithGaps */
  constructor(wiring, inputWidth, columnsWithGaps = []) {
    this.units = wiring.units;
    this.links = wiring.links;
    this.linkCount = wiring.links.length / 3;
    this.inputColumns = wiring.inputs;
    this.targetColumns = wiring.targets;
    this.answerColumns = wiring.answers;
    this.undrawn = wiring.undrawn;
    this.inputs = this.withRole(INPUT, DUAL);
    this.outputs = this.withRole(OUTPUT, DUAL);
    /** 0 unless the inputs are known to be a picture. */
    this.pictureWidth = inputWidth || gridWidth(this.inputs.map((u) => this.units[u])) || widthByNames(wiring.inputs.map(({ name }) => name));
    this.inputWidth = this.pictureWidth || squareWidth(this.inputs.length);
    this.depths = this.measureDepths();
    this.names = this.nameUnits(columnsWithGaps);
    const columns = this.columnsToSpread();
    /** Whether `places` are ours, and not yet the units' own. */
    this.isSpread = Boolean(columns);
    /** @type {Point[]} On the editor's grid. */
    this.places = columns ? this.spread(columns) : this.units.map(({ x, y }) => ({ x, y }));
    /** @type {Point[]} Where each is drawn, which differs within a block. */
    this.points = this.places.slice();
    /** @type {(Block | undefined)[]} */
    this.blockOf = [];
    this.blocks = groups(this.places.map((place) => place.x))
      .filter((column) => column.length > MOST_IN_COLUMN && !this.liesInGrid(column))
      .map((column) => this.collapse(column));
    const taken = new Set(this.places.map(({ x, y }) => `${x} ${y}`));
    const isCrowded = this.places.some(({ x, y }) => taken.has(`${x + 1} ${y}`) || taken.has(`${x} ${y + 1}`));
    this.radius = isCrowded ? 0.42 : 0.7;
  }

  /** @param {number} link */
  source(link) { return this.links[3 * link]; }
  /** @param {number} link */
  target(link) { return this.links[3 * link + 1]; }
  /** @param {number} link */
  isFrozen(link) { return this.links[3 * link + 2] > 0; }
  /** @param {number[]} roles */
  withRole(...roles) { return upTo(this.units.length).filter((u) => roles.includes(this.units[u].role)); }
  /** @param {number} u */
  label(u) { return this.names[u] || `unit ${u + 1}`; }

  /** @param {(source: number, target: number) => boolean} test */
  linksWhere(test) {
    const found = [];
    for (let i = 0; i < this.linkCount; i++) if (test(this.source(i), this.target(i))) found.push(i);
    return found;
  }

  /** The longest way from an input. Units on a cycle count the links that reach it. */
  measureDepths() {
    const depths = this.units.map((unit) => (unit.role === INPUT || unit.role === DUAL ? 0 : 1));
    const waiting = this.units.map(() => 0);
    const readers = this.units.map(() => /** @type {number[]} */ ([]));
    for (let i = 0; i < this.linkCount; i++) {
      if (!depths[this.target(i)]) continue;
      readers[this.source(i)].push(this.target(i));
      waiting[this.target(i)]++;
    }
    const ready = upTo(this.units.length).filter((u) => !waiting[u]);
    const result = depths.map(Number);
    for (const u of ready) {
      for (const reader of readers[u]) {
        result[reader] = Math.max(result[reader], result[u] + 1);
        if (!--waiting[reader]) ready.push(reader);
      }
    }
    return result;
  }

  /**
   * A unit without a name of its own takes its column's, where units and columns pair off.
   * @param {string[]} columnsWithGaps each has one more unit, which marks a missing value
   */
  nameUnits(columnsWithGaps) {
    const names = this.units.map((unit) => unit.name || "");
    const inputs = [...this.inputColumns].sort((a, b) => a.first - b.first).flatMap(({ name, labels, width }) => {
      const own = (labels ? labels.map((label) => `${name}: ${label}`) : [name]).concat(columnsWithGaps.includes(name) ? ["(missing)"] : []);
      return own.length === width ? own : Array(width).fill(name);
    });
    const targets = this.targetColumns.flatMap(({ name, labels }) => labels || [name]);
    if (inputs.length === this.inputs.length) this.inputs.forEach((u, i) => (names[u] = names[u] || inputs[i]));
    if (targets.length === this.outputs.length) this.outputs.forEach((u, i) => (names[u] = names[u] || targets[i]));
    return names;
  }

  /** The layers of a net that comes from a builder, or whose units lie on each other; else null. */
  columnsToSpread() {
    const { units } = this;
    const columns = groups(units.map((unit) => unit.x));
    const isLayered = columns.length > 1 && columns.every((column, x) => column.every((u, y) =>
      units[u].x === x && units[u].y === y && (units[u].role === INPUT) === (x === 0)));
    if (isLayered) return columns;
    const distinct = new Set(units.map(({ x, y, z }) => `${x} ${y} ${z}`)).size;
    return units.length - distinct > units.length / 4 ? groups(this.depths) : null;
  }

  /** @param {number[][]} columns */
  spread(columns) {
    const heights = columns.map(({ length }) => (length > MOST_IN_COLUMN ? BLOCK_SIDE : 2 * length));
    const hasBlocks = columns.some(({ length }) => length > MOST_IN_COLUMN);
    const gap = Math.max(hasBlocks ? BLOCK_SIDE + 3 : 6, Math.round((1.6 * Math.max(...heights)) / Math.max(columns.length - 1, 1)));
    /** @type {Point[]} */
    const places = [];
    columns.forEach((column, x) => column.forEach((u, y) => (places[u] = { x: gap * x, y: 2 * y + 1 - column.length })));
    return places;
  }

  /**
   * Whether a column has another right beside it, as in a map.
   * @param {number[]} column
   */
  liesInGrid(column) {
    const { x } = this.places[column[0]];
    return this.places.some((place) => Math.abs(place.x - x) === 1);
  }

  /** @param {number[]} units @returns {Block} */
  collapse(units) {
    const isPicture = units.length === this.inputs.length && units[0] === this.inputs[0];
    const across = isPicture ? this.inputWidth : Math.ceil(Math.sqrt(units.length / 2));
    const down = Math.ceil(units.length / across);
    const cell = Math.min(BLOCK_SIDE / Math.max(across, down), 1.6);
    const middle = units.reduce((sum, u) => sum + this.places[u].y, 0) / units.length;
    const [width, height] = [across * cell, down * cell];
    const block = { units, across, cell, width, height, x: this.places[units[0]].x - width / 2, y: middle - height / 2 };
    units.forEach((u, i) => {
      this.points[u] = { x: block.x + cell * ((i % across) + 0.5), y: block.y + cell * (Math.floor(i / across) + 0.5) };
      this.blockOf[u] = block;
    });
    return block;
  }
}
