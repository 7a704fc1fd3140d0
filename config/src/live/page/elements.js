// Helpers for the page's elements. Text from a model only ever becomes a text node, and never HTML.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const rgb = ([red, green, blue]) => `rgb(${red} ${green} ${blue})`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch(color) {
  const made = element("span", {className: "swatch"});
  made.style.background = color;
  return made;
}

function row(name, value) {
  const shown = element("span", {className: "number"}, value);
  return element("div", {className: "row"}, element("span", {className: "symbol"}, ...name), shown);
}

function numberText(value) {
  if (typeof value !== "number") return String(value);
  if (Number.isSafeInteger(value)) return value.toLocaleString("en");
  const isUsual = Math.abs(value) > 1e-4 && Math.abs(value) < 1e12;
  return isUsual ? value.toLocaleString("en", {maximumSignificantDigits: 5}) : value.toPrecision(3);
}

/** Gives a canvas a pixel for each of the screen's, and returns a context that counts in CSS pixels. */
function clearedContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return context;
}

