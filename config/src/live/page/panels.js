// The parameters, the inspector and the engines.

function makeControl({owner, name, value, range, is_whole: isWhole}, commands) {
  const key = `${owner}.${name}`;
  const label = element("span", {title: key}, name);
  const control = element("div", {className: "control"}, label);
  const send = (next) => {
    control.changedAt = performance.now();
    commands.send({do: "set", key, value: Number(next)});
  };
  if (typeof value === "boolean") {
    const box = element("input", {type: "checkbox", ariaLabel: key, onchange: () => send(box.checked)});
    control.append(box);
    return Object.assign(control, {show: (checked) => Object.assign(box, {checked})});
  }
  const [min, max, given] = range;
  const step = given || (isWhole ? 1 : 10 ** Math.floor(Math.log10(max - min) - 2));
  const slider = element("input", {type: "range", min, max, step, ariaLabel: key});
  const number = element("input", {type: "number", step: isWhole ? 1 : "any", ariaLabel: `${key}, exactly`});
  slider.oninput = () => send((number.value = slider.value));
  number.oninput = () => (control.isTyped = true);
  number.onblur = () => (control.isTyped = false);
  number.onchange = () => {
    control.isTyped = false;
    if (number.value !== "") send((slider.value = number.value));
  };
  control.append(slider, number);
  return Object.assign(control, {show: (next) => (slider.value = number.value = next)});
}

/** The sliders keep their first ranges, and follow the world's values unless someone is changing them. */
function showControls(controls, commands) {
  const holder = byId("controls");
  if (!holder.controls || holder.controls.length !== controls.length) {
    holder.controls = controls.map((control) => makeControl(control, commands));
    holder.replaceChildren();
    controls.forEach(({owner}, index) => {
      if (index === 0 || owner !== controls[index - 1].owner) holder.append(element("h3", {}, owner));
      holder.append(holder.controls[index]);
    });
  }
  holder.controls.forEach((control, index) => {
    const isBusy = control.isTyped || performance.now() - control.changedAt < 500;
    if (!isBusy) control.show(controls[index].value);
  });
}

function showInspector(answer, cell, agent) {
  byId("inspector").hidden = !cell;
  if (!cell) return;
  const rows = (pairs) => (pairs || []).map(([name, value]) => row([name], numberText(value)));
  const parts = [];
  if (agent) {
    const title = `${agent.population} ${agent.id}${answer.agent ? "" : ", which has died"}`;
    parts.push(element("h3", {}, title), ...rows(answer.agent));
  }
  parts.push(element("h3", {}, `cell ${cell.join(", ")}`), ...rows(answer.cell));
  byId("inspected").replaceChildren(...parts);
}

function bytesText(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 4);
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

function showEngines(engines) {
  const partsOf = (engine) => [
    element("h3", {}, `${engine.name}: ${engine.model}`),
    row(["busy"], `${Math.round(100 * engine.busy)}%`),
    element("meter", {value: engine.busy, ariaLabel: "busy"}),
    row(["queued tasks"], numberText(engine.queued)),
    row(["memory"], `${bytesText(engine.bytes)} of ${bytesText(engine.total_bytes)}`),
    row(["objects"], numberText(engine.object_count)),
    ...engine.objects.map(({kind, id, name, bytes}) => row([`${kind} #${id} ${name}`], bytesText(bytes))),
  ];
  byId("engines").replaceChildren(...engines.flatMap(partsOf));
}

