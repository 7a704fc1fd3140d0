const seriesColors = ["#56b4e9", "#f0a63a", "#3fc39a", "#e8744a", "#cc79a7", "#f0e442"];

/** The model's own panels, or else one for the populations' counts and one for each other statistic. */
function panelsOf(names, given) {
  if (given.length > 0) return given;
  const isCount = (name) => /^agents\.[^.]+\.count$/.test(name);
  const others = names.filter((name) => !isCount(name) && !/^fields\.[^.]+\.(min|max)$/.test(name));
  const panels = [names.filter(isCount), ...others.map((name) => [name])];
  return panels.filter((panel) => panel.length > 0).slice(0, 12);
}

function drawChart(canvas, rows, columns) {
  const context = clearedContext(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const values = rows.flatMap((cells) => columns.map((column) => cells[column]));
  const high = Math.max(...values);
  const lowest = Math.min(...values);
  const low = lowest > 0 && (lowest < high / 2 || lowest === high) ? 0 : lowest;
  const [first, last] = [rows[0][0], rows[rows.length - 1][0]];
  context.fillStyle = "#14161b";
  context.fillRect(0, 0, width, height);
  context.lineWidth = 1.5;
  context.lineJoin = "round";
  columns.forEach((column, index) => {
    context.beginPath();
    for (const cells of rows) {
      const share = (cells[column] - low) / (high - low || 1);
      context.lineTo((width * (cells[0] - first)) / (last - first || 1), height - 4 - (height - 20) * share);
    }
    context.strokeStyle = seriesColors[index % seriesColors.length];
    context.stroke();
  });
  Object.assign(context, {fillStyle: "#98a1b0", font: "10px system-ui, sans-serif"});
  const range = `${numberText(low)} to ${numberText(high)}`;
  context.fillText(`${range}, in steps ${numberText(first)} to ${numberText(last)}`, 4, 11);
}

function showCharts({names, rows}, given) {
  const holder = byId("charts");
  const panels = panelsOf(names, given);
  if (holder.children.length !== panels.length) {
    const chart = () => element("div", {className: "chart"}, element("div", {}), element("canvas", {}));
    holder.replaceChildren(...panels.map(chart));
  }
  const latest = rows[rows.length - 1];
  panels.forEach((panel, place) => {
    const [caption, canvas] = holder.children[place].children;
    const columns = panel.map((name) => 1 + names.indexOf(name));
    const entry = (name, index) =>
      row([swatch(seriesColors[index % seriesColors.length]), name], numberText(latest[columns[index]]));
    caption.replaceChildren(...panel.map(entry));
    canvas.hidden = rows.every((cells) => columns.every((column) => cells[column] === latest[column]));
    if (!canvas.hidden) drawChart(canvas, rows, columns);
  });
}

