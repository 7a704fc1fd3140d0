/** The part of the world that the canvas shows, and the pointer and keys that move it. */
class WorldMap {
  /** `actions` has `moved()`, `click(point)`, `isPainting()` and `paint(from, to)`. Points are in cells. */
  constructor(canvas, world, actions) {
    Object.assign(this, {canvas, world, actions, canvases: [], picture: null, cell: null, agent: null});
    this.fit([0, 0, world.width, world.height]);
    this.pointers = new Map();
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.drag(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.release(event);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -120, 120) / 400), [event.offsetX, event.offsetY]);
    };
    canvas.onkeydown = (event) => this.pressKey(event);
    const adapt = () => (this.fitted ? this.fit(this.fitted) : this.moveTo(this.center));
    new ResizeObserver(adapt).observe(canvas);
  }

  toScreen(x, y) {
    const [centerX, centerY] = this.center;
    return [(x - centerX) * this.scale + this.width / 2, (y - centerY) * this.scale + this.height / 2];
  }

  toWorld([x, y]) {
    const [centerX, centerY] = this.center;
    return [centerX + (x - this.width / 2) / this.scale, centerY + (y - this.height / 2) / this.scale];
  }

  contains([x, y]) {
    return x >= 0 && y >= 0 && x < this.world.width && y < this.world.height;
  }

  scaleToFit(width, height) {
    const [across, down] = [this.canvas.clientWidth - 28, this.canvas.clientHeight - 4];
    return Math.min(Math.max(across, 1) / width, Math.max(down, 1) / height);
  }

  fit(region) {
    const [x, y, width, height] = region;
    this.scale = this.scaleToFit(width, height);
    this.moveTo([x + width / 2, y + height / 2]);
    this.fitted = region;
  }

  moveTo([x, y]) {
    Object.assign(this, {width: this.canvas.clientWidth, height: this.canvas.clientHeight, fitted: null});
    this.center = [clamp(x, 0, this.world.width), clamp(y, 0, this.world.height)];
    this.redraw();
    this.actions.moved();
  }

  /** Keeps the cell that is under `anchor` there. */
  zoom(factor, anchor = [this.width / 2, this.height / 2]) {
    const before = this.toWorld(anchor);
    const whole = this.scaleToFit(this.world.width, this.world.height);
    this.scale = clamp(this.scale * factor, whole / 2, Math.max(whole, 160));
    const after = this.toWorld(anchor);
    this.moveTo(this.center.map((at, axis) => at + before[axis] - after[axis]));
  }

  /** Pixels begin at multiples of their side, so that panning does not shimmer. */
  pictureRequest() {
    const longest = Math.max(...[0, 1].map((axis) => this.visible(axis, 1)[1]));
    const side = Math.ceil(Math.max(1 / (this.scale * devicePixelRatio), longest / 1020));
    const [[x, width], [y, height]] = [0, 1].map((axis) => this.visible(axis, side));
    return {region: [x, y, width, height], pixels: Math.min(Math.ceil(Math.max(width, height) / side), 1024)};
  }

  visible(axis, side) {
    const length = axis === 0 ? this.world.width : this.world.height;
    const first = clamp(Math.floor((this.toWorld([0, 0])[axis] - 1) / side) * side, 0, length - 1);
    const end = clamp(Math.ceil(this.toWorld([this.width, this.height])[axis] + 1), first + 1, length);
    return [first, end - first];
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    const at = [event.offsetX, event.offsetY];
    this.pointers.set(event.pointerId, at);
    this.travel = 0;
    const paints = event.button === 0 && !event.shiftKey && this.actions.isPainting();
    this.stroke = paints ? this.toWorld(at) : null;
    if (this.stroke) this.actions.paint(this.stroke, this.stroke);
  }

  drag(event) {
    const last = this.pointers.get(event.pointerId);
    if (!last) return;
    const at = [event.offsetX, event.offsetY];
    const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
    this.pointers.set(event.pointerId, at);
    this.travel += distance(at, last);
    const other = [...this.pointers.values()].find((pointer) => pointer !== at);
    if (other) {
      this.zoom(distance(at, other) / Math.max(distance(last, other), 1), other);
    } else if (this.stroke) {
      this.actions.paint(this.stroke, this.toWorld(at));
      this.stroke = this.toWorld(at);
    } else if (this.travel > 4) {
      this.moveTo(this.center.map((center, axis) => center - (at[axis] - last[axis]) / this.scale));
    }
  }

  release(event) {
    const isClick = this.pointers.delete(event.pointerId) && !this.stroke && this.travel <= 4;
    const point = this.toWorld([event.offsetX, event.offsetY]);
    if (isClick && event.type === "pointerup") this.actions.click(point);
  }

  pressKey(event) {
    const way = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key];
    const stride = event.shiftKey ? 1 : 48 / this.scale;
    if (way) this.moveTo(this.center.map((at, axis) => at + way[axis] * stride));
    else if (event.key !== "Enter") return;
    else if (this.actions.isPainting()) this.actions.paint(this.center, this.center);
    else this.actions.click(this.center);
    event.preventDefault();
  }

  redraw() {
    this.animation = this.animation || requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.animation = null;
    const context = clearedContext(this.canvas);
    const {scale, world} = this;
    context.save();
    context.beginPath();
    const shift = world.is_hexagonal ? 0.5 : 0;
    context.rect(...this.toScreen(0, 0), (world.width + shift) * scale, world.height * scale);
    context.strokeStyle = "#444b58";
    context.stroke();
    context.clip();
    if (this.picture) this.picture.draw(context, this, this.canvases);
    context.restore();

    context.beginPath();
    if (this.agent) context.arc(...this.toScreen(...this.agent), clamp(scale, 9, 26), 0, 2 * Math.PI);
    if (this.cell && !this.agent) {
      const [x, y] = this.toScreen(this.cell[0] + 0.5 + shift * (this.cell[1] % 2), this.cell[1] + 0.5);
      const side = Math.max(scale, 6);
      context.rect(x - side / 2, y - side / 2, side, side);
    }
    if (this.canvas.matches(":focus-visible")) context.rect(this.width / 2 - 2, this.height / 2 - 2, 4, 4);
    for (const [strokeStyle, lineWidth] of [["#000", 4], ["#f0a63a", 2]])
      Object.assign(context, {strokeStyle, lineWidth}).stroke();
    context.lineWidth = 1;
  }
}

