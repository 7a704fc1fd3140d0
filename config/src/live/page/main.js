/** Ties the page's parts together, and asks the server for one frame after another. */
class Page {
  constructor(world) {
    Object.assign(this, {world, commands: new Commands(), state: {}, cell: null, agent: null});
    const moved = () => this.commands.wake();
    const click = (point) => this.inspect(point);
    const paint = (from, to) => this.paint(from, to);
    this.map = new WorldMap(byId("map"), world, {moved, click, paint, isPainting: () => this.brush()});
    document.title = `${world.name || "World"} · Stigmo`;
    byId("name").textContent = world.name || "World";
    for (const id of ["reset", "restore", "save"]) byId(id).hidden = !world.has_model;
    this.bindRun();
    this.bindTools();
    this.bindKeys();
  }

  bindRun() {
    const send = (message) => this.commands.send(message);
    const reset = (keepsValues) => {
      this.agent = null;
      send({do: "reset", keeps_values: keepsValues});
    };
    byId("play").onclick = () => {
      this.state.playing = !this.state.playing;
      send({do: this.state.playing ? "play" : "pause"});
    };
    byId("step").onclick = () => send({do: "step"});
    byId("reset").onclick = () => reset(true);
    byId("restore").onclick = () => reset(false);
    // The slider is logarithmic, and its last stop stands for no limit.
    byId("speed").oninput = ({target}) => {
      this.speedChangedAt = performance.now();
      send({do: "speed", value: target.value === target.max ? 0 : 10 ** (target.value / 10)});
    };
    byId("save").onclick = async () => {
      send({do: "pause"});
      const {text} = await send({do: "save"});
      if (!text) return;
      const href = URL.createObjectURL(new Blob([text], {type: "application/toml"}));
      element("a", {href, download: `${this.world.name}-replay.toml`}).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    };
  }

  bindTools() {
    const {world, map} = this;
    const view = () => world.views[byId("view").selectedIndex];
    byId("view").append(...world.views.map(({name}) => element("option", {}, name)));
    byId("view").onchange = () => {
      byId("slice").hidden = world.depth === 0 || view().layer === null;
      Object.assign(byId("layer"), {max: Math.max(world.depth - 1, 0)}).value = view().layer || 0;
      if (map.fitted) map.fit(view().region);
      byId("layer").oninput();
    };
    byId("layer").oninput = () => {
      byId("layer-text").textContent = byId("layer").value;
      this.commands.wake();
    };
    const tools = ["Inspect", "Build walls", "Open walls", ...world.fields.map((name) => `Paint ${name}`)];
    byId("tool").append(...tools.map((name) => element("option", {}, name)));
    byId("tool").onchange = () => {
      byId("brush").hidden = byId("tool").selectedIndex === 0;
      byId("amount").hidden = byId("tool").selectedIndex < 3;
    };
    byId("radius").max = world.depth > 0 ? 32 : 256;
    byId("radius").value = clamp(Math.round(Math.max(world.width, world.height) / 80), 1, 32);
    byId("zoom-in").onclick = () => map.zoom(1.5);
    byId("zoom-out").onclick = () => map.zoom(1 / 1.5);
    byId("fit").onclick = () => map.fit(view().region);
    byId("forget").onclick = () => this.inspect([-1, -1]);
    for (const id of ["view", "tool"]) byId(id).onchange();
  }

  bindKeys() {
    const buttons = {" ": "play", ".": "step", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", "0": "fit"};
    document.onkeydown = (event) => {
      const id = event.key === "Escape" ? "forget" : buttons[event.key];
      const takers = event.key === " " ? "button, select, [type=checkbox]" : "select, [type=number]";
      if (!id || event.ctrlKey || event.metaKey || event.target.matches(takers)) return;
      event.preventDefault();
      byId(id).click();
    };
  }

  /** The start of a message that paints, or null if the tool inspects. */
  brush() {
    const tool = byId("tool").selectedIndex;
    if (tool === 0) return null;
    const radius = clamp(Number(byId("radius").value), 0, Number(byId("radius").max));
    if (tool < 3) return {do: "paint", radius, open: tool === 2};
    return {do: "paint", radius, field: this.world.fields[tool - 3], value: Number(byId("value").value)};
  }

  cellAt([x, y]) {
    const column = this.world.is_hexagonal ? Math.max(x - (Math.floor(y) % 2) / 2, 0) : x;
    return [column, y, Number(byId("layer").value)].map(Math.floor);
  }

  /** Dabs along a line, closely enough that nothing can pass between two dabs of a wall. */
  paint(from, to) {
    const brush = this.brush();
    const spacing = Math.max(brush.radius / 2, 0.5);
    const dabs = Math.ceil(Math.hypot(to[0] - from[0], to[1] - from[1]) / spacing);
    if (dabs === 0) this.lastDab = null;
    for (let dab = 0; dab <= dabs; ++dab) {
      const point = from.map((at, axis) => at + ((to[axis] - at) * dab) / (dabs || 1));
      const cell = this.cellAt(point);
      const last = this.lastDab;
      const isNear = last && Math.hypot(cell[0] - last[0], cell[1] - last[1]) < spacing;
      if (!this.map.contains(point) || isNear) continue;
      this.commands.dab(brush, (this.lastDab = cell));
    }
  }

  async inspect(point) {
    this.cell = this.map.contains(point) ? this.cellAt(point) : null;
    this.agent = null;
    this.commands.wake();
    if (!this.cell) return;
    const at = byId("slice").hidden ? point : [...point, this.cell[2]];
    this.agent = (await this.commands.send({do: "pick", at, radius: 12 / this.map.scale})).agent;
  }

  frameRequest() {
    const request = {do: "frame", view: byId("view").selectedIndex, ...this.map.pictureRequest()};
    if (!byId("slice").hidden) request.layer = Number(byId("layer").value);
    if (this.cell) request.cell = this.cell;
    if (this.agent) request.agent = this.agent;
    return request;
  }

  /** Keeps the inspected agent in sight, and inspects the cell that it stands in. */
  follow(state) {
    const {map} = this;
    const {x, y, z = 0} = Object.fromEntries((state || []).slice(0, this.world.depth > 0 ? 3 : 2));
    const hasMoved = state && String(map.agent) !== String([x, y, z]);
    map.agent = state ? [x, y, z] : null;
    if (hasMoved) {
      this.cell = [x, y, z].map(Math.floor);
      if (!map.fitted && map.pointers.size === 0) map.moveTo([x, y]);
      byId("layer-text").textContent = byId("layer").value = this.cell[2];
    }
    map.cell = this.cell;
  }

  show(answer, request) {
    showMessage(answer.failure || answer.error || (performance.now() < this.noticeEnd ? this.notice : ""));
    if (answer.step === undefined) return;
    this.state = answer;
    byId("play").textContent = answer.playing ? "Pause" : "Play";
    byId("step-count").textContent = numberText(answer.step);
    byId("digest").textContent = answer.digest;
    const speed = answer.playing && answer.measured_speed > 0 ? answer.measured_speed : answer.speed;
    const speedText = speed > 0 ? `${numberText(Number(speed.toPrecision(2)))} steps/s` : "no limit";
    byId("speed-text").textContent = answer.stopped ? "ended by its stop condition" : speedText;
    if (!(performance.now() - this.speedChangedAt < 500))
      byId("speed").value = answer.speed > 0 ? 10 * Math.log10(answer.speed) : byId("speed").max;
    if (answer.picture) {
      this.map.picture = new Picture(answer);
      byId("legend").replaceChildren(...this.map.picture.legend());
    }
    if (answer.controls) showControls(answer.controls, this.commands);
    if (answer.history) showCharts(answer.history, this.world.chart);
    if (answer.engines) showEngines(answer.engines);
    const cell = this.cell && request.cell && request.cell.slice(0, this.world.depth > 0 ? 3 : 2);
    showInspector(answer, cell, request.agent);
    this.follow(this.agent && answer.agent);
    this.map.redraw();
  }

  /** Runs until the connection closes. */
  async exchange(connection) {
    for (;;) {
      for (const {message, resolve} of this.commands.waiting.splice(0)) {
        const answer = await connection.ask(message);
        if (answer.error) Object.assign(this, {notice: answer.error, noticeEnd: performance.now() + 6000});
        resolve(answer);
      }
      const request = this.frameRequest();
      const answer = await connection.ask(request);
      const hasChanged = answer.digest !== this.state.digest;
      this.show(answer, request);
      const isStale = JSON.stringify(request) !== JSON.stringify(this.frameRequest());
      const isActive = answer.playing || answer.again || hasChanged || isStale;
      if (document.hidden || !isActive) await this.commands.sleep(document.hidden ? 2000 : 250);
    }
  }
}

function showMessage(text) {
  const message = byId("message");
  if (message.textContent !== text) message.textContent = text;
  message.hidden = !text;
}

async function main() {
  for (let page = null; ; ) {
    let connection = null;
    try {
      connection = await Connection.open();
      const world = await connection.ask({do: "hello"});
      page = page || new Page(world);
      await page.exchange(connection);
    } catch (error) {
      if (connection) connection.socket.close();
      if (error instanceof Error) console.error(error);
      showMessage("There is no connection to Stigmo. It may have ended, or have too many pages open.");
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

main();
