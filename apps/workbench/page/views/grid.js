/** A picture that is drawn on, cell by cell. */
import { Stage, colours, heatMap, line } from "../paint.js";

export class Grid {
  /** @param {string} label @param {(values: number[]) => void} done is called at the end of a stroke */
  constructor(label, done) {
    this.stage = new Stage(label, () => this.draw());
    /** @type {number[]} */
    this.values = [];
    this.across = this.cell = this.on = 1;
    this.left = this.off = 0;
    this.isLocked = false;
    /**
     * What the stroke under way paints.
     * @type {?number}
     */
    this.brush = null;
    const { canvas } = this.stage;
    canvas.style.cursor = "crosshair";
    canvas.onpointerdown = (event) => {
      if (this.isLocked || this.cellAt(event) < 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.brush = this.values[this.cellAt(event)] > (this.on + this.off) / 2 ? this.off : this.on;
      this.paint(event);
    };
    canvas.onpointermove = (event) => this.paint(event);
    canvas.onpointerup = () => {
      if (this.brush !== null) done(this.values.slice());
      this.brush = null;
    };
  }

  /** @param {PointerEvent} event */
  cellAt({ offsetX, offsetY }) {
    const [x, y] = [Math.floor((offsetX - this.left) / this.cell), Math.floor(offsetY / this.cell)];
    return x >= 0 && x < this.across && y >= 0 && y * this.across + x < this.values.length ? y * this.across + x : -1;
  }

  /** @param {PointerEvent} event */
  paint(event) {
    if (this.brush === null || this.cellAt(event) < 0) return;
    this.values[this.cellAt(event)] = this.brush;
    this.draw();
  }

  /** @param {number[]} values @param {number} across */
  show(values, across) {
    if (this.brush !== null) return;
    Object.assign(this, { values: values.slice(), across, on: Math.max(1, ...values), off: Math.min(0, ...values) });
    this.draw();
  }

  draw() {
    const { stage, values, across } = this;
    const down = Math.ceil(values.length / across);
    const cell = this.cell = Math.min((stage.width - 1) / across, (stage.height - 1) / down);
    const left = this.left = Math.floor((stage.width - cell * across) / 2);
    const pen = stage.clear();
    if (!values.length || cell <= 0) return;
    heatMap(pen, [left, 0, cell * across, cell * down], values, across, this.on);
    for (let x = 0; cell > 7 && x <= across; x++) line(pen, [left + x * cell, 0, left + x * cell, cell * down], colours.line);
    for (let y = 0; cell > 7 && y <= down; y++) line(pen, [left, y * cell, left + cell * across, y * cell], colours.line);
  }
}
