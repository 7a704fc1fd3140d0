/** One picture from the server, which can be drawn at any zoom until the next one comes. */
class Picture {
  constructor(answer) {
    Object.assign(this, answer.picture);
    this.array = (Type, offset, length) =>
      offset === undefined ? null : new Type(answer.buffer, answer.start + offset, length);
  }

  /** Colors a layer's levels into its canvas, which is used again for later pictures. */
  paintLayer(layer, canvas) {
    if (canvas.shows === layer) return;
    const {columns, rows} = this;
    if (canvas.width !== columns || canvas.height !== rows || !canvas.image)
      Object.assign(canvas, {width: columns, height: rows, image: new ImageData(columns, rows)});
    const palette = this.array(Uint32Array, layer.palette, 256);
    const levels = this.array(Uint8Array, layer.levels, columns * rows);
    const opacity = this.array(Uint8Array, layer.opacity, columns * rows);
    const pixels = new Uint32Array(canvas.image.data.buffer);
    for (let at = 0; at < pixels.length; ++at) pixels[at] = palette[levels[at]];
    for (let at = 0; opacity && at < pixels.length; ++at) canvas.image.data[4 * at + 3] = opacity[at];
    canvas.getContext("2d").putImageData(canvas.image, 0, 0);
    canvas.shows = layer;
  }

  drawPixels(context, canvas, map) {
    const [left, top] = map.toScreen(this.x, this.y);
    const side = this.side * map.scale;
    context.imageSmoothingEnabled = side < 2;
    if (!map.world.is_hexagonal || this.side > 1 || side < 2) {
      context.drawImage(canvas, left, top, this.columns * side, this.rows * side);
      return;
    }
    for (let y = 0; y < this.rows; ++y) {
      const x = left + ((this.y + y) % 2) * side / 2;
      context.drawImage(canvas, 0, y, this.columns, 1, x, top + y * side, this.columns * side, side + 1);
    }
  }

  drawMarks(context, layer, map, usualDiameter) {
    const floats = (offset) => this.array(Float32Array, offset, layer.marks);
    const [xs, ys, headings, sizes] = [layer.x, layer.y, layer.headings, layer.sizes].map(floats);
    const levels = this.array(Uint8Array, layer.levels, layer.marks);
    const palette = this.array(Uint8Array, layer.palette, 1024);
    const diameter = layer.size || sizes ? (layer.size || 1) * map.scale : usualDiameter;
    let level = -1;
    for (let mark = 0; mark < layer.marks; ++mark) {
      if (level !== (levels ? levels[mark] : 0)) {
        level = levels ? levels[mark] : 0;
        const color = palette.subarray(4 * level, 4 * level + 3);
        context.fillStyle = rgb(color);
        context.strokeStyle = 0.3 * color[0] + 0.6 * color[1] + 0.1 * color[2] < 110 ? "#fffa" : "#222a";
      }
      const [x, y] = map.toScreen(xs[mark], ys[mark]);
      drawMark(context, x, y, diameter * (sizes ? sizes[mark] : 1), headings ? headings[mark] : null);
    }
  }

  draw(context, map, canvases) {
    // As in a figure, a mark fills its cell, and is larger where cells are small and there is space.
    const marks = this.layers.reduce((sum, layer) => sum + (layer.marks || 0), 1);
    const spacing = this.side * map.scale * Math.sqrt((this.columns * this.rows) / marks);
    const diameter = Math.max(Math.min(0.85 * map.scale, 24), clamp(0.55 * spacing, 1, 7));
    this.layers.forEach((layer, index) => {
      if (layer.marks !== undefined) return this.drawMarks(context, layer, map, diameter);
      canvases[index] = canvases[index] || element("canvas", {});
      this.paintLayer(layer, canvases[index]);
      this.drawPixels(context, canvases[index], map);
    });
  }

  legend() {
    const barOf = ({label, colors, ticks}) => {
      const ramp = element("div", {className: "ramp"});
      ramp.style.background = `linear-gradient(to right, ${colors.map(rgb).join()})`;
      for (const [share, text] of ticks) {
        ramp.append(element("span", {}, text));
        ramp.lastChild.style.left = `${100 * share}%`;
      }
      return element("div", {className: "bar"}, label, ramp);
    };
    const symbolOf = ([label, color]) => element("div", {className: "symbol"}, swatch(rgb(color)), label);
    return this.layers.flatMap((layer) => (layer.bar ? [barOf(layer.bar)] : layer.symbols.map(symbolOf)));
  }
}

function drawMark(context, x, y, diameter, heading) {
  if (diameter < 3) {
    if (diameter > 0) context.fillRect(x - diameter / 2, y - diameter / 2, diameter, diameter);
    return;
  }
  context.beginPath();
  if (heading === null) {
    context.arc(x, y, diameter / 2, 0, 2 * Math.PI);
  } else {
    const [aheadX, aheadY] = [diameter * Math.cos(heading), diameter * Math.sin(heading)];
    for (const [ahead, aside] of [[0.8, 0], [-0.6, 0.5], [-0.3, 0], [-0.6, -0.5]])
      context.lineTo(x + ahead * aheadX - aside * aheadY, y + ahead * aheadY + aside * aheadX);
    context.closePath();
  }
  if (diameter >= 6) context.stroke();
  context.fill();
}

