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
 * @property {?string} [ignore] this and the next five list columns, as the command's flags do
 * @property {?string} [keep]
 * @property {?string} [group]
 * @property {?string} [date]
 * @property {?string} [sequence]
 * @property {?string} [future]
 * @property {?string} [task]
 * @property {?number[]} [hidden]
 * @property {?string} [activation]
 * @property {number} [seed]
 * @property {Settings} [settings]
 * @property {boolean} [unscaled]
 * @property {boolean} [blank]
 * @property {number} [width] of the inputs, where they are a picture
 * @property {string} [problem] why it gives no model
 * @property {number} [learned_from] the table's id while the held-out rows are sound, or else 0
 * @property {{label: string, probability: number}} [threshold]
 * @property {?Trained} [trained] while the model is the result of one finished run
 * @typedef {{number: number, seconds: number, learning: Learning, options?: string}} Trained
 * @typedef {Partial<Record<"labels"|"categorical"|"missing"|"encoding"|"subpattern"|"separator"|"decimal"|"header"|"date-order", string>>} Reading
 * @typedef {"data" | "train" | "evaluate" | "use" | "network"} Step
 */

/**
 * @typedef {object} Learning
 * @property {?string} [rule]
 * @property {Settings} [settings]
 * @property {?(number | string)} [batch]
 * @property {?number} [validation]
 * @property {?number} [epochs]
 * @property {?number} [seconds] the time limit
 * @property {number} [pace] epochs a second; 0 is full speed
 * @property {string} [device]
 */

/**
 * @typedef {{kind: string, task: string, is_bag: boolean, uses_rule: boolean, units: number, links: number,
 *   update: ?string, parameters: Settings, rule: ?string, settings: Settings,
 *   batch: ?(number | string), validation: ?number, backtest: ?Backtest,
 *   held_out: ?{metric: string, score: number, constant: number}}} Model
 * @typedef {{running: boolean, epoch: number, last_epoch: number, position: number, loss: ?number,
 *   validation_loss: ?number, learned: number, rate: number, start_epoch: number,
 *   from_recipe: boolean, count: number, seconds: number, best_epoch: number, interrupted: boolean}} Run
 * @typedef {{name: string, is_users: boolean, reading: Reading, count: number, warnings: string[]}} About
 * @typedef {About & {format: string, columns: {name: string, type: string, text: boolean,
 *   missing: number, distinct: number, target: boolean}[]}} Table
 * @typedef {{shape: string, project: number, model: ?Model, run: Run, setup: Setup,
 *   learning: Learning, notices: {id: number, level: string, text: string}[], undo: number,
 *   redo: number, table_id: number, test: ?(About & {id: number}), fresh: ?(About & {id: number}),
 *   remarks: string[], runs: number}} State
 */

/**
 * @typedef {{role: number, frozen: boolean, activation: string, output: string, name: ?string,
 *   initial: number, x: number, y: number, z: number}} Unit
 * @typedef {{name: string, labels: ?string[], date: boolean, first: number, width: number}} Column
 * @typedef {{units: Unit[], links: Float32Array, inputs: Column[], targets: Column[],
 *   answers: Column[], undrawn?: string}} Wiring
 * @typedef {{links: Float32Array, biases: Float32Array}} Weights
 * @typedef {Record<"sums"|"activations"|"outputs"|"targets"|"deltas", Float32Array>} Trace
 */

/**
 * @typedef {{min?: number, max?: number, median?: number, bins?: number[], commonest?: [string, number][],
 *   first?: Cell, last?: Cell}} Distribution
 * @typedef {"test" | "held_out" | "training"} Rows
 * @typedef {{metrics: Settings, subjects: {name: string, metrics: Settings}[], rows: number, eligible?: number,
 *   confusion: Float32Array, roc?: Float32Array, calibration?: Float32Array, pairs?: number[][]}} Scored
 * @typedef {Partial<Record<Rows | `${Rows}_constant`, Scored>> & {warnings: string[], decision_weights?: number[]}} Evaluation
 * @typedef {{origins: number, is_held_out: boolean, model: Settings, naive: Settings}} Backtest
 * @typedef {{setup: Setup & {trained: Trained}, reading: Reading, backtest: ?Backtest, held_out?: Settings,
 *   test?: Settings}} FinishedRun
 * @typedef {{names: string[], has_bounds: boolean, warnings: string[],
 *   rows: {row: number, answers: (?number)[], cells: Cell[]}[]}} Predictions
 * @typedef {{names: string[], series: ?string, has_seconds: boolean, dates: ?string[], times: number[],
 *   actual: (?number)[], values: number[], lower: ?number[], upper: ?number[], warnings: string[]}} Forecast
 * @typedef {{cells: Float32Array, hexagonal: boolean, n_planes: number,
 *   planes: {name: string, values: Float32Array}[]}} MapView
 */

/**
 * @typedef {object} Views
 * @property {Weights} [weights]
 * @property {Trace} [trace]
 * @property {Trace & {before: Weights, after: Weights}} [walk]
 * @property {{first: number, rows: Cell[][]}} [rows]
 * @property {{points: Float32Array, members?: Record<number, (?number)[]>}} [curve]
 * @property {{cells: Float32Array, points: Float32Array, bounds: number[]}} [regions]
 * @property {Scored & {on: Rows}} [scores]
 * @property {MapView} [map]
 * @property {{columns: Record<number, Distribution>, step: number}} [columns]
 * @property {Evaluation} [evaluation]
 * @property {{inputs: [number, ?number][]}} [importances]
 * @property {{input: number, points: number[][]}} [dependence]
 * @property {{runs: FinishedRun[]}} [runs]
 * @property {Predictions} [predictions]
 * @property {Predictions} [unusual]
 * @property {{cells: Cell[], answers?: (?number)[], refusal?: string, has_bounds: boolean, warnings: string[]}} [what_if]
 * @property {Forecast} [forecast]
 * @property {{bytes: number}} [source]
 * @property {{sweeps: {energy: number, state: Float32Array}[]}} [recall]
 */

/**
 * @typedef {object} Drawn
 * @property {string} id
 * @property {string} title
 * @property {HTMLElement[]} content
 * @property {() => Partial<Record<keyof Views, object>>} requests the views that it draws from
 * @property {() => void} draw
 * @typedef {Drawn & {suits: (model: Model) => boolean}} Panel One of the editor's.
 * @typedef {Drawn & {suits: () => boolean, size?: string}} Card One of a step's.
 */

export {};
