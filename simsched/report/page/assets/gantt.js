// The bars of the Gantt chart.

const TALLEST_BAR = 18, INDENT = 12, LABEL_PADDING = 8;
const REACH = 5; // how far from a bar a click still counts, in pixels
const LEAST_MARK_GAP = 14; // in a row more crowded than this, due marks and deadlines that were met are left out

class Gantt extends Strip {
  constructor(scroller, view, all, onPick) {
    super(scroller, view);
    Object.assign(this, { all, onPick, layout: null, picked: null });
  }

  get height() {
    return Math.max(this.layout.height, ROOMY.row);
  }

  labelWidth() {
    const pen = Object.assign(this.canvas.getContext("2d"), { font: FONT });
    const widths = this.layout.rows.map(({ label, depth }) => pen.measureText(label).width + depth * INDENT);
    return widths.reduce((most, width) => Math.max(most, Math.ceil(width)), 0) + 2 * LABEL_PADDING;
  }

  fitLabels(pen) {
    const { layout, view } = this, widths = layout.rows.map(({ depth }) => view.left - depth * INDENT - 2 * LABEL_PADDING);
    fittedApart(pen, layout.rows.map(({ label }) => label), widths).forEach((text, k) => (layout.rows[k].shown = text));
    layout.labelledFor = view.left;
  }

  paintLabels(pen) {
    const { layout, view } = this, pickedRow = layout.rowOf.get(this.picked);
    if (layout.labelledFor !== view.left) this.fitLabels(pen);
    for (const row of layout.between(this.top, this.bottom)) {
      pen.fillStyle = row === pickedRow ? "#E3F0FA" : lastAtMost(layout.tops, row.top) % 2 ? STRIPE : "white";
      pen.fillRect(0, row.top, view.right + RIGHT_MARGIN, row.height);
      pen.fillStyle = INK;
      pen.fillText(row.shown, LABEL_PADDING + row.depth * INDENT, row.top + row.height / 2);
    }
  }

  paint(pen) {
    const { all, view, layout } = this;
    for (const { stops, top, height } of layout.between(this.top, this.bottom)) {
      for (const [stop, go] of stops.flatMap(({ stretches }) => stretches)) drawStop(pen, view.nearX(stop), view.nearX(go), top, height);
    }
    this.paintBackdrop(pen);
    for (const row of layout.between(this.top, this.bottom)) {
      const inView = row.members.filter((one) => layout.first[one] <= view.end && all.last[one] >= view.begin);
      const roomy = inView.length * LEAST_MARK_GAP < (view.right - view.left) * Math.min(row.lanes, 4);
      const taken = new Set();
      for (const instance of inView) this.paintInstance(pen, row, instance, roomy, taken);
      for (const instance of row.members) this.paintDeadline(pen, row, instance, roomy, taken);
    }
    if (layout.rowOf.has(this.picked)) this.paintPicked(pen, this.picked);
  }

  barHeight(row) {
    return Math.min(row.laneHeight * 0.85, TALLEST_BAR);
  }

  /** Whether something of a kind is the first on its pixel. The rest need not be drawn, and are most of a long run. */
  claims(taken, kind, x, y) {
    const key = (Math.round(y) % 256) * 2 ** 21 + (Math.round(x) + 32) * 32 + kind;
    return !taken.has(key) && taken.add(key);
  }

  paintInstance(pen, row, instance, roomy, taken) {
    const { all, view, layout } = this, { kind, begin, length } = all.segments;
    const y = layout.y(instance, row), height = this.barHeight(row);
    for (let segment = all.starts[instance]; segment < all.starts[instance + 1]; segment++) {
      const look = all.look(segment), left = view.nearX(begin[segment]), right = view.nearX(all.endOf(segment));
      if ((look.waits && !layout.waits) || (right - left < 1 && !this.claims(taken, kind[segment], left, y))) continue;
      if (isMark(look, length[segment])) drawMark(pen, look.mark, left, y, roomy ? 1 : 0.6);
      else drawBar(pen, look, left, right, y, height);
      if (layout.by !== "task" && !look.waits && height >= 11 && right - left > 40) {
        const x = Math.max(left, view.left) + 4;
        pen.fillStyle = "white";
        pen.fillText(fitted(pen, all.name(instance), right - x - 4), x, y + 0.5);
      }
    }
    const due = view.nearX(all.due[instance]), startsApart = Math.abs(view.nearX(all.startOf(instance)) - due) > 8;
    if (roomy && layout.waits && startsApart && !all.isStep[instance]) {
      drawMark(pen, DUE, due, y - height * 0.4, Math.min(height / 8, 1));
    }
  }

  paintDeadline(pen, row, instance, roomy, taken) {
    const { all, view } = this, verdict = all.verdictOf(instance);
    if (!verdict || (verdict === "met" && !roomy)) return;
    const x = view.nearX(all.deadline[instance]), y = this.layout.y(instance, row);
    if (verdict === "late") {
      const under = y + this.barHeight(row) / 2 + 1;
      drawBar(pen, { colour: RED, height: 1 }, x, view.nearX(all.end[instance]), under, 2);
    }
    if (this.claims(taken, 31 - all.verdict[instance], x, y)) drawMark(pen, DEADLINES[verdict], x, y);
  }

  /** A frame, and a line from each instance that it was up to. */
  paintPicked(pen, instance) {
    const { all, view, layout } = this, y = layout.y(instance);
    const height = this.barHeight(layout.rowOf.get(instance)) + 4;
    const left = view.nearX(layout.first[instance]), right = view.nearX(all.last[instance]);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.5 });
    pen.strokeRect(left - 3, y - height / 2, right - left + 6, height);
    for (const segment of all.segmentsOf(instance)) {
      const holder = all.segments.holder[segment], x = view.nearX(all.endOf(segment));
      if (!layout.rowOf.has(holder)) continue;
      const from = [view.nearX(Math.min(all.last[holder], all.endOf(segment))), layout.y(holder)];
      drawLine(pen, INK, [3, 2], from, [x, y]);
      drawMark(pen, mark(RING, INK, INK), ...from, 0.7);
    }
  }

  /** The nearest instance within reach, counting its deadline's mark. */
  instanceAt(x, y) {
    const { all, view, layout } = this, [row] = layout.between(y, y);
    let found, nearest = REACH;
    for (const instance of x >= view.left && row ? row.members : []) {
      const across = Math.max(view.x(layout.first[instance]) - x, x - view.x(all.last[instance]), 0);
      const toDeadline = all.verdict[instance] ? Math.abs(view.x(all.deadline[instance]) - x) + 1 : Infinity;
      const down = Math.max(Math.abs(layout.y(instance, row) - y) - row.laneHeight / 2, 0);
      const distance = Math.hypot(Math.min(across, toDeadline), down);
      if (distance < nearest) [found, nearest] = [instance, distance];
    }
    return found;
  }

  describe(x, y) {
    const { all, view } = this, instance = this.instanceAt(x, y);
    this.canvas.style.cursor = instance === undefined ? "grab" : "pointer";
    if (x < view.left) return this.layout.rows.length ? [this.layout.between(y, y)[0].name] : undefined;
    if (instance === undefined) return this.describeStop(x, y);
    const segments = all.segmentsOf(instance);
    const segment = segments.find((one) => all.endOf(one) >= view.timeAt(x)) ?? segments.at(-1);
    const words = new Words(all, view.clock, instance);
    return [all.name(instance), words.outcome(), `${words.what(segment)}, ${words.when(segment)}`, words.deadline()];
  }

  describeStop(x, y) {
    const { view } = this, time = view.timeAt(x);
    for (const { name, stretches } of this.layout.between(y, y)[0]?.stops ?? []) {
      const [stop, go] = stretches.find(([from, until]) => from <= time && time < until) ?? [];
      if (go) return [`${name} was stopped`, go < view.chart.end ? view.clock.stretch(stop, go) : `from ${view.clock.moment(stop)}`];
    }
    return undefined;
  }

  click(x, y) {
    const instance = this.instanceAt(x, y);
    if (instance !== undefined) this.onPick(instance);
  }

  /** Scroll, pan and zoom no more than it takes to see an instance well. */
  reveal(instance) {
    const { view, layout } = this, first = layout.first[instance], last = this.all.last[instance];
    const length = last - first, y = layout.y(instance);
    this.fit();
    if (y < this.top + TIGHT.row || y > this.bottom - TIGHT.row) this.scroller.scrollTop = y - this.scroller.clientHeight / 2;
    const wanted = clamp(view.length, 1.5 * length, Math.max(6 * length, 3 * HOUR));
    const outside = first < view.begin || last > view.end;
    if (outside || wanted !== view.length) view.show((first + last - wanted) / 2, (first + last + wanted) / 2);
  }
}
