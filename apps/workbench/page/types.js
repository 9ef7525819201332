/** What the server sends. Its C side is in state.c and the files of views. */

/**
 * @typedef {{name: string, fallback: ?number, help: ?string, words: ?string}} Parameter
 * @typedef {{name: string, snns_name: ?string, help: ?string, parameters: Parameter[]}} Entry
 * @typedef {Record<"rules"|"activations"|"output-functions"|"models"|"devices"|"updates", Entry[]>} Catalog
 * @typedef {Record<string, ?number>} Settings
 * @typedef {string | number | null} Cell
 */

/**
 * @typedef {object} Setup How the model is made.
 * @property {?string} [kind]
 * @property {"recipe" | "edited" | "file"} [origin]
 * @property {?string} [name]
 * @property {?string} [example]
 * @property {?string} [target]
 * @property {?number[]} [hidden]
 * @property {?string} [activation]
 * @property {number} [seed]
 * @property {Settings} [settings]
 * @property {boolean} [unscaled]
 * @property {boolean} [blank]
 * @property {number} [width] of the inputs, where they are a picture
 */

/**
 * @typedef {object} Learning
 * @property {?string} [rule]
 * @property {Settings} [settings]
 * @property {?(number | string)} [batch]
 * @property {?number} [validation]
 * @property {?number} [epochs]
 * @property {number} [pace] epochs a second; 0 is full speed
 * @property {string} [device]
 */

/**
 * @typedef {{kind: string, classifies: boolean, uses_rule: boolean, units: number, links: number,
 *   update: ?string, parameters: Settings, rule: ?string, settings: Settings,
 *   batch: ?(number | string), validation: ?number,
 *   held_out: ?{metric: string, score: number, constant: number}}} Model
 * @typedef {{running: boolean, epoch: number, last_epoch: number, position: number, loss: ?number,
 *   validation_loss: ?number, learned: number, rate: number, start_epoch: number,
 *   from_recipe: boolean}} Run
 * @typedef {{name: string, is_users: boolean, flags?: string[], count: number,
 *   columns: {name: string, text: boolean, gaps: boolean, target: boolean}[]}} Table
 * @typedef {{shape: string, project: number, model: ?Model, run: Run, setup: Setup,
 *   learning: Learning, notices: {id: number, level: string, text: string}[], undo: number,
 *   redo: number, table_id: number}} State
 */

/**
 * @typedef {{role: number, frozen: boolean, activation: string, output: string, name: ?string,
 *   initial: number, x: number, y: number, z: number}} Unit
 * @typedef {{name: string, labels: ?string[], first: number, width: number}} Column
 * @typedef {{units: Unit[], links: Float32Array, inputs: Column[], targets: Column[]}} Wiring
 * @typedef {{links: Float32Array, biases: Float32Array}} Weights
 * @typedef {Record<"sums"|"activations"|"outputs"|"targets"|"deltas", Float32Array>} Trace
 */

/**
 * @typedef {object} Views
 * @property {Weights} [weights]
 * @property {Trace} [trace]
 * @property {Trace & {before: Weights, after: Weights}} [walk]
 * @property {{first: number, rows: Cell[][]}} [rows]
 * @property {{points: Float32Array}} [curve]
 * @property {{cells: Float32Array, points: Float32Array, bounds: number[]}} [regions]
 * @property {{metrics: Settings, confusion: Float32Array}} [scores]
 * @property {{cells: Float32Array, hexagonal: boolean}} [map]
 * @property {{sweeps: {energy: number, state: Float32Array}[]}} [recall]
 */

/**
 * @typedef {object} Panel
 * @property {string} id
 * @property {string} title
 * @property {HTMLElement[]} content
 * @property {(model: Model) => boolean} suits
 * @property {() => Partial<Record<keyof Views, object>>} requests the views that it draws from
 * @property {() => void} draw
 */

export {};
